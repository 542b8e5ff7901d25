"""Reading and moving state values, in a table or as a linear function of features.

The loops over k serve a sweep's many step sizes at once. An agent on its own has one.
"""

import math
from typing import Any

from agents.core.compile import kernel, rule, summing_rule
from agents.core.learner import Floats, Learner


@summing_rule
def value(v: Floats, features: Any, state: int, k: int) -> Any:
    """Return V(s) from a table, or w · x(s)."""
    if features is None:
        return v[state, k]
    columns, x = features
    total = 0.0
    for j in range(x.shape[1]):
        total += v[columns[state, j], k] * x[state, j]
    return total


@rule
def _add(v: Floats, features: Any, state: int, k: int, change: float) -> None:
    """Apply V(s) ← V(s) + change, or w ← w + change · x(s)."""
    if features is None:
        v[state, k] += change
    else:
        columns, x = features
        for j in range(x.shape[1]):
            v[columns[state, j], k] += change * x[state, j]


@rule
def move_toward(me: Learner, state: int, target: Floats) -> None:
    """Apply V(s) ← V(s) + α [target - V(s)]."""
    me.counts[state] += 1
    averages = math.isnan(me.alpha[0])  # A sweep never mixes None with other step sizes.
    one_over_count = 1 / me.counts[state]
    for k in range(len(target)):
        error = target[k] - value(me.v, me.features, state, k)
        _add(me.v, me.features, state, k, (one_over_count if averages else me.alpha[k]) * error)


@rule
def bootstrap(
    me: Learner, rewards: float, discount: float, last_state: int, terminated: bool
) -> None:
    """Set `me.target` to rewards + discount · V(last state). A terminal state is worth 0."""
    for k in range(len(me.target)):
        future = 0.0 if terminated else discount * value(me.v, me.features, last_state, k)
        me.target[k] = rewards + future


@kernel
def evaluate(v: Floats, features: Any, out: Floats) -> None:
    """Write every state's value, for each learner in `v`."""
    for lane in range(len(v)):
        for state in range(out.shape[1]):
            out[lane, state] = value(v[lane], features, state, 0)
