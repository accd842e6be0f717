"""Turning a recipe into a case, and the checks that every written case must pass."""

import re

from ..skill_files.grounding import Vocabulary
from ..skill_files.identifiers import SHELLS, is_made_up
from ..skill_files.lint_rules import leaks_its_answer
from ..skill_files.suite import Case, Expectation
from ..sources.passages import Code, fenced, slug
from ..sources.search import spaced, words
from ..support.files import digest
from ..support.secrets import redact
from .crew import Crew
from .knowledge import Knowledge
from .research.api import signature_of
from .research.recipes import LANGUAGE_NAMES, Recipe

MOST_NEW_WORDS = 3
_WORD = re.compile(r"(?<![\w/-])[A-Za-z][\w-]*+(?!\.(?:com|org|net)\b)")
# Any model writes these, right or wrong, so a check for them alone tests nothing.
_STANDARD_SQL = frozenset(
    "ALTER TABLE,CREATE TABLE,CREATE VIEW,DELETE,DROP TABLE,FROM,GROUP BY,INSERT,JOIN,JSON,"
    "ORDER BY,SELECT,UPDATE,WHERE,WITH".split(",")
)
_FRESH_NAMES = (
    "alder basalt cobalt dune ember fjord garnet heron indigo juniper kestrel lantern "
    "marlin nimbus osprey pumice quartz rowan saffron tundra umber vireo willow yarrow "
    "zephyr"
).split()


def is_sound(case: Case, vocabulary: Vocabulary) -> bool:
    """Its reference answer passes and is grounded; an empty answer and the echoed prompt fail."""
    patterns = [expectation for expectation in case.expectations if expectation.is_pattern]
    answer = case.answer or ""
    try:
        passes = all(pattern.holds_for(answer) for pattern in patterns)
    except TimeoutError:
        return False
    asks_something = any(not expectation.absent for expectation in case.expectations)
    is_clean = redact(case.prompt + answer) == case.prompt + answer and not vocabulary.ungrounded(
        answer
    )
    return (
        bool(answer.strip())
        and passes
        and asks_something
        and is_clean
        and not leaks_its_answer(case)
    )


def suits_a_case(recipe: Recipe) -> bool:
    """Short, with one point: a small examiner can ask for all that such an example holds."""
    if not recipe.example or not (recipe.goal or recipe.lead):
        return False
    text = recipe.example.text
    if recipe.language in SHELLS:
        flags = recipe.names[1:]
        is_plain = not re.search(r"[\n|<>$#]|\.\.\.|://| - ", text) and len(text) < 130
        return (
            is_plain and len(recipe.names) in (1, 2) and all(flag in recipe.lead for flag in flags)
        )
    return (
        bool(_explained(recipe))
        and len(text) < 230
        and "..." not in text
        and recipe.language not in ("dockerfile", "yaml")
    )


def _explained(recipe: Recipe) -> list[str]:
    """The features that the example's heading or lead-in names."""
    said = f"{recipe.subject} {recipe.lead}".lower()
    return [
        name
        for name in sorted(recipe.features)
        if all(word in said for word in re.findall(r"[a-z]+", name.lower()))
    ]


async def write_case(crew: Crew, knowledge: Knowledge, recipe: Recipe) -> Case | None:
    """Code gives the example new values and derives the check; the model only words the request."""
    goal, example = recipe.goal or recipe.lead or recipe.subject, recipe.example
    keys = _key_names(recipe, knowledge.vocabulary)
    if not example or not keys:
        return None
    fresh = _fresh_values(example, knowledge.vocabulary)

    def renamed(text: str) -> str:
        return _WORD.sub(lambda word: fresh.get(word[0], word[0]), text)

    answer = renamed(example.text)
    prompt = await crew.line(
        "write_case",
        260,
        product=knowledge.title,
        section=_setting(recipe),
        lead=renamed(goal),
        code="" if recipe.is_api else answer,
    )
    if recipe.is_api and (not prompt or _embroiders(prompt, goal, recipe)):
        prompt = _in_the_docs_words(recipe)
    if not prompt or len(prompt) < 25 or re.search(r"(?<!\w)--?[a-z]", prompt):
        return None
    gives_it_away = any(re.search(r"[_. ]", key) and key in prompt for key in keys)
    arguments = [
        word.rpartition("=")[2].strip("'\"") for word in answer.split()[len(keys[0].split()) :]
    ]
    unsaid = [
        word for word in arguments if word[:1].isalnum() and word.lower() not in prompt.lower()
    ]
    is_incomplete = prompt.endswith(":") or (example.language in SHELLS and bool(unsaid))
    point = set(words(re.sub(r"`[^`]*`", "", renamed(goal))))
    if gives_it_away or is_incomplete or len(point & set(words(prompt))) < min(len(point) / 2, 3):
        return None
    if knowledge.title.lower() not in prompt.lower():
        prompt = f"I am using {knowledge.title}. {prompt}"
    prompt += _form(example, keys[0], prompt, knowledge)
    if example.language in SHELLS:
        patterns = [_command_pattern(keys, list(fresh.values()), knowledge.vocabulary)]
    else:
        patterns = [_code_pattern(key, example) for key in keys]
    case = Case(
        name=slug(" ".join(keys).replace(".", " ")).replace("-", "_") or "case",
        prompt=prompt,
        expectations=[Expectation(matches=pattern) for pattern in patterns],
        answer=fenced(answer, example.language),
        source=recipe.passage.source,
    )
    return case if is_sound(case, knowledge.vocabulary) else None


def _embroiders(prompt: str, goal: str, recipe: Recipe) -> bool:
    """Shown no code, a small model fills in a story, which often asks for another call."""
    said = set(words(prompt))
    added = said - {*words(f"{goal} {_setting(recipe)} need")}
    return len(added) > MOST_NEW_WORDS or not said.issuperset(words(goal)[:1])


def _in_the_docs_words(recipe: Recipe) -> str | None:
    if recipe.goal:
        return f"How do I {recipe.goal[0].lower()}{recipe.goal[1:]}?"
    if "(" in signature_of(recipe.passage):
        return None
    return f'How do I set this on my {_owner(recipe)}? "{recipe.lead}"'


def _owner(recipe: Recipe) -> str:
    """A class, in words that do not give its name away."""
    return spaced(recipe.subject.partition(".")[0])


def _setting(recipe: Recipe) -> str:
    """What the user is working on."""
    if recipe.is_api:
        return f"Python > {_owner(recipe)}"
    return " > ".join(dict.fromkeys([recipe.page.title, recipe.subject]))


def _fresh_values(example: Code, vocabulary: Vocabulary) -> dict[str, str]:
    """A new name for each one that the example made up."""
    own = {word for name in vocabulary.in_code(example) for word in _WORD.findall(name)}
    is_shell = example.language in SHELLS
    made_up = [
        word
        for word in dict.fromkeys(_WORD.findall(example.text))
        if word not in own
        and (
            is_made_up(word)
            or (is_shell and word in vocabulary.operands)
            or re.fullmatch(r"[A-Z]+_(?:ID|NAME)", word)
        )
    ]
    first = int(digest(example.text), 16)
    return {
        word: _FRESH_NAMES[(first + 7 * place) % len(_FRESH_NAMES)]
        for place, word in enumerate(made_up)
    }


def _form(example: Code, first_key: str, prompt: str, knowledge: Knowledge) -> str:
    """Says which interface is wanted, since the check accepts no other."""
    if example.language in SHELLS:
        program = first_key.split()[0]
        return "" if program.startswith(knowledge.title.lower()) else f" Use the {program} command."
    wanted = LANGUAGE_NAMES.get(example.language, example.title or example.language.upper())
    return "" if wanted.lower() in prompt.lower() else f" Answer with {wanted}."


def _key_names(recipe: Recipe, vocabulary: Vocabulary) -> list[str]:
    """What an answer must hold: the command and its flags, or the example's most telling names."""
    if recipe.language in SHELLS or recipe.is_api:
        names = [name for name in recipe.names if "://" not in name]
        return [*names[:1], *([name for name in names[1:] if name in recipe.lead] or names[1:])]
    explained = sorted(_explained(recipe), key=lambda name: len(vocabulary.passages_with(name)))
    names = list(dict.fromkeys([*_enclosing_names(recipe, explained), *explained]))
    keys = [name for name in names if not any(name != other and name in other for other in names)]
    return [] if _STANDARD_SQL.issuperset(keys[:2]) else keys[:2]


def _enclosing_names(recipe: Recipe, explained: list[str]) -> list[str]:
    """A name is right only in its place: the SQL clause spoken of, or the call that takes it."""
    text = recipe.example.text if recipe.example else ""
    if recipe.language == "sql":
        said = set(words(f"{recipe.subject} {recipe.lead}"))
        clauses = re.findall(r"\b[A-Z]{4,} BY\b", text)
        return [clause for clause in clauses if set(words(clause)) <= said]
    if recipe.language == "python":
        calls = (re.search(rf"(\w+)\([^()]*\b{re.escape(name)} ?=", text) for name in explained)
        return [call[1] for call in calls if call][:1]
    return []


def _literal(name: str) -> str:
    return r"\s+".join(re.sub(r"([.|+()\[\]$^*?])", r"\\\1", word) for word in name.split())


def _command_pattern(keys: list[str], values: list[str], vocabulary: Vocabulary) -> str:
    """One pattern for the whole command: the right flag on the wrong one deserves no credit."""
    program, _, subcommand = keys[0].partition(" ")
    gap = r"(?:\s+--\S+)*" * vocabulary.takes_global_flags(program)
    command = _literal(program) + (rf"{gap}\s+{_literal(subcommand)}" if subcommand else "")
    parts = [rf"(?=.*\s{_literal(flag)}(?![\w-]))" for flag in keys[1:]] + [
        f"(?=.*{value})" for value in values
    ]
    return rf"{'(?s)' * bool(parts)}\b{command}\b{''.join(parts)}"


def _code_pattern(key: str, example: Code) -> str:
    if example.language != "sql":
        use = re.search(rf"\b{re.escape(key)}(\(| ?=)", example.text)
        return rf"\b{_literal(key)}" + (r"\b" if not use else r"\(" if use[1] == "(" else r"\s*=")
    return "(?i)" + _literal(key).replace(r"CREATE\s+", r"CREATE\s+(OR\s+REPLACE\s+)?") + r"\b"
