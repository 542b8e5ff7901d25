"""A user's model as a `Table`: from a toy-text `P`, or from arrays as pymdptoolbox has them."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gym_randomwalk.arrays import Floats
from gym_randomwalk.tables.table import Table, check_size, key, numbers

_OUTCOMES = "a list of (probability, next state, reward, terminated)"
# Cash in (action 0), or try to climb (action 1), which may end in a fall.
_LADDER = {
    0: {1: [(1.0, 1, 0.0, False)]},
    1: {0: [(1.0, 3, 1.0, True)], 1: [(0.8, 2, 0.0, False), (0.2, 3, 0.0, True)]},
    2: {0: [(1.0, 3, 2.0, True)]},
}


def read_table(
    *, P: object = None, R: object = None, start: object = None, noise: object = 0.0
) -> Table:
    """Return the table for the keywords of `TabularEnv`."""
    if R is not None:
        return Table(*_from_arrays(P, R), start, noise)
    return Table(*_from_toy_text(_LADDER if P is None else P), start, noise)


def _items(name: str, given: Any, keys: str) -> Iterable[tuple[int, Any]]:
    if isinstance(given, Mapping):
        return [(key(keys, k), entry) for k, entry in given.items()]
    if isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object):
        return enumerate(given)
    raise ValueError(
        f"{name} must be a dict or a list, where P[state][action] is {_OUTCOMES}, got "
        f"{reprlib.repr(given)}. An array of transitions needs its rewards, as R="
    )


def _from_toy_text(P: object) -> tuple[tuple[int, int], Floats]:
    lines, states, n_actions = [], [], 0
    for s, actions in _items("P", P, "a state in P"):
        states.append(s)
        for a, listed in _items(f"P[{s}]", actions, f"an action of state {s}"):
            n_actions = max(n_actions, a + 1)
            try:
                for chance, after, reward, terminated in () if listed is None else listed:
                    lines.append((s, a, *map(float, (chance, after, reward, terminated))))
            except TypeError, ValueError, OverflowError:
                raise ValueError(
                    f"state {s}, action {a}: P must hold {_OUTCOMES}, got {reprlib.repr(listed)}"
                ) from None
        check_size(s + 1, n_actions, len(lines))
    if not lines:
        raise ValueError(f"P must list at least one outcome, got {reprlib.repr(P)}")
    outcomes = np.array(lines)
    _, _, chances, afters, _, ends = outcomes.T
    # A state that only ever ends an episode needs no entry. Any other is more likely a slip.
    unlisted = ~np.isin(afters, states) & (chances > 0)
    for s, a, _, after, _, _ in outcomes[unlisted & (ends == 0)][:1]:
        raise ValueError(f"state {s:.0f}, action {a:.0f}: P has no entry for next state {after:g}")
    last = afters[unlisted & np.isfinite(afters)].max(initial=max(states))
    return (int(last) + 1, n_actions), outcomes


def _matrices(name: str, given: object) -> list[Any]:
    """Return one square matrix for each action. SciPy's sparse ones stay sparse."""
    if isinstance(given, Mapping):
        raise ValueError("R goes with arrays: a toy-text P lists its own rewards")
    each = given if np.iterable(given) else [given]
    found = [m.tocsr() if hasattr(m, "tocsr") else numbers(name, m) for m in each]
    shapes = {m.shape for m in found}
    if len(shapes) != 1 or found[0].ndim != 2 or not 0 < found[0].shape[0] == found[0].shape[1]:
        raise ValueError(
            f"{name} must have shape (actions, states, states), got {len(found)} of shape "
            f"{', '.join(map(str, sorted(shapes))) or '()'}"
        )
    return found


def _from_arrays(P: object, R: object) -> tuple[tuple[int, int], Floats]:
    moves = _matrices("P", P)
    n, n_actions = shape = moves[0].shape[0], len(moves)
    check_size(n, n_actions, sum(int((m != 0).sum()) for m in moves))
    rewards, parts = _rewards(R, shape), []
    for a, (chances, pays) in enumerate(zip(moves, rewards, strict=True)):
        s, after = chances.nonzero()
        if len(s):
            chance, reward = (np.asarray(m[s, after]).ravel() for m in (chances, pays))
            parts.append(np.c_[s, np.full(len(s), a), chance, after, reward, np.zeros(len(s))])
    if not parts:
        raise ValueError("P must hold at least one probability above 0")
    outcomes = np.vstack(parts)
    s, _, chance, after, reward, _ = outcomes.T
    if isinstance(rewards, np.ndarray) and rewards.strides[2] == 0:  # R names no next state.
        pays = ~np.isin(rewards[:, :, 0], (0, -np.inf, *np.unique(reward))).all(axis=0)
        for state in np.setdiff1d(np.flatnonzero(pays), s)[:1]:
            raise ValueError(
                f"state {state} has a reward in R and no action in P, so it would never be paid: "
                "make it 0, or pay it on the moves into that state, with an R of P's shape"
            )
    # Arrays have no flag for an end. They mark one by a state that is never left and pays nothing.
    acts = (after != s) | ~np.isin(reward, (0, -np.inf)) | ~(np.abs(chance - 1) <= 1e-5)
    return shape, outcomes[np.isin(s, s[acts])]


def _rewards(R: object, shape: tuple[int, int]) -> Any:
    """Return the reward of each transition, indexed as `P` is."""
    n, n_actions = shape
    full = n_actions, n, n
    R = R.toarray() if hasattr(R, "toarray") else R
    if np.iterable(R) and any(hasattr(m, "tocsr") for m in R):
        found: Any = _matrices("R", R)
        size = len(found), *found[0].shape
    else:
        found = numbers("R", R)
        size = found.shape
        if size in (shape, shape[:1]):
            return np.broadcast_to(found.T[..., None], full)
    if size != full:
        raise ValueError(f"R must have shape {shape}, {shape[:1]} or {full}, got {size}")
    return found
