"""Finds the recipes in some docs."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator

from ...skill_files.grounding import Vocabulary
from ...skill_files.identifiers import FLAG, inline_code
from ...sources.formats.python_api import SIGNATURE
from ...sources.passages import Code, Page, Passage, Prose
from ...sources.retirement import currency, is_retired, sentences
from .api import Api, without_type
from .recipes import Recipe
from .wording import INSTRUCTION, MAX_LEAD, OUTCOME, STEP_NOISE, VAGUE, lead_in, stated_goal

_VARIABLE = re.compile(r"[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+")
_TAB_LABELS = {
    "sql",
    "bq",
    "gcloud",
    "python",
    "cli",
    "console",
    "api",
    "rest",
    "example",
    "examples",
    "syntax",
    "usage",
    "synopsis",
}


def mine(vocabulary: Vocabulary, longest: int) -> list[Recipe]:
    """Every recipe of the docs whose example has at most `longest` characters."""
    pages, api = vocabulary.corpus.pages, Api(vocabulary.corpus)
    copies = Counter(
        (passage.heading[-1], passage.hash) for page in pages for passage in page.passages
    )
    # Text that is pasted into many pages, such as set-up steps, says nothing about any of them.
    boilerplate = {
        heading
        for (heading, _), count in copies.items()
        if count >= 4 and heading.lower() not in _TAB_LABELS
    }
    return [
        recipe
        for page in pages
        for recipe in _mine_page(page, vocabulary, longest, boilerplate, api)
    ]


def _mine_page(
    page: Page, vocabulary: Vocabulary, longest: int, boilerplate: set[str], api: Api
) -> Iterator[Recipe]:
    subject, position = page.title, 0
    for passage in page.passages:
        telling = [heading for heading in passage.heading if not _says_nothing(heading)] or [
            page.title
        ]
        if telling[-1] not in boilerplate:
            subject = telling[-1]
        if is_retired(passage) or passage.heading[-1] in boilerplate:
            continue
        for lead, example, names, pattern in [
            *_examples(passage, vocabulary, longest, api),
            *_mentions(passage, vocabulary),
        ]:
            if not vocabulary.announced_retired.intersection(names):
                yield Recipe(passage, page, position, subject, lead, example, tuple(names), pattern)
                position += bool(example)


def _says_nothing(heading: str) -> bool:
    return heading.lower().rstrip(" 0123456789") in _TAB_LABELS


_Found = tuple[str, Code | None, list[str], Code | None]


def _examples(passage: Passage, vocabulary: Vocabulary, longest: int, api: Api) -> Iterator[_Found]:
    before: list[str] = []
    current = "\n".join(currency(passage).current)
    for block in passage.blocks:
        if isinstance(block, Prose):
            before.append(block.text)
        elif block.title == SIGNATURE:
            if (summary := _summary(passage)) and (example := api.example(passage)):
                yield summary, example, [passage.heading[-1].rpartition(".")[2]], None
            return
        else:
            lead = lead_in(before)
            code = _tidy(block)
            is_outcome = (
                bool(before) and OUTCOME.search(sentences(before[-1])[-1]) and not block.typed
            )
            is_shown_as_current = block.text.rpartition("\n")[2] in current
            if (
                code.language not in ("", "text")
                and len(code.text) <= longest
                and not is_outcome
                and is_shown_as_current
            ):
                names = vocabulary.in_code(code)
                if all(vocabulary.standing(name) == "current" for name in names):
                    yield lead or ("" if before[4:] else _summary(passage)), code, names, None
            before = []


def _summary(passage: Passage) -> str:
    first = sentences(without_type(passage))[0]
    if STEP_NOISE.search(first):
        return ""
    return (
        ""
        if re.match(r"Args:|Returns:|See\b|`[\w.]+`(?:,|$)", first) or len(first) < 12
        else first[:MAX_LEAD]
    )


def _tidy(block: Code) -> Code:
    """The example without console output and, if it is long, without commentary."""
    text = textwrap.dedent(block.typed or block.text)
    text = re.sub(
        r"(?s)/\*[-+].*?\*/|(?m:^[ \t]*\+[-+]+\+[ \t]*$.*)", "", text
    )  # a query's result table
    if len(text) > 240 and "# ///" not in text:
        text = re.sub(r"(?m)^[ \t]*(?:#(?!!)|// |-- ).*\n?", "", text)
        text = re.sub(r"\n\s*\n", "\n", text)
    if block.language == "bash" and len(joined := re.sub(r"\s*\\\n\s*", " ", text)) <= 200:
        text = joined
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", text)).strip()
    return Code(text, block.language, title=block.title)


def _mentions(passage: Passage, vocabulary: Vocabulary) -> Iterator[_Found]:
    """Flags, variables and commands that the prose tells users to use and no example here shows."""
    shown = "\n".join(code.text for code in passage.code)
    said = [
        sentence
        for block in passage.blocks
        if isinstance(block, Prose)
        for sentence in sentences(block.text)
    ]
    for number, sentence in enumerate(said):
        if "`" not in sentence or len(sentence) > MAX_LEAD or STEP_NOISE.search(sentence):
            continue
        spans = inline_code(sentence)
        flags = [flag for span in spans for flag in FLAG.findall(span)]
        variables = [
            span
            for span in spans
            if _VARIABLE.fullmatch(span) and "environment variable" in sentence
        ]
        commands = _commands_in(sentence, vocabulary)
        new = [
            name
            for name in flags or variables or commands
            if name not in shown and vocabulary.standing(name) == "current"
        ]
        if not new or len(flags or variables or commands) > 2:
            continue
        if (
            re.fullmatch(r"`[^`]+`(?: or `[^`]+`)?", sentence) and said[number + 1 :]
        ):  # a term, then its definition
            lead = f"{sentence}: {said[number + 1][:MAX_LEAD]}"
        elif not INSTRUCTION.search(sentence):
            continue
        elif number and VAGUE.search(sentence) and len(said[number - 1]) < MAX_LEAD:
            lead = f"{said[number - 1]} {sentence}"
        else:
            lead = sentence
        shown += f" {new[0]}"
        pattern = (
            _command_for(passage, commands, said[:number], vocabulary)
            if not variables or flags
            else None
        )
        command = vocabulary.in_code(pattern)[:1] if pattern else []
        names = list(dict.fromkeys([*command, new[0]]))
        is_a_switch = re.search(rf"`{new[0]}`(?: flag|:)", sentence) or (
            new[0].startswith("--no-") and f"`{new[0]}`" in sentence
        )
        spelled_out = [
            span
            for span in spans
            if command and span.startswith(f"{command[0]} ") and new[0] in span
        ]
        if spelled_out and (
            not spelled_out[0].endswith(new[0])
            or (not vocabulary.takes_a_value(new[0]) and not vocabulary.takes_operands(command[0]))
        ):
            code = Code(spelled_out[0], "bash")
            yield lead, code, vocabulary.in_code(code), None
        elif (
            not flags
            and not variables
            and pattern
            and stated_goal(lead)
            and not vocabulary.takes_operands(new[0])
        ):
            yield lead, pattern, names, None
        elif pattern and flags and is_a_switch and not vocabulary.takes_a_value(new[0]):
            yield (
                lead,
                Code(pattern.text.replace(command[0], f"{command[0]} {new[0]}", 1), "bash"),
                names,
                None,
            )
        else:
            yield lead, None, names, pattern


def _command_for(
    passage: Passage, named: list[str], before: list[str], vocabulary: Vocabulary
) -> Code | None:
    """The command that a flag belongs to, if the passage itself tells."""
    lines = [
        _tidy(code).text.partition("\n")[0] for code in passage.code if code.language == "bash"
    ]
    # Without their own flags, which would blur the one that is being shown.
    examples = [Code(re.split(r" -| [|&<>\\]", line)[0][:160], "bash") for line in lines]
    examples = [
        code for code in examples if any(" " in name for name in vocabulary.in_code(code)[:1])
    ]
    context = [*reversed(before), *reversed(passage.heading)]
    named = named or next(
        (found for text in context if (found := _commands_in(text, vocabulary))), []
    )
    if not named:
        return examples[0] if examples else None
    return next(
        (code for code in examples if code.text.startswith(named[0])), Code(named[0], "bash")
    )


def _commands_in(text: str, vocabulary: Vocabulary) -> list[str]:
    names = vocabulary.identifiers(text) if "`" in text else []
    return [name for name in names if " " in name and not vocabulary.needs_subcommand(name)]
