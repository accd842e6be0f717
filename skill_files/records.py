"""What `_internal/` holds: provenance, verdicts and history, each with a format version."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field

from ..support.errors import BadInput
from ..support.files import read_text
from ..support.yaml_files import Strict, validate
from .skill import INTERNAL_FOLDER

FORMAT_VERSION = 1
VerdictName = Literal["pass", "inconclusive", "superfluous", "fail"]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Record(Strict):
    FILE: ClassVar[str]

    format_version: int = FORMAT_VERSION

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The record, or an empty one if the skill has none."""
        path = folder / cls.FILE
        if not path.exists():
            return cls()
        try:
            data = json.loads(read_text(path))
        except ValueError as error:
            raise BadInput(
                f"{path} is damaged: {error}.", "Restore it from version control, or delete it."
            ) from error
        if isinstance(data, dict) and data.get("format_version", 1) != FORMAT_VERSION:
            raise BadInput(f"{path} was written by a newer skillforge.", "Upgrade skillforge.")
        return validate(cls, data, "", path)

    def as_file(self) -> dict[str, bytes]:
        return {self.FILE: self.model_dump_json(indent=1).encode() + b"\n"}


class Source(Strict):
    address: str
    """A local path is relative to the skill's folder."""
    digest: str = ""
    """Of a local source's files when they were read."""
    unread: str = ""
    """Why it could not be read."""
    is_notes: bool = False


class Citation(Strict):
    id: str
    hash: str
    source: str


class SourcedSection(Strict):
    file: str
    heading: str
    hash: str
    """Of the text as skillforge wrote it; another hash means that an author has edited it."""
    paragraphs: list[str]
    """Their hashes, which tell an added paragraph from a changed one."""
    passages: list[Citation]


class Provenance(Record):
    FILE = f"{INTERNAL_FOLDER}/provenance.json"

    product: str = ""
    title: str = ""
    focus: str = ""
    models: dict[str, str] = {}
    sources: list[Source] = []
    pages: list[str] = Field(default=[], description="The titles of the pages that were read.")
    sections: list[SourcedSection] = []
    cases: dict[str, Citation] = Field(
        default={}, description="By id, for the cases that the examiner wrote."
    )
    unsourced: list[str] = Field(
        default=[], description="Names from the author that the docs never had."
    )
    content: str = Field(
        default="", description="The skill's hash when its names were last all traced."
    )

    @property
    def never_read(self) -> frozenset[str]:
        return frozenset(source.address for source in self.sources if source.unread)


class Arm(Strict):
    accuracy: float
    all_met: float
    curved: float
    tokens: float
    turns: float
    seconds: float


class Answer(Strict):
    text: str = ""
    score: float | None = None
    failed: list[str] = []
    error: str = ""


class CaseResult(Strict):
    name: str
    prompt: str
    right_answer: str | None = None
    baseline: Answer
    with_skill: Answer


class TriggerResult(Strict):
    recall: float | None
    false_triggers: float | None
    prompts: int
    errors: int
    wrong: list[str]

    def __str__(self) -> str:
        rates = {
            "of its own prompts load it": self.recall,
            "of the near misses do": self.false_triggers,
        }
        return (
            ", ".join(f"{rate:.0%} {what}" for what, rate in rates.items() if rate is not None)
            + f" ({self.prompts} prompts)"
        )


class Result(Strict):
    """One skill, measured with one model and one harness."""

    skill: str
    content: str
    suite: str
    model: str
    harness: str
    measured_at: datetime
    """When its oldest answer was given."""
    cases: int
    errors: int
    skipped: int = 0
    baseline: Arm
    with_skill: Arm
    lift: float
    interval: tuple[float, float]
    verdict: VerdictName | None
    explanation: str
    against: str = ""
    """The skill in the baseline arm, in a head-to-head comparison."""
    coverage: float | None = None
    covered_lift: float | None = None
    triggers: TriggerResult | None = None
    details: list[CaseResult] = []

    @property
    def lift_in_words(self) -> str:
        low, high = (100 * bound for bound in self.interval)
        return f"{100 * self.lift:+.0f} points (95% interval {low:+.0f} to {high:+.0f})"

    @property
    def quadrant(self) -> str:
        accuracy = (
            "more accurate"
            if self.lift > 0
            else "less accurate"
            if self.lift < 0
            else "as accurate"
        )
        cost = "dearer" if self.with_skill.tokens > self.baseline.tokens else "cheaper"
        return f"{accuracy}, {cost}"


class Verdicts(Record):
    FILE = f"{INTERNAL_FOLDER}/verdicts.json"

    results: list[Result] = []

    def with_result(self, result: Result) -> "Verdicts":
        """Only the newest result of a model and harness keeps its answers."""
        kept = [
            old.model_copy(update={"details": []})
            if (old.model, old.harness) == (result.model, result.harness)
            else old
            for old in self.results
            if old.model_dump(exclude={"details"}) != result.model_dump(exclude={"details"})
        ]
        return Verdicts(results=[*kept, result])


class Revision(Strict):
    number: int
    made_at: datetime
    reasons: list[str]
    files: dict[str, str]
    """The hash of each Markdown file's text."""
    size: int
    tuning_accuracy: float | None = None
    trigger_accuracy: float | None = None
    test_accuracy: float | None = None


class Rejection(Strict):
    edit: str
    summary: str
    why: str


class History(Record):
    FILE = f"{INTERNAL_FOLDER}/history.json"

    revisions: list[Revision] = []
    texts: dict[str, str] = {}
    rejected: list[Rejection] = []
    exposed: list[str] = Field(
        default=[], description="The ids of cases and triggers that were tuned on."
    )
    rules: list[str] = Field(default=[], description="The author's lasting feedback.")
    notices: list[str] = Field(
        default=[], description="What the last run wants the author to know."
    )


class Exports(Record):
    FILE = f"{INTERNAL_FOLDER}/exports.json"

    copies: list[str] = Field(
        default=[], description="The hash of each copy that export has written."
    )
