"""An arm is one side of a comparison: a skill, or none, on some cases."""

from dataclasses import dataclass, field

from inspect_ai.model import ChatMessage
from pydantic import BaseModel, Field

from ..models.gateway import Gateway
from ..models.requests import Reply
from ..skill_files.skill import Skill
from ..skill_files.suite import Case, Suite
from .statistics import mean


@dataclass(frozen=True)
class Setup:
    """What the arms of one comparison share."""

    model: str
    harness: str = "agent"
    competitors: tuple[Skill, ...] = ()
    epochs: int = 1


@dataclass(frozen=True)
class Arm:
    label: str
    skill: Skill | None
    suite: Suite
    setup: Setup


@dataclass(frozen=True)
class Job:
    """One sample for a harness. With no case it is a trigger prompt, and only loading matters."""

    gateway: Gateway
    arm: Arm
    prompt: str
    case: Case | None
    epoch: int


class Attempt(BaseModel):
    """What came of a job. Tokens and seconds are those of the first time, also on a cache hit."""

    text: str = ""
    loaded: bool = False
    opened: list[str] = []
    commands: dict[str, bool] = {}
    """Whether each of the case's check commands succeeded."""
    met: list[bool] = []
    error: str = ""
    tokens: int = 0
    turns: int = 0
    seconds: float = 0.0
    made_at: float = float("inf")
    messages: list[ChatMessage] = Field(default=[], exclude=True)

    def count(self, reply: Reply) -> None:
        self.tokens += reply.tokens
        self.turns += 1
        self.seconds += reply.seconds
        self.made_at = min(self.made_at, reply.made_at)

    @property
    def score(self) -> float:
        return mean(self.met)


@dataclass
class Trial:
    """An arm's attempts, by the name of the case or the id of the trigger, then by epoch."""

    arm: Arm
    attempts: dict[str, dict[int, Attempt]] = field(default_factory=dict)

    def answered(self, key: str) -> list[Attempt]:
        return [
            attempt
            for _, attempt in sorted(self.attempts.get(key, {}).items())
            if not attempt.error
        ]

    def score(self, case: Case) -> float | None:
        attempts = self.answered(case.name)
        return mean([attempt.score for attempt in attempts]) if attempts else None

    def loading_rate(self, key: str) -> float | None:
        attempts = self.answered(key)
        return mean([attempt.loaded for attempt in attempts]) if attempts else None

    def accuracy(self, suite: Suite) -> float | None:
        scores = [score for case in suite.cases if (score := self.score(case)) is not None]
        return mean(scores) if scores else None

    def trigger_rates(self, suite: Suite) -> tuple[float | None, float | None]:
        """Recall, and the share of false triggers."""

        def rate(wanted: bool) -> float | None:
            rates = [
                self.loading_rate(trigger.id)
                for trigger in suite.triggers
                if trigger.should_trigger == wanted
            ]
            known = [value for value in rates if value is not None]
            return mean(known) if known else None

        return rate(True), rate(False)

    def trigger_accuracy(self, suite: Suite) -> float | None:
        """Balanced: recall and correct silence count alike."""
        recall, false = self.trigger_rates(suite)
        halves = [
            value for value in (recall, None if false is None else 1 - false) if value is not None
        ]
        return mean(halves) if halves else None
