"""The paired interval. The case is the unit, whatever the number of epochs."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)
MOST_CASES = 10_000


def mean(values: Sequence[float]) -> float:
    return fmean(values) if values else 0.0


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean of differences that lie between -1 and 1."""
    return _interval(mean(differences), mean([d * d for d in differences]), len(differences))


def _interval(average: float, mean_square: float, count: int) -> tuple[float, float]:
    # Bonett and Price's adjustment: one made-up win and one made-up loss keep the interval
    # honest when there are few cases or they all agree.
    size = count + 2
    centre = average * count / size
    margin = _Z * math.sqrt(((mean_square * count + 2) / size - centre**2) / size)
    return max(centre - margin, -1.0), min(centre + margin, 1.0)


def cases_to_settle(differences: Sequence[float]) -> int | None:
    """How many cases like these would put the interval above zero."""
    average, square = mean(differences), mean([d * d for d in differences])
    return next(
        (
            n
            for n in range(len(differences) + 1, MOST_CASES)
            if _interval(average, square, n)[0] > 0
        ),
        None,
    )


def curved(share: float) -> float:
    """Google's curve, which rewards meeting nearly every expectation."""
    return math.floor(round(20 * share**2, 9)) / 20
