"""Which cases the critic may learn from, which decide on its edits, and which stay sealed."""

from collections.abc import Collection
from dataclasses import dataclass

from ..skill_files.suite import Case, Split, Suite, Trigger
from .plan import Plan

FEWEST: dict[Split, int] = {"dev": 6, "validation": 4, "test": 10}
FEWEST_TRIGGERS = 6


def _split_of(item: Case | Trigger, exposed: Collection[str]) -> Split:
    """An item with no split of its own gets one from its prompt, so that it stays the same."""
    lot = int(item.id, 16) % 10
    split = item.split or ("test" if lot < 5 else "dev" if lot < 8 else "validation")
    return "validation" if split == "test" and item.id in exposed else split


@dataclass(frozen=True)
class Splits:
    dev: Suite
    validation: Suite
    test: Suite

    @classmethod
    def of(cls, suite: Suite, exposed: Collection[str] = ()) -> "Splits":
        exposed = set(exposed)
        items = [*suite.cases, *suite.triggers]
        # One prompt in two splits would be tuned on and tested on, so its first split holds.
        splits = {item.id: _split_of(item, exposed) for item in reversed(items)}
        return cls(
            *(
                suite.only({key for key, split in splits.items() if split == name})
                for name in FEWEST
            )
        )

    @property
    def tuning(self) -> Suite:
        return self.dev.extended(self.validation)

    def shortfall(self, plan: Plan) -> tuple[dict[Split, int], int]:
        """How many cases and triggers the examiner should add."""
        have = {name: len(getattr(self, name).cases) for name in FEWEST}
        is_short = any(
            have[name] < min(fewest, plan.cases[name]) // 2 + 1 for name, fewest in FEWEST.items()
        )
        cases: dict[Split, int] = {
            name: max(plan.cases[name] - have[name], 0) * is_short for name in FEWEST
        }
        triggers = len(self.tuning.triggers) + len(self.test.triggers)
        return cases, plan.triggers * (triggers < min(FEWEST_TRIGGERS, plan.triggers // 2))
