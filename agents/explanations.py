"""The docs' own sentences that say when an example is the right one.

A request names its purpose, seldom the flag. These sentences hold the words that lead from one to
the other, both for an agent's search and for a small solver.
"""

import re

from ..skill_files.identifiers import FLAG
from ..sources.passages import Prose
from ..sources.retirement import sentences
from ..sources.search import words
from .entries import objections
from .knowledge import Knowledge
from .research.recipes import Recipe
from .research.wording import CONNECTIVE, MAX_LEAD, STEP_NOISE

MOST_CHARS = 230
FEWEST_NEW_WORDS = 3
"""Of a sentence, beyond those of the heading, the example and the other sentences."""
_POINTS_ELSEWHERE = re.compile(
    r"(?i)\b(?:following|above|below|previous|see|this (?:page|document|guide|section|tutorial))\b"
    r"|^[^.]*\b(?:this|these|that) (?:behaviou?r|case|option|setting)"
)
_LEANS_BACK = re.compile(
    r"(?i)^(?:this|these|that|it|they|but|now|after that|the same|as with|to do (?:this|so))\b"
)
_INTRODUCES = re.compile(r"(?i)^the (?:following|next) (?:\w+ ){0,2}?(?=\w+[^s\W] \w+s )")
_DANGLING = re.compile(r"(?i)[,.]? *\(?\b(?:for example|e\.g\.|as follows|as in),?:?$")
_EMPTY_WORDS = "option flag argument command example statement query provide specify also instead"


def explanation(recipe: Recipe, shown: str, knowledge: Knowledge) -> str:
    """What the docs say around the example, as far as it adds to `shown`. In the docs' order."""
    lead = [_alone(sentence, knowledge.title) for sentence in sentences(recipe.lead)]
    opening = _opening(recipe) if recipe.is_first and not recipe.is_api else ""
    around = [_alone(text, knowledge.title) for text in (opening, recipe.follow_up)]
    opening, follow_up = (text * _keeps_to(text, shown, knowledge) for text in around)
    known, room, kept = set(words(f"{shown} {_EMPTY_WORDS}")), MOST_CHARS, []
    for sentence in [*reversed(lead), opening, follow_up]:
        new = set(words(sentence)) - known
        is_needed = sentence and sentence in lead and not recipe.example
        is_worth_it = len(new) >= FEWEST_NEW_WORDS and (len(sentence) <= room or not kept)
        if (is_needed or is_worth_it) and not objections(sentence, knowledge.vocabulary):
            kept.append(sentence)
            known, room = known | new, room - len(sentence)
    said = [text for text in dict.fromkeys([opening, *lead, follow_up]) if text in kept]
    # Such as 'To do this, given that:', which is no sentence without its example.
    is_open = recipe.example and said and said[-1] == lead[-1] and recipe.lead.endswith(":")
    return " ".join(said)[:-1] + ":" if is_open else " ".join(said)


def _opening(recipe: Recipe) -> str:
    """The first sentence of its section, which tends to say what the feature is for."""
    first = recipe.passage.blocks[0]
    sentence = sentences(first.text)[0] if isinstance(first, Prose) else ""
    return sentence if sentence.endswith(".") else ""


def _keeps_to(sentence: str, shown: str, knowledge: Knowledge) -> bool:
    """Whether it brings in no flag of its own, and is not about another command."""
    commands = [name for name in knowledge.vocabulary.identifiers(sentence) if " " in name]
    is_about_it = not commands or any(command in shown for command in commands)
    return is_about_it and all(flag in shown for flag in FLAG.findall(sentence))


def _alone(sentence: str, title: str) -> str:
    """Without the words that tie it to its place in the docs; nothing if it needs that place."""
    text = CONNECTIVE.sub("", sentence)
    is_cut = len(text) >= MAX_LEAD or re.search(r"\b(?:to|with|like|as|is|use|run):$", text)
    if not text or is_cut or _LEANS_BACK.match(text) or STEP_NOISE.search(text):
        return ""
    text = _DANGLING.sub("", _INTRODUCES.sub("This ", text)).rstrip(".:, ") + "."
    if _POINTS_ELSEWHERE.search(text) or "|" in text or text.count("`") % 2:
        return ""
    return text if text.startswith(title) else text[0].upper() + text[1:]
