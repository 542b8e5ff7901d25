"""A measure's mean and spread over runs, in a form that can be merged."""

from typing import NamedTuple

import numpy as np

from agents.core.compile import long_kernel
from agents.core.learner import Floats


class Summary(NamedTuple):
    """One measure, for K settings and T points. Point T + 1 is each run's mean over its curve."""

    mean: Floats  # (K, T + 1)
    squares: Floats  # (K, T + 1): the sum of squared deviations from the mean
    curves: Floats | None  # (K, runs, T), if they are kept


def summarise(curves: Floats, keep: bool) -> Summary:
    """Return the summary of curves of shape (runs, T, K)."""
    _, points, settings = curves.shape
    mean, squares = np.zeros((2, points + 1, settings))
    _moments(np.ascontiguousarray(curves), np.empty(settings), mean, squares)
    return Summary(mean.T, squares.T, curves.transpose(2, 0, 1) if keep else None)


@long_kernel
def _moments(curves: Floats, average: Floats, mean: Floats, squares: Floats) -> None:
    runs, points, settings = curves.shape
    for second_pass in (False, True):
        for run in range(runs):
            for k in range(settings):
                average[k] = 0
            for t in range(points + 1):
                x = curves[run, t] if t < points else average
                if second_pass:
                    for k in range(settings):
                        squares[t, k] += (x[k] - mean[t, k]) ** 2
                else:
                    for k in range(settings):
                        mean[t, k] += x[k]
                if t < points:
                    for k in range(settings):
                        average[k] += x[k] * (1 / points)
        if not second_pass:
            for t, k in np.ndindex(mean.shape):
                mean[t, k] /= runs
