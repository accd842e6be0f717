"""What `new` and `improve` return."""

from dataclasses import dataclass, field
from pathlib import Path

from ..models.spend import Spent
from ..skill_files.records import Result


@dataclass(frozen=True)
class Outcome:
    folder: Path
    result: Result
    changes: list[str]
    edits_measured: int
    notices: list[str]
    spent: Spent
    unread: list[str] = field(default_factory=list)
    """The sources that could not be read, each with the reason."""
    gain: Result | None = None
    """Against the skill as it was found, on cases that the critic never saw."""
    diff: str = ""
    proposal: Path | None = None
    """Where the result lies, if the skill itself was left as it was."""


@dataclass(frozen=True)
class Preview:
    """What a dry run shows."""

    models: str
    topics: list[str]
    estimate: Spent
    unread: list[str] = field(default_factory=list)
