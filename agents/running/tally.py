"""Curves summed over runs as they come, in a form that can be merged."""

from typing import NamedTuple

import numpy as np

from agents.core.arrays import Floats
from agents.engine.forms import each, seldom

STEP_MEASURES = ("reward", "regret", "total_regret", "optimal")
EPISODE_MEASURES = ("reward", "length")
MEASURES = ("reward", "length", "rms_error", *STEP_MEASURES[1:], "estimate")


class Summary(NamedTuple):
    """One measure, for K settings and T points. Point T + 1 is each run's mean over its curve."""

    mean: Floats  # (K, T + 1)
    squares: Floats  # (K, T + 1): the sum of squared deviations from the mean
    curves: Floats | None  # (K, runs, T), if they are kept


class Tally:
    """Some curves of a block of runs, which are added in order.

    Args:
        curves: How many each run has.
        points: Their length.
        summed: Whether to sum them.
        kept: The number of runs whose own curves to keep.
        width: The number of step sizes in each entry.
    """

    def __init__(self, curves: int, points: int, summed: bool, kept: int, width: int = 1) -> None:
        self.sums = np.zeros((curves, 2 * summed, points * width))  # a `Summary`'s first two
        self.kept, self.width = np.zeros((kept, curves, points * width)), width

    @seldom
    def add(self, run: int, curve: int, first: int, values: Floats) -> None:
        """Add a stretch of one run's curve: `width` numbers for each point from `first`."""
        first *= self.width
        if len(self.kept) > 0:
            kept = self.kept[run, curve, first:]
            for t in each(0, len(values)):
                kept[t] = values[t]
        if self.sums.shape[1] > 0:
            mean, squares = self.sums[curve, 0, first:], self.sums[curve, 1, first:]
            share = 1 / (run + 1)
            for t in each(0, len(values)):  # Welford's method
                gap = values[t] - mean[t]
                mean[t] += share * gap
                squares[t] += (1 - share) * gap * gap

    def summary(self, curve: int, runs: int, settings: int = 1) -> Summary:
        """Return one curve's summary, for the first so many step sizes."""
        mean, squares = self.sums[curve].reshape(2, -1, self.width)[..., :settings].swapaxes(1, 2)
        kept = None
        if len(self.kept):
            kept = self.kept[:, curve].reshape(runs, -1, self.width)[:, :-1, :settings]
            kept = kept.transpose(2, 0, 1)
        return Summary(mean, squares, kept)
