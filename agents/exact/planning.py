"""Dynamic programming that keeps every iterate (Sutton and Barto, chapter 4)."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import xarray

from agents.core.arrays import Flags, Floats
from agents.core.checks import real, whole
from agents.core.policy import Policy, policy_table
from agents.exact.chain import Chain, NoValueError
from agents.exact.horizon import best_of, iterates
from agents.exact.model import Model, read_model
from agents.exact.optimal import solve

_MOST_ITERATIONS, _MOST_BYTES = 100_000, 2**31
_SETTLED = 1e-13  # A change of this share of the largest value is close to rounding.


def policy_evaluation(
    env: object,
    policy: Policy = None,
    gamma: float = 1.0,
    *,
    sweeps: int | None = None,
    tolerance: float = _SETTLED,
) -> xarray.Dataset:
    """Sweep from zero values to a policy's `state_values`, and return every iterate.

    V_{k+1}(s) = Σ_a π(a | s) Σ p(s', r | s, a) [r + γ V_k(s')]

    Args:
        env: An environment with a toy-text model, `P`.
        policy: As for `state_values`.
        gamma: The discount.
        sweeps: Make exactly this many sweeps.
        tolerance: Otherwise, stop when no value changes by more than this share of the largest.

    Returns:
        A Dataset with `"value"`, by `iteration` (from 0) and `observation`, and `"greedy"`, which
        also has an `action` dimension and marks every action that is best for those values.

    Raises:
        ValueError: There is no model, a value is not finite, or the iterates are too many to keep.
    """
    model = read_model(env)
    return _swept(model, policy_table(policy, model), gamma, sweeps, tolerance)


def value_iteration(
    env: object, gamma: float = 1.0, *, sweeps: int | None = None, tolerance: float = _SETTLED
) -> xarray.Dataset:
    """Sweep from zero values to the `optimal_values`, and return every iterate.

    V_{k+1}(s) = max_a Σ p(s', r | s, a) [r + γ V_k(s')]

    The arguments and the result are as for `policy_evaluation`.

    Example:
        >>> import gymnasium
        >>> steps = value_iteration(gymnasium.make("FrozenLake-v1"))
        >>> steps.value.isel(observation=0, iteration=[0, 100, -1]).round(4).values
        array([0.    , 0.7442, 0.8235])
    """
    return _swept(read_model(env), None, gamma, sweeps, tolerance)


def policy_iteration(env: object, gamma: float = 1.0, *, policy: Policy = None) -> xarray.Dataset:
    """Evaluate a policy exactly and make it greedy, in turn, until it is optimal.

    A state's choice changes only for a strictly better one, and then the best actions share it.

    Args:
        env: An environment with a toy-text model, `P`.
        gamma: The discount.
        policy: The first policy, as for `state_values`.

    Returns:
        A Dataset that has, for each `iteration`, the `"policy"` as probabilities, its `"value"`,
        and the actions that are `"greedy"` for that value.
    """
    model, gamma = read_model(env), real("gamma", gamma, 0, 1)
    return _dataset(model, _improving(model, policy_table(policy, model), gamma), gamma, True)


def _improving(model: Model, policy: Floats, gamma: float) -> Iterator[tuple[Floats | Flags, ...]]:
    best_values, best_actions = solve(model, gamma)
    while True:
        values = Chain(model, policy, gamma).values()
        greedy = _greedy(model, model.backup(values, gamma))
        yield values, greedy, policy
        gains = ((policy > 0) & ~greedy).any(axis=1, keepdims=True)
        if gains.any():
            policy = np.where(gains, greedy / greedy.sum(axis=1, keepdims=True), policy)
        elif _is_near(values, best_values):
            return
        else:  # At γ = 1, never ending may be best, and no change of one action shows that.
            policy = model.always(best_actions)


def _swept(
    model: Model, policy: Floats | None, gamma: float, sweeps: int | None, tolerance: float
) -> xarray.Dataset:
    gamma, tolerance = real("gamma", gamma, 0, 1), real("tolerance", tolerance, 0)
    steps = iterates(model, policy, gamma)
    if sweeps is None:
        # Solving first refuses at once values that the sweeps would chase for ever.
        exact = solve(model, gamma)[0] if policy is None else Chain(model, policy, gamma).values()
        steps = _until_settled(steps, tolerance, exact)
    else:
        steps = islice(steps, whole("sweeps", sweeps, 0, _room(_record(model, False))) + 1)
    return _dataset(model, ((values, _greedy(model, q)) for values, q in steps), gamma, False)


def _until_settled(
    steps: Iterator[tuple[Floats, Floats]], tolerance: float, exact: Floats
) -> Iterator[tuple[Floats, Floats]]:
    before: Floats | float = np.inf
    for values, q in steps:
        yield values, q
        change, size = np.abs(values - before).max(), np.abs(values).max()
        if change <= _SETTLED * size and not _is_near(values, exact):
            raise NoValueError(
                "the sweeps settle away from the exact values, as they can when a reward may be "
                "taken at the last step and its cost never paid: use a lower gamma, or give sweeps="
            )
        if change <= tolerance * size:
            return
        before = values


def _is_near(values: Floats, exact: Floats) -> bool:
    return bool(np.abs(values - exact).max() <= 1e-6 * np.abs(exact).max() + 1e-12)


def _greedy(model: Model, q: Floats) -> Flags:
    """Mark the best actions, and those that only rounding keeps from being as good."""
    best = best_of(q)
    noise = 1e-10 * np.abs(best) + 1e-15 * np.abs(model.rewards).max()
    return np.asarray(q >= (best - noise)[:, None])


def _record(model: Model, with_policy: bool) -> np.dtype[np.void]:
    shape = model.legal.shape
    fields = [("value", float, shape[:1]), ("greedy", bool, shape), ("policy", float, shape)]
    return np.dtype(fields[: 2 + with_policy], align=True)


def _room(record: np.dtype[np.void]) -> int:
    return min(_MOST_ITERATIONS, _MOST_BYTES // record.itemsize)


def _dataset(
    model: Model, steps: Iterator[tuple[Floats | Flags, ...]], gamma: float, with_policy: bool
) -> xarray.Dataset:
    record = _record(model, with_policy)
    kept = np.fromiter(islice(steps, _room(record) + 1), record)
    if next(steps, None):
        raise ValueError(
            f"the values have not settled in {_room(record):,} iterations, the most that can be "
            "kept: ask for fewer, or solve at once with state_values or optimal_values"
        )
    dims = "iteration", "observation", "action"
    spans = (0, len(kept)), model.observations, model.actions
    return xarray.Dataset(
        {name: (dims[: kept[name].ndim], kept[name]) for name in record.names or ()},
        {dim: span[0] + np.arange(span[1]) for dim, span in zip(dims, spans, strict=True)},
        {"gamma": gamma},
    )
