"""The forms in which a fixed policy can be given."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from agents.core.checks import reals, show, table_size
from agents.core.learner import Floats
from agents.core.spaces import Span

Policy: TypeAlias = ArrayLike | Mapping[int, int] | Callable[[int], Any] | None


def policy_table(policy: Policy, observations: Span, actions: Span) -> Floats:
    """Return the chance of each action in each state.

    Args:
        policy: None for uniform, a table of probabilities, an action for each state (a sequence
            or a dict), or a function from an observation to an action.
        observations: The observation space.
        actions: The action space.
    """
    shape = table_size(observations.n, actions.n)
    if policy is None:
        return np.full(shape, 1 / actions.n)
    states = range(observations.start, observations.start + observations.n)
    chosen: Any
    if callable(policy):
        chosen = [policy(obs) for obs in states]
    elif isinstance(policy, Mapping):
        chosen = [policy.get(obs) for obs in states]
    else:
        table = reals("policy", policy)
        if table.shape == shape:
            return _normalised(table)
        if table.shape != shape[:1]:
            rule = f"shape {shape}, for probabilities, or {shape[:1]}, for actions"
            raise ValueError(f"policy must have {rule}, got shape {table.shape}")
        chosen = [int(action) if action.is_integer() else action for action in table.tolist()]
    table = np.zeros(shape)
    table[np.arange(shape[0]), [actions.check("the policy's action", a) for a in chosen]] = 1
    return table


def _normalised(table: Floats) -> Floats:
    sums = table.sum(axis=1, keepdims=True)
    bad = (np.abs(sums[:, 0] - 1) > 1e-5) | (table < 0).any(axis=1)  # Loose enough for float32.
    if bad.any():
        row = int(bad.argmax())
        rule = "hold probabilities that sum to 1"
        raise ValueError(f"policy must {rule}, got {show(table[row])} in row {row}")
    return np.asarray(table / sums)
