"""Whether the measurements speak for an edit."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...evals.arms import Trial
from ...skill_files.suite import Case, Suite
from .edits import Edit

EPSILON = 1e-9
NOISE_SHARE = 0.04
"""Any change to a prompt flips a few unrelated answers: one case, or this share of them."""


def gain(before: Trial, after: Trial, cases: Sequence[Case]) -> float:
    """In cases. One that errored in either arm counts for nothing."""
    scores = [(before.score(case), after.score(case)) for case in cases]
    return sum(new - old for old, new in scores if old is not None and new is not None)


def routing_gain(before: Trial, after: Trial, suite: Suite) -> float:
    """In balanced accuracy. A task counts as a prompt that should load the skill."""
    own = [
        *(case.name for case in suite.cases),
        *(t.id for t in suite.triggers if t.should_trigger),
    ]
    others = [trigger.id for trigger in suite.triggers if not trigger.should_trigger]

    def change(keys: list[str]) -> float:
        rates = [(before.loading_rate(key), after.loading_rate(key)) for key in keys]
        known = [new - old for old, new in rates if old is not None and new is not None]
        return sum(known) / max(len(known), 1)

    return (change(own) - change(others)) / 2


@dataclass(frozen=True)
class Effect:
    is_good: bool
    summary: str
    size: float = 0.0
    is_measured: bool = True


def weigh(edit: Edit, before: Trial, after: Trial, dev: Suite, validation: Suite | None) -> Effect:
    """With no `validation`, only whether the edit is worth measuring there."""
    everything = dev.extended(validation) if validation else dev
    cases = everything.cases
    errors = [key for key in after.attempts if not after.answered(key) and before.answered(key)]
    targets = [case for case in cases if case.name in edit.targets]
    if len(errors) > max(1, 0.1 * len(after.attempts)) or edit.targets.intersection(errors):
        return Effect(False, "too many errors to tell", is_measured=False)

    if edit.kind == "describe":
        overall, held_out = (
            routing_gain(before, after, everything),
            routing_gain(before, after, validation or Suite()),
        )
        is_good = overall > EPSILON and held_out > -EPSILON if validation else overall > -EPSILON
        return Effect(is_good, f"trigger accuracy {overall:+.0%}", overall * max(len(cases), 1))

    on_dev, held_out = (
        gain(before, after, dev.cases),
        gain(before, after, validation.cases) if validation else 0.0,
    )
    summary = f"{on_dev:+.2g} of {len(dev.cases)} dev cases" + (
        f", {held_out:+.2g} of {len(validation.cases)} validation cases" if validation else ""
    )
    if edit.is_trim or edit.kind == "correct":
        # These rest on the docs or on the size saved, so they need only do no harm.
        allowed = 0 if edit.kind == "move" else max(1, NOISE_SHARE * len(cases))
        is_harmless = (
            all(gain(before, after, [case]) > -EPSILON for case in targets)
            and on_dev + held_out > -allowed - EPSILON
        )
        return Effect(
            is_harmless and bool(cases), summary, on_dev + held_out + (edit.kind == "correct")
        )
    fixes_its_cases = not targets or gain(before, after, targets) > EPSILON
    return Effect(
        fixes_its_cases and on_dev > EPSILON and held_out > -EPSILON, summary, on_dev + held_out
    )
