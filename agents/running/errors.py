"""The RMS error of learned state values against the exact ones."""

import math
from typing import Any

import numpy as np

from agents.core.compile import kernel, rule
from agents.core.learner import Floats, Ints
from agents.prediction.estimates import value
from agents.scoring.scorer import Truth


def errors_of(truth: Truth, estimates: Floats, lanes: Ints) -> Floats:
    """Return the error of each row of `estimates`, which belong to these lanes."""
    out = np.empty((len(lanes), 1))
    _errors(np.ascontiguousarray(estimates)[..., None], lanes, truth.values, truth.weights, out)
    return out[:, 0]


@rule
def rms_error(v: Floats, features: Any, exact: Floats, weights: Floats, out: Floats) -> None:
    """Write √(Σ_s μ(s) [V(s) - v(s)]²) for each of the K tables in `v`."""
    for k in range(len(out)):
        out[k] = 0
    for state in range(len(exact)):
        weight, true_value = weights[state], exact[state]
        if weight > 0:
            for k in range(len(out)):
                out[k] += weight * (value(v, features, state, k) - true_value) ** 2
    for k in range(len(out)):
        out[k] = math.sqrt(out[k])


@kernel
def _errors(v: Floats, lanes: Ints, exact: Floats, weights: Floats, out: Floats) -> None:
    for i in range(len(lanes)):
        row = lanes[i] % len(exact)
        rms_error(v[i], None, exact[row], weights[row], out[i])
