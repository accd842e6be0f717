"""A small model's entries: the docs' own examples, under headings that code has checked."""

import re

from pydantic import BaseModel

from ..skill_files.grounding import Vocabulary
from ..skill_files.identifiers import SHELLS
from ..sources.passages import Code, fenced
from ..sources.search import words
from .crew import Crew
from .entries import Entry, objections
from .explanations import explanation
from .knowledge import Knowledge
from .research.api import declared_type
from .research.recipes import Recipe

COMMON_SHARE = 0.02
"""A name in more of the passages than this sets no example apart."""
_FLOURISH = re.compile(
    r",? (?:like|such as) .*| (?:using|with) (?:the |an? )?[\w -]{2,20} (?:command"
    r"|statement|query)$| (?:named|called) (?:'[^']+'|`[^`]+`)"
)
_AFTERTHOUGHT = re.compile(r" (?:for|in|of) an? ([a-z]+)(?=,|$)")
_TURNED_OFF = re.compile(r"--no-?([\w-]+)|([\w-]+) ?= ?(?i:false)\b")
_NEGATION = re.compile(r"(?i)\b(?:no[nt]?|without|off|dis\w+|skip\w*|ignor\w+|exclud\w+)\b")


class Composed(BaseModel):
    task: str
    code: str


async def write_entry(
    crew: Crew, knowledge: Knowledge, recipe: Recipe, may_ask: bool = True
) -> Entry | None:
    """The entry for one recipe. The model is asked only for what the docs do not spell out."""
    task, code = recipe.goal, recipe.example
    if may_ask and code and not task:
        task = await _name_task(crew, knowledge, recipe)
    elif may_ask and recipe.pattern:
        task, code = await compose(crew, knowledge, recipe, recipe.pattern) or ("", None)
    task = task or _docs_heading(recipe, knowledge.vocabulary)
    note = explanation(recipe, f"{task} {code.text if code else ''}", knowledge)
    if not code and not _can_be_followed(note, recipe):
        return None
    if (kind := declared_type(recipe.passage) if recipe.is_api else "") and kind not in (
        "bool",
        "int",
    ):
        note = f"{note} Type: `{kind}`.".strip()
    entry = Entry(_heading(task, knowledge), note, code, (recipe.passage,))
    return None if objections(entry.markdown(), knowledge.vocabulary) else entry


def _docs_heading(recipe: Recipe, vocabulary: Vocabulary) -> str:
    """The docs' own, with the name that sets this recipe apart unless it is its section's point."""
    own = [name for name in recipe.names if name in recipe.features or name[0] == "-"]
    own = own or sorted(recipe.features)
    if recipe.language not in SHELLS:
        spread = {name: len(vocabulary.passages_with(name)) for name in own}
        most = max(COMMON_SHARE * len(vocabulary.corpus.passages), 5)
        own = sorted((name for name in own if spread[name] <= most), key=lambda n: -spread[n])
    told = [name for name in own if name in recipe.lead] or own
    if not any(name in recipe.lead for name in own) and sum(name[0] == "-" for name in own) > 1:
        told = [name for name in own if set(words(name)) & set(words(recipe.subject))]
    subject = recipe.full_subject
    is_the_point = recipe.example and len(recipe.passage.code) == 1 and len(subject.split()) > 2
    name = "" if is_the_point or not told or told[-1] in subject else told[-1]
    return f"{subject}: `{name}`" if name else subject


def _can_be_followed(note: str, recipe: Recipe) -> bool:
    """With no example, a sentence must name a variable, or give a flag with its value."""
    name = recipe.names[-1]
    shows_use = name.isupper() or re.search(rf"{re.escape(name)}[ =][^`]+`", note)
    return name in note and bool(shows_use)


def _heading(task: str, knowledge: Knowledge) -> str:
    task = re.sub(r"^(?:Step )?\d+[.:] ", "", " ".join(task.split()).strip(" .:#"))
    return task if task.partition(" ")[0] in knowledge.programs else task[:1].upper() + task[1:]


async def _name_task(crew: Crew, knowledge: Knowledge, recipe: Recipe) -> str:
    assert recipe.example
    code = " ".join(re.sub(r"(?m)^(?:from|import) .*", "", recipe.example.text).split())[:190]
    task = await crew.line(
        "name_task", 110, subject=recipe.subject, lead=recipe.lead[:200], code=code
    )
    return _faithful(task or "", recipe, knowledge)


def _faithful(task: str, recipe: Recipe, knowledge: Knowledge) -> str:
    """A small model's heading without its flourishes, or nothing if it strays from the passage."""
    task = _FLOURISH.sub("", task.rstrip("."))
    said = f"{knowledge.title} {' '.join(recipe.passage.heading)} {recipe.passage.text}"
    task = _AFTERTHOUGHT.sub(lambda found: found[0] * (found[1] in said.lower()), task)
    names = re.findall(r"(?<= )[A-Z][\w.]*(?: [A-Z][\w.]*)*", task)
    invents_a_name = any(
        name.lower() not in said.lower()
        for name in names
        if name not in ("SQL", "Python", "JSON", "API", "URL", "ID")
    )
    # Its verb may be a synonym, but what it acts on should be the docs' own.
    objects = set(words(task.partition(" ")[2])) - set(words("specific specified new existing"))
    own = objects & set(words(said))
    # A word that its whole page lacks has strayed in from the prompt's examples.
    strays = objects - own - knowledge.words_on(recipe.page)
    is_about_it = objects and len(own) >= (0.75 if strays else 0.5) * len(objects)
    is_sound = is_about_it and not invents_a_name and not _names_a_value(task, recipe, knowledge)
    is_sound = is_sound and not _inverts_a_switch(task, recipe)
    return task if is_sound and not objections(task, knowledge.vocabulary) else ""


def _inverts_a_switch(task: str, recipe: Recipe) -> bool:
    """Whether it promises what the example turns off, as 'with colour' would for `--no-colour`."""
    switches = _TURNED_OFF.findall(recipe.example.text) if recipe.example else []
    turned_off = [set(words("".join(names))) for names in switches]
    is_named = any(name and name <= set(words(task)) for name in turned_off)
    return is_named and not _NEGATION.search(task)


def _names_a_value(task: str, recipe: Recipe, knowledge: Knowledge) -> bool:
    """Whether it speaks of the example's own package or folder, as if that were the point."""
    shown = re.findall(r"\w+", recipe.example.text) if recipe.example else []
    values = knowledge.vocabulary.operands.intersection(shown) - set(
        re.findall(r"\w+", " ".join([*recipe.names, *recipe.passage.heading]).lower())
    )
    return not values.isdisjoint(re.findall(r"\w+", task.lower()))


async def compose(
    crew: Crew, knowledge: Knowledge, recipe: Recipe, pattern: Code
) -> tuple[str, Code] | None:
    """A task and an example for something that the docs only describe."""
    composed = await crew.typed(
        "compose_command",
        Composed,
        90,
        lead=recipe.lead,
        pattern=pattern.text,
        name=recipe.names[-1],
    )
    if not composed or not 8 < len(task := _faithful(composed.task, recipe, knowledge)) < 110:
        return None
    code = Code(composed.code.strip(), pattern.language)
    shows_it = all(name in code.text for name in recipe.names)
    # A flag from elsewhere in the docs may not belong to this command.
    strays = [
        name
        for name in knowledge.vocabulary.in_code(code)
        if name[0] == "-" and name not in recipe.passage.text
    ]
    # A small model invents arguments that make no sense, so they too must be the passage's.
    strays += [
        word
        for word in re.findall(r"[\w@./:-]+", code.text)
        if word not in recipe.passage.text and word not in pattern.text
    ]
    name = recipe.names[-1]
    lacks_its_value = name[0] == "-" and not re.search(rf"{name}[ =][^\s-]", code.text)
    keeps_operands = len(code.text.split()) >= len(pattern.text.split()) + (name[0] == "-")
    is_sound = (
        shows_it
        and keeps_operands
        and not (strays or "\n" in code.text)
        and not (lacks_its_value and knowledge.vocabulary.takes_a_value(name))
    )
    return (
        (task, code)
        if is_sound and not objections(fenced(code.text, code.language), knowledge.vocabulary)
        else None
    )
