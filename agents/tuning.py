"""The loop that `new` and `improve` share: measure, let the critic edit, measure again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..evals.arms import Arm, Attempt, Setup, Trial
from ..evals.tasks import items_of, run_arms
from ..evals.verdict import compare
from ..models.gateway import Gateway
from ..skill_files.history import with_revision
from ..skill_files.provenance import cited_sources, sourced_sections
from ..skill_files.records import History, Rejection, Result, SourcedSection
from ..skill_files.sections import sections
from ..skill_files.skill import Skill
from ..skill_files.suite import Suite
from ..support import progress
from .crew import Crew
from .critic.diagnosis import Failure, diagnose, why_bad
from .critic.edits import Edit, applied
from .critic.evidence import EPSILON, Effect, gain, weigh
from .critic.propose import Review, propose
from .knowledge import Knowledge
from .splits import Splits

PATIENCE = 2
"""Rounds in a row without an accepted edit."""


@dataclass(frozen=True)
class Proposal:
    """An edit that measured well, for the author to decide on."""

    round: int
    failures: list[str]
    summary: str
    effect: str
    before: Skill
    after: Skill


@dataclass(frozen=True)
class Decision:
    action: Literal["accept", "reject", "edit", "feedback"]
    edited: Skill | None = None
    feedback: str = ""


Reviewer = Callable[[Proposal], Decision]


def accept_all(proposal: Proposal) -> Decision:
    return Decision("accept")


@dataclass
class Tuning:
    gateway: Gateway
    knowledge: Knowledge
    setup: Setup
    splits: Splits
    skill: Skill
    history: History
    sourced: list[SourcedSection]
    rounds: int
    reviewer: Reviewer = accept_all
    has_docs: bool = True

    round: int = field(default=0, init=False)
    measured: int = field(default=0, init=False)
    changes: list[str] = field(default_factory=list, init=False)
    notices: list[str] = field(default_factory=list, init=False)
    feedback: list[str] = field(default_factory=list, init=False)
    """Typed by the author, and not yet made a rule."""

    def __post_init__(self) -> None:
        self._pending: list[Edit] = []
        self._failures: list[Failure] = []
        self._idle_rounds = 0
        self._attempts: dict[str, dict[str, dict[int, Attempt]]] = defaultdict(dict)
        self._trial = self._baseline = Trial(Arm("", None, Suite(), self.setup))

    def _arm(self, label: str, skill: Skill | None, suite: Suite) -> Arm:
        return Arm(label, skill, suite, self.setup)

    async def _trials(self, arms: Sequence[Arm], stage: str) -> list[Trial]:
        """Runs only the samples that this run has no answer to for that very skill."""
        known = [self._attempts[arm.skill.hash if arm.skill else ""] for arm in arms]
        rest = []
        for arm, attempts in zip(arms, known, strict=True):
            missing = {item.id for key, item in items_of(arm).items() if key not in attempts}
            rest.append(replace(arm, suite=arm.suite.only(missing)))
        trials = []
        for arm, attempts, new in zip(
            arms, known, await run_arms(self.gateway, rest, stage), strict=True
        ):
            attempts |= {key: epochs for key, epochs in new.attempts.items() if new.answered(key)}
            found = new.attempts | attempts
            trials.append(Trial(arm, {key: found[key] for key in items_of(arm)}))
        return trials

    async def ablation(self) -> None:
        """Measures the critic's edits, if it has made any, and then the skill as it stands."""
        if self._pending:
            await self._try_edits()
        if self.rounds and (
            self._trial.arm.skill is not self.skill or self._trial.arm.suite != self.splits.tuning
        ):
            await self._measure()

    async def _measure(self) -> None:
        tuning = self.splits.tuning
        arms = [
            self._arm("baseline", None, tuning),
            self._arm(f"round {self.round}", self.skill, tuning),
        ]
        self._baseline, self._trial = await self._trials(arms, "Measuring")
        scores = {
            "tuning_accuracy": self._trial.accuracy(tuning),
            "trigger_accuracy": self._trial.trigger_accuracy(tuning),
        }
        history = with_revision(self.history, self.skill, ["As found"], **scores)
        self.history = history.model_copy(
            update={"exposed": sorted({*history.exposed, *tuning.ids})}
        )

    async def critique(self, crew: Crew) -> bool:
        """Whether there are edits to measure."""
        if self.round >= self.rounds or self._idle_rounds >= PATIENCE:
            return False
        self.round += 1
        vocabulary = self.knowledge.vocabulary
        cases = self.splits.tuning.extended(self.splits.test).cases
        bad = {
            case.name: why
            for case in cases
            if (why := why_bad(case, vocabulary if self.has_docs else None))
        }
        self._failures = diagnose(self.skill, self.splits.dev, self._trial, vocabulary, bad)
        own = {record.hash for record in self.sourced} & {
            section.hash for section in sections(self.skill)
        }
        review = Review(
            self.skill,
            self.splits.tuning,
            self._failures,
            self._baseline,
            self.knowledge,
            self.has_docs,
            self.history.rejected,
            self.history.rules,
            own,
            self.setup.competitors,
        )
        self._pending = await propose(crew, review)
        lasting = [notice for notice in self.notices if not notice.startswith("Not in the docs")]
        self.notices = list(
            dict.fromkeys(
                [
                    *lasting,
                    *review.notices,
                    *(f"Check the case '{name}': {why}." for name, why in bad.items()),
                ]
            )
        )
        progress.note(
            f"Round {self.round}: {len(self._failures)} failure(s) on "
            f"dev, {len(self._pending)} edit(s) to measure."
        )
        return bool(self._pending)

    async def _try_edits(self) -> None:
        edits, self._pending = self._pending, []
        self.measured += len(edits)
        dev, validation = self.splits.dev, self.splits.validation
        # Clear losers drop out on `dev`, before `validation` is paid for.
        effects = await self._effects(edits, dev, None)
        survivors = [edit for edit in edits if effects[id(edit)].is_good]
        effects |= await self._effects(survivors, dev, validation)
        winners: list[Edit] = []
        for edit in sorted(edits, key=lambda edit: -effects[id(edit)].size):
            effect = effects[id(edit)]
            if not effect.is_good:
                progress.note(f"  Dropped ({effect.summary}): {edit.summary[:120]}")
                if effect.is_measured:
                    self._reject(edit, effect.summary)
            elif not any(edit.clashes(winner) for winner in winners):
                winners.append(edit)
        if len(winners) > 1 and not await self._work_together(winners):
            winners = winners[:1]
        before = self.skill
        self._review(winners, effects)
        self._idle_rounds = (
            0 if self.skill is not before or self.feedback else self._idle_rounds + 1
        )

    async def _effects(
        self, edits: Sequence[Edit], dev: Suite, validation: Suite | None
    ) -> dict[int, Effect]:
        suite = dev.extended(validation) if validation else dev
        arms = [
            self._arm(f"round {self.round} {edit.kind}", applied(self.skill, [edit]), suite)
            for edit in edits
        ]
        trials = await self._trials(
            arms, f"Round {self.round}: {'validation' if validation else 'dev'}"
        )
        return {
            id(edit): weigh(edit, self._trial, trial, dev, validation)
            for edit, trial in zip(edits, trials, strict=True)
        }

    async def _work_together(self, winners: list[Edit]) -> bool:
        tuning = self.splits.tuning
        arms = [
            self._arm(f"round {self.round} {label}", applied(self.skill, edits), tuning)
            for label, edits in (("best", winners[:1]), ("merged", winners))
        ]
        best, merged = await self._trials(arms, f"Round {self.round}: together")
        return gain(best, merged, tuning.cases) > -1 - EPSILON

    def _review(self, winners: list[Edit], effects: dict[int, Effect]) -> None:
        base, accepted, reasons = self.skill, [], []
        for edit in winners:
            effect = effects[id(edit)].summary
            failures = [str(failure) for failure in self._failures]
            decision = self.reviewer(
                Proposal(
                    self.round,
                    failures,
                    edit.summary,
                    effect,
                    applied(base, accepted),
                    applied(base, [*accepted, edit]),
                )
            )
            if decision.action in ("reject", "feedback"):
                self._reject(edit, f"the author said: {decision.feedback or 'no'}")
                self.feedback += filter(None, [decision.feedback])
                continue
            accepted.append(edit)
            reasons.append(
                f"{edit.summary} ({'edited by the author' if decision.edited else effect})"
            )
            progress.note(f"  Kept ({effect}): {edit.summary[:120]}")
            if decision.edited:  # the other edits were made for the text before
                self.adopt(decision.edited, reasons, accepted)
                return
        if accepted:
            self.adopt(applied(base, accepted), reasons, accepted)

    def adopt(self, skill: Skill, reasons: list[str], edits: Sequence[Edit] = ()) -> None:
        citations = {key: passages for edit in edits for key, passages in edit.citations.items()}
        self.skill, self.sourced = skill, sourced_sections(skill, self.sourced, citations)
        self.history = with_revision(self.history, skill, reasons)
        self.changes += reasons

    def _reject(self, edit: Edit, why: str) -> None:
        rejection = Rejection(edit=edit.identity(self.skill), summary=edit.summary, why=why)
        self.history = self.history.model_copy(
            update={"rejected": [*self.history.rejected, rejection]}
        )

    async def sealed_test(
        self, suite: Suite, original: Skill | None = None
    ) -> tuple[Result, Result | None]:
        """The verdict and, if the skill has changed from `original`, the gain.

        Nothing is chosen on it.
        """
        test = self.splits.test
        skills = {"baseline": None, "with skill": self.skill}
        if original and original.hash != self.skill.hash:
            skills["before"] = original
        trials = await run_arms(
            self.gateway,
            [self._arm(label, skill, test) for label, skill in skills.items()],
            "Sealed test",
        )
        result = compare(trials[0], trials[1], suite, cited_sources(self.sourced))
        history = with_revision(
            self.history, self.skill, ["As found"], test_accuracy=trials[1].accuracy(test)
        )
        self.history = history.model_copy(update={"notices": self.notices})
        return result, compare(trials[2], trials[1], suite) if trials[2:] else None
