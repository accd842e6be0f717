"""What a run over many skills reports: a row for each."""

from dataclasses import dataclass, field
from typing import Literal

from ..evals.reports.tables import markdown_table
from ..models.spend import Spent
from ..support import progress


@dataclass(frozen=True)
class Row:
    name: str
    outcome: Literal[
        "fresh",
        "stale",
        "unknown",
        "refreshed",
        "measured",
        "proposed",
        "planned",
        "built",
        "exists",
        "failed",
    ]
    verdict: str = ""
    detail: str = ""
    changes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    spent: Spent

    def table(self) -> list[tuple[str, ...]]:
        return [
            ("Skill", "Outcome", "Verdict", "Detail"),
            *((row.name, row.outcome, row.verdict, row.detail) for row in self.rows),
        ]

    def markdown(self) -> str:
        changed = [(row.name, change) for row in self.rows for change in row.changes]
        details = f"\n{markdown_table([('Skill', 'Change'), *changed])}" if changed else ""
        return f"## Skills\n\n{markdown_table(self.table())}{details}\nSpent: {self.spent}.\n"


class Rows:
    """The batch's rows, in the order of its skills however they finish."""

    def __init__(self, count: int) -> None:
        self._rows: dict[int, Row] = {}
        self._stage = progress.Stage("Skills", count)

    def set(self, place: int, row: Row) -> None:
        self._rows[place] = row
        self._stage.advance()

    def ordered(self) -> list[Row]:
        return [self._rows[place] for place in sorted(self._rows)]
