"""The forms in which a fixed policy can be given."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from agents.core.arrays import Flags, Floats
from agents.core.checks import show, table_size
from agents.core.spaces import Span

type Policy = ArrayLike | Mapping[int, object] | Callable[[Any], object] | None

# A function that changes one answer in a hundred gets through so many calls once in 10^8 tries.
_CALLS = 2000
# While this time lasts, each observation gets that many calls of its own.
_SECONDS = 0.1


class Problem(Protocol):
    """What a policy is read against."""

    @property
    def observations(self) -> Span: ...  # noqa: D102
    @property
    def actions(self) -> Span: ...  # noqa: D102
    @property
    def exits(self) -> Flags: ...  # noqa: D102
    @property
    def legal(self) -> Flags: ...  # noqa: D102
    def encode(self, obs: int) -> object: ...  # noqa: D102


def policy_table(policy: Policy, problem: Problem) -> Floats:
    """Return the chance of each action in each state.

    Args:
        policy: None for uniform over the legal actions. Otherwise a sequence, a dict or a function
            that gives, for each observation, an action or the actions' probabilities. What it
            says of an exit does not matter, and may be left out.
        problem: The spaces, exits and legal actions.
    """
    observations, actions = problem.observations, problem.actions
    shape = table_size(observations.n, actions.n)
    uniform: Floats = problem.legal / problem.legal.sum(axis=1, keepdims=True)
    if policy is None:
        return uniform
    faults: dict[int, str] = {}  # by state
    if callable(policy):
        table = _ask(policy, problem, faults)
    elif isinstance(policy, Mapping):
        table = _read(
            lambda s: policy[_key(observations.member(s + observations.start))], problem, faults
        )
    else:
        table = _listed(policy, shape, problem, faults)
    sums = table.sum(axis=1, keepdims=True)
    good = (np.abs(sums[:, 0] - 1) <= 1e-5) & (table >= 0).all(axis=1)  # Loose enough for float32.
    for s in np.flatnonzero(~good).tolist():
        faults.setdefault(s, f"policy must hold probabilities that sum to 1, got {show(table[s])}")
    for s, a in np.argwhere((table > 0) & ~problem.legal).tolist():
        faults.setdefault(s, f"policy takes the illegal action {a + actions.start}")
    for s, fault in faults.items():
        if not problem.exits[s]:
            raise ValueError(
                f"{fault}, at observation {observations.member(s + observations.start)}"
            )
        table[s], sums[s] = uniform[s], 1
    return np.asarray(table / sums)


def _key(obs: object) -> Any:
    return tuple(obs.tolist()) if isinstance(obs, np.ndarray) else obs


def _listed(
    policy: Any, shape: tuple[int, ...], problem: Problem, faults: dict[int, str]
) -> Floats:
    try:
        table = np.array(policy, float)
    except TypeError, ValueError:
        if not isinstance(policy, list | tuple):
            forms = "a table, an action for each state, a dict or a function"
            raise ValueError(f"policy must be {forms}, got {show(policy)}") from None
        table = np.zeros(len(policy))  # Rows of several kinds.
    if len(axes := problem.observations.shape) > 1 and table.shape[: len(axes)] == axes:
        policy = table = table.reshape(-1, *table.shape[len(axes) :])
    if table.shape == shape or (shape[0] == 1 < shape[1] and table.shape == shape[1:]):
        return table.reshape(shape)
    if table.shape not in (shape[:1], (shape[0], 1)):
        rule = f"shape {shape}, for probabilities, or {shape[:1]}, for actions"
        raise ValueError(f"policy must have {rule}, got shape {table.shape}")
    return _read(list(policy).__getitem__, problem, faults)


def _read(answer: Callable[[int], object], problem: Problem, faults: dict[int, str]) -> Floats:
    table = np.zeros((problem.observations.n, problem.actions.n))
    for s, row in enumerate(table):
        try:
            given = answer(s)
        except LookupError as error:
            faults[s] = f"policy has no answer ({error!r})"
            continue
        try:
            _fill(row, given, problem.actions)
        except (TypeError, ValueError) as error:
            faults[s] = str(error)
    return table


def _fill(row: Floats, given: Any, actions: Span) -> None:
    """Write one answer: an action, a dict from actions to probabilities, or a list of those."""
    if not isinstance(given, Mapping):
        if hasattr(given, "detach"):  # A PyTorch tensor may carry a gradient.
            given = given.tolist()
        try:
            numbers = np.array(given, float).ravel()
        except TypeError, ValueError:
            numbers = np.empty(0)
        if numbers.size == actions.n and (actions.n > 1 or (np.ndim(given) and numbers[0] == 1)):
            row[:] = numbers
            return
        if numbers.size != 1:
            rule = f"an action, or {actions.n} probabilities"
            raise ValueError(f"policy must give {rule}, got {show(given)}")
        given = {int(numbers[0]) if numbers[0].is_integer() else given: 1}
    for action, chance in given.items():
        row[actions.check("the policy's action", action)] = chance


def _ask(policy: Callable[[object], object], problem: Problem, faults: dict[int, str]) -> Floats:
    """Read a function, and ask it again and again: one that samples has no table to be read."""
    first, began = problem.observations.start, time.perf_counter()
    answers: dict[int, object] = {}

    def answer(s: int) -> object:
        return policy(problem.encode(s + first))

    table = _read(lambda s: answers.setdefault(s, answer(s)), problem, faults)
    states = [s for s in answers if s not in faults]
    rounds = _CALLS if np.count_nonzero(table) <= len(table) else 1  # Samples look like actions.
    for done in range(rounds):
        for s in states:
            again = answer(s)
            if isinstance(again, int | np.integer) and np.isscalar(answers[s]):
                if again == answers[s]:
                    continue
            else:
                row = np.zeros(table.shape[1])
                _fill(row, again, problem.actions)
                if (row == table[s]).all() or np.allclose(row, table[s], 0, 1e-6):
                    continue
            faults[s] = (
                "policy must return probabilities, as agent.probabilities does, and not a sampled "
                f"action: it gave {show(answers[s])} and then {show(again)}"
            )
            if not problem.exits[s]:
                return table
            states = [other for other in states if other != s]
        if (done + 1) * len(states) >= _CALLS and time.perf_counter() - began > _SECONDS:
            break
    return table
