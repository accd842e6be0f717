"""Simulates suites, to check the interval's coverage, the false pass rate and the power."""

import itertools

import numpy as np
from harness import show
from skillforge.evals.statistics import paired_interval
from skillforge.evals.verdict import decide

SUITES = 2000
random = np.random.default_rng(0)


def scores(cases: int, facts: int, accuracy: float, together: bool) -> np.ndarray:
    """With `together`, a case's facts tend to be met or missed as one."""
    chance = (
        random.beta(accuracy, 1 - accuracy, (SUITES, cases))
        if together
        else np.full((SUITES, cases), accuracy)
    )
    return random.binomial(facts, chance) / facts


if __name__ == "__main__":
    worst_pass, worst_coverage = 0.0, 1.0
    for cases, (facts, together), baseline, lift in itertools.product(
        (6, 12, 40, 80), ((1, False), (6, False), (6, True)), (0.2, 0.5, 0.8), (0, 0.16)
    ):
        before, after = (
            scores(cases, facts, baseline, together),
            scores(cases, facts, baseline + lift, together),
        )
        intervals = [paired_interval(differences) for differences in (after - before).tolist()]
        worst_coverage = min(
            worst_coverage, sum(low <= lift <= high for low, high in intervals) / SUITES
        )
        if not lift:
            passes = sum(
                decide(a, b)[0] == "pass"
                for a, b in zip(before.tolist(), after.tolist(), strict=True)
            )
            worst_pass = max(worst_pass, passes / SUITES)
    show("Passes with no effect, worst cell", f"{worst_pass:.1%}", "at most 5%", worst_pass <= 0.05)
    show("Coverage, worst cell", f"{worst_coverage:.1%}", "at least 93%", worst_coverage >= 0.93)
    suites = random.choice([1.0, -1.0, 0.0], (SUITES, 80), p=[0.21, 0.05, 0.74])
    power = sum(paired_interval(differences)[0] > 0 for differences in suites.tolist()) / SUITES
    show("Above zero with 21% wins and 5% losses", f"{power:.1%}", "at least 80%", power >= 0.8)
