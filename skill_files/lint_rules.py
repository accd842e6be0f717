"""The rules for a skill's text. Lint reports them, and the writer is held to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..sources.formats.macros import outside_fences
from ..support.secrets import find_secrets
from .suite import Case

Severity = Literal["error", "warning"]
_PLACEHOLDER = re.compile(
    r"(?m)^[\s>*#-]*(?:<!--\s*)?\[?(?:TODO|TBD|FIXME)\b(?::|\]|\s*$|\s*-->)|\[TODO[:\]]"
    r"|[Ll]orem ipsum"
    r"|\[(?:[Ii]nsert|[Dd]escribe|[Yy]our) [^\]\n]{0,60}here\]|Replace with (?:a )?description"
)
_PLACEHOLDER_CUES = ("TODO", "TBD", "FIXME", "orem ipsum", "here]", "Replace with ")
_WHEN = re.compile(
    r"(?i)\b(?:when(?:ever)?|if|use[ds]? (?:this|it|for|to|in|on|as|before|after|during)"
    r"|triggers?|activates?|before|after)\b"
)
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|for|of|to|helps?)\b")


@dataclass(frozen=True)
class Problem:
    rule: str
    severity: Severity
    line: int
    message: str


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def secret_problems(text: str) -> Iterator[Problem]:
    for kind, start, _ in {
        found[1]: found for found in reversed(list(find_secrets(text)))
    }.values():
        yield Problem(
            "secret",
            "error",
            line_at(text, start),
            f"This looks like a real {kind}; revoke it and use a placeholder.",
        )


def text_problems(markdown: str) -> Iterator[Problem]:
    yield from secret_problems(markdown)
    if any(cue in markdown for cue in _PLACEHOLDER_CUES):
        position = 0
        for piece, is_prose in outside_fences(markdown):
            for found in _PLACEHOLDER.finditer(piece) if is_prose else ():
                line = line_at(markdown, position + found.end() - 1)
                yield Problem(
                    "placeholder",
                    "warning",
                    line,
                    f"Placeholder text: '{found[0].strip()}'; fill it in or remove it.",
                )
            position += len(piece)


def lacks_a_when(description: str) -> bool:
    """Only English can be judged."""
    return (
        description.isascii()
        and bool(_ENGLISH.search(description))
        and not _WHEN.search(description)
    )


def leaks_its_answer(case: Case) -> bool:
    """Whether repeating the prompt would pass."""
    answer = " ".join(re.sub(r"```\w*", "", case.answer or "").split())
    if len(answer) > 8 and answer in " ".join(case.prompt.split()):
        return True
    demands = [
        expectation
        for expectation in case.expectations
        if expectation.matches or expectation.contains
    ]
    try:
        return (
            bool(demands)
            and all(e.is_pattern for e in case.expectations)
            and all(e.holds_for(case.prompt) for e in demands)
        )
    except TimeoutError:
        return False
