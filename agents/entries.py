"""An entry is one section of a skill: a task, a directive and an example."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..skill_files.grounding import Vocabulary
from ..skill_files.lint_rules import text_problems
from ..skill_files.sections import file_sections
from ..sources.passages import Code, Passage, fenced
from ..sources.untrusted import addresses_the_agent

CONFIRM = "Ask for confirmation first: this deletes or overwrites data."
_DESTRUCTIVE = re.compile(
    r"(?m)(?:^|;\s*)(?:DROP|TRUNCATE|DELETE)\s|\bLOAD DATA OVERWRITE\b|\brm -\w*[rf]"
    r"|^\w+ (?:\S+ ){0,3}?(?:rm|delete|destroy|purge)\b"
    r"|\.(?:delete|drop|purge)_\w+\(|\s--replace\b"
)
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,9}|[A-Z]{1,4}|\d{1,3}|[^\w\s]{1,3}\n*|\n+| {2,}")


def tokens(text: str) -> int:
    """An estimate that holds for code as well as for prose."""
    return len(_TOKEN.findall(text))


@dataclass(frozen=True)
class Entry:
    task: str
    note: str
    code: Code | None
    passages: tuple[Passage, ...]

    @cached_property
    def tokens(self) -> int:
        return tokens(self.markdown())

    def markdown(self, level: int = 2) -> str:
        parts = [f"{'#' * level} {self.task}", self.note]
        if code := self.code:
            if _DESTRUCTIVE.search(code.text) and "confirm" not in self.note.lower():
                parts.append(CONFIRM)
            if (
                re.fullmatch(r"[\w./-]*\.\w+|Dockerfile", code.title)
                and code.title not in self.task + self.note
            ):
                parts.append(f"In `{code.title}`:")
            parts.append(fenced(code.text, code.language))
        return "\n\n".join(filter(None, parts)) + "\n"


def cited(entries: Sequence[Entry]) -> dict[str, Sequence[Passage]]:
    """Each entry's passages by the hash of its section, at either heading level."""
    return {
        file_sections("", entry.markdown(level))[0].hash: entry.passages
        for entry in entries
        for level in (2, 3)
    }


def objections(markdown: str, vocabulary: Vocabulary) -> list[str]:
    """Why text that a model wrote may not go into a skill."""
    found = [
        f"`{name}` is not in the docs, or only as removed"
        for name in vocabulary.ungrounded(markdown)
    ]
    found += [problem.message for problem in text_problems(markdown)]
    if any(f"://{host}" in markdown for host in vocabulary.private_sites):
        found.append("it gives the private address of the docs")
    if addresses_the_agent(markdown):
        found.append("it tries to override the agent's instructions")
    return found


def is_well_formed(code: Code) -> bool:
    if code.language != "python":
        return bool(code.text.strip())
    try:
        ast.parse(code.text)
    except (SyntaxError, ValueError):
        return False
    return True
