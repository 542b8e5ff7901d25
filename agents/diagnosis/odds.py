"""Sequential tests of whether choices were drawn with given chances.

Each test is a likelihood ratio. If the chances are right, the ratio ever reaches K with a chance of
at most 1 / K, however often it is looked at (Ville's inequality). So the sum of 1 / K over every
test of a call bounds its false alarms.
"""

import math
from collections.abc import Iterator, Sequence

_FALSE_ALARMS = 4e-7  # for each of the two kinds of test
_MISSES = 1e-3
_SHIFT = 0.05


class Tally:
    """The choices made where the estimates, and so the exact chances, were the same.

    Args:
        estimates: The learner's estimates.
        chances: The exact chances.
        number: Counts a call's tallies from 1. Their shares 1 / (j (j + 1)) sum to less than 1.
    """

    def __init__(self, estimates: list[float], chances: Sequence[float], number: int) -> None:
        self.estimates, self.chances, self.counts = estimates, chances, [0] * len(chances)
        self._limit = math.log(2 * len(chances) * number * (number + 1) / _FALSE_ALARMS)

    @property
    def is_wrong(self) -> bool:
        """Whether the exact chances are ruled out."""
        return max(self._log_ratios()) >= self._limit

    @property
    def is_right(self) -> bool:
        """Whether every chance that is off by `_SHIFT` or more is ruled out."""
        return max(self._log_ratios()) <= math.log(_MISSES)

    def _log_ratios(self) -> Iterator[float]:
        total = sum(self.counts)
        for p, count in zip(self.chances, self.counts, strict=True):
            if p > 0.5:
                p, count = max(0.0, 1 - p), total - count
            # A rare action is also tested against twice its chance, and against next to none.
            yield _log_ratio(p, p + min(_SHIFT, max(p, 0.01)), count, total)
            if p > 0.004:
                yield _log_ratio(p, max(p - _SHIFT, p / 20), count, total)


def are_wrong(draws: Sequence[tuple[float, bool]]) -> bool:
    """Return whether some events, each given after its own chance, rule those chances out."""
    tilts = 1 / 50, 1 / 3, 3, 50  # factors of the odds
    for tilt in tilts:
        ratios = (_log_ratio(p, p * tilt / (1 - p + p * tilt), int(x), 1) for p, x in draws)
        if sum(ratios) >= math.log(len(tilts) / _FALSE_ALARMS):
            return True
    return False


def log_likelihood(chances: Sequence[float], counts: Sequence[int]) -> float:
    """Return the log of the chance of one sequence with these counts. Impossible is very small."""
    return sum(n * _log(p) for p, n in zip(chances, counts, strict=True))


def _log_ratio(p: float, q: float, count: int, total: int) -> float:
    return count * (_log(q) - _log(p)) + (total - count) * (_log(1 - q) - _log(1 - p))


def _log(p: float) -> float:
    return math.log(max(p, 1e-300))
