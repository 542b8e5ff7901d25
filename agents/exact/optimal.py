"""Optimal values and policies, by policy iteration.

It starts from a policy that heads for the end, and changes an action only for a strictly better
one. So a tie at γ = 1 never turns into dithering.
"""

import time
from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from agents.core.arrays import Flags, Floats, Ints
from agents.core.checks import real
from agents.engine.gate import COMPILE_AFTER, gate_for
from agents.engine.layout import Packed
from agents.exact.chain import Chain, NoValueError
from agents.exact.evaluation import chain_of
from agents.exact.horizon import within
from agents.exact.model import Model, read_model

_PATIENCE = 3  # turns of policy iteration for each action, before a short cut is worth its solves


def optimal_values(env: object, gamma: float = 1.0, *, horizon: int | None = None) -> Floats:
    """Return the greatest expected return from each observation.

    Args:
        env: An environment with a toy-text model, `P`.
        gamma: The discount.
        horizon: Count only this many steps, in which the best action may depend on how many are
            left. The environment's own time limit is ignored.

    Raises:
        ValueError: There is no model, or a value is not finite.

    Example:
        >>> import gymnasium
        >>> print(f"{optimal_values(gymnasium.make('FrozenLake-v1'))[0]:.4f}")
        0.8235
    """
    if horizon is not None:
        return within(read_model(env), None, gamma, horizon)[0]
    return solve(read_model(env), real("gamma", gamma, 0, 1))[0]


def optimal_policy(env: object, gamma: float = 1.0) -> Ints:
    """Return an action for each observation that, followed throughout, earns `optimal_values`."""
    model = read_model(env)
    return solve(model, real("gamma", gamma, 0, 1))[1] + model.actions.start


def solve(model: Model, gamma: float) -> tuple[Floats, Ints]:
    """Return the optimal values, and an action for each state that earns them."""
    policy, can_end = _head_for(model, model.ends > 0, gamma)
    if gamma == 1 and not can_end.all():
        # Where no end is in reach, the next best is a place to stay forever at no cost.
        resting = _lasting(model, model.rewards == 0) & ~np.repeat(can_end, model.actions.n)
        policy, _ = _head_for(model, (model.ends > 0) | resting, gamma)
    values = _iterate(model, policy, gamma)
    if gamma == 1 and values.min() < 0:
        # Never ending is worth 0, which no change of a single action may reveal.
        resting = _lasting(model, model.rewards == 0).reshape(len(policy), -1)
        better = resting.any(axis=1) & (values < 0)
        if better.any():
            policy[better] = resting[better].argmax(axis=1)
            values = _iterate(model, policy, gamma)
        _refuse_even_cycles(model, values)
    return values, policy


def _refuse_even_cycles(model: Model, values: Floats) -> None:
    """Refuse where going round for ever, on rewards that average 0, may beat `values`.

    Such a cycle is made of actions that tie with the best. As γ nears 1 it is worth V less its own
    mean of V, which is a gain only if V is negative somewhere on it.
    """
    n, n_actions = model.legal.shape
    gaps = (values[:, None] - model.backup(values, 1)).ravel()
    tied = (gaps <= 1e-9 * np.abs(model.rewards).max()) & (model.ends == 0)
    if not (tied & (model.rewards > 0)).any():
        return
    rows = _lasting(model, tied).reshape(n, n_actions)
    moves = model.mixer(rows.astype(float)) @ model.goes_on
    moves.eliminate_zeros()
    part = csgraph.connected_components(moves, connection="strong")[1]
    pays = (rows & (model.rewards.reshape(n, n_actions) > 0)).any(axis=1)
    if (doubtful := np.isin(part, part[pays]) & (values < 0)).any():
        raise NoValueError(
            f"with gamma=1 the best value of state {doubtful.argmax() + model.observations.start} "
            "is not defined: it lies on a cycle whose rewards average 0. Use a gamma below 1"
        )


def _iterate(model: Model, policy: Ints, gamma: float) -> Floats:
    """Improve `policy` in place until it is optimal, and return its values."""
    improver, turns = _Improver(model, gamma, policy), 0
    while True:
        chain = _chain(model, policy, gamma)
        values = chain.values()
        # A gain counts if it exceeds the rounding error, which scales with the rewards summed.
        noise = 1e-15 * (100 + chain.longest) * chain.sum_over_episode(chain.reward_sizes)
        if not improver.improve(values.copy(), noise + 1e-300):
            return values
        turns += 1
        if turns == _PATIENCE * model.actions.n:
            _try_constant_actions(model, policy, gamma, noise)


def _chain(model: Model, policy: Ints, gamma: float) -> Chain:
    return Chain(model, model.always(policy), gamma)


def _try_constant_actions(model: Model, policy: Ints, gamma: float, noise: Floats) -> None:
    """Switch to an action wherever always taking it would be better, which never makes one worse.

    On a long, slippery chain, the point at which the best direction changes would otherwise creep
    along by a few states a turn.
    """
    best = _chain(model, policy, gamma).values()
    for action in range(model.actions.n):
        with suppress(NoValueError):
            constant = np.where(model.legal[:, action], action, policy)
            values = _chain(model, constant, gamma).values()
            np.copyto(policy, constant, where=values > best + noise)
            best = np.maximum(best, values)


class _Improver:
    """Takes better actions for a policy, in place. A large model makes this worth compiling."""

    def __init__(self, model: Model, gamma: float, policy: Ints) -> None:
        moves = model.goes_on
        self.bounds, self.after = moves.indptr.astype(np.int64), moves.indices.astype(np.int64)
        self.chances, self.gamma, self.policy = moves.data, gamma, policy
        self.rewards = np.where(model.legal, model.rewards.reshape(model.legal.shape), -np.inf)

    def improve(self, values: Floats, noise: Floats) -> bool:
        """Return whether any action gains more than `noise`."""
        gate, began = gate_for(_Improver.sweep), time.perf_counter()
        if gate.is_open(COMPILE_AFTER, due=len(self.chances) / 4):
            packed = Packed(self)
            if call := gate.kernel(_Improver.sweep, packed.layout, (values, noise)).call:
                return bool(call(packed.address, values, noise))
        changed = self.sweep(values, noise)
        gate.count(0, time.perf_counter() - began)
        return changed

    def sweep(self, values: Floats, noise: Floats) -> bool:
        """Go up and down the states. Values rise in place, so a gain can cross a long chain."""
        (n, n_actions), policy, changed = self.rewards.shape, self.policy, False
        for turn in range(2 * n):
            s = min(turn, 2 * n - 1 - turn)
            best, best_q, own_q = 0, -np.inf, 0.0
            for a in range(n_actions):
                row, q = s * n_actions + a, self.rewards[s, a]
                for j in range(self.bounds[row], self.bounds[row + 1]):
                    q += self.gamma * self.chances[j] * values[self.after[j]]
                if q > best_q:
                    best, best_q = a, q
                if a == policy[s]:
                    own_q = q
            if best_q > own_q + noise[s]:
                policy[s], own_q, changed = best, best_q, True
            if own_q > values[s] + noise[s]:
                values[s] = own_q
        return changed


def _head_for(model: Model, goals: Flags, gamma: float) -> tuple[Ints, Flags]:
    """Return a policy that makes for the (state, action) rows `goals`, and where it can.

    It follows shortest paths, on which an action is cheap if it is greedy for the uniform policy.
    That is often optimal already.
    """
    n, n_actions = model.observations.n, model.actions.n
    costs = np.ones((n, n_actions))
    with suppress(NoValueError):
        q = model.backup(chain_of(model, None, gamma).values(), gamma)
        costs[q < q.max(axis=1, keepdims=True)] = n
    # Nodes are the states and then the rows. Edges run backwards, and likely moves are cheaper.
    rows, moves = np.arange(n * n_actions), model.goes_on.tocoo()
    edges = np.r_[n + rows, moves.col], np.r_[rows // n_actions, n + moves.row]
    lengths = np.r_[costs.ravel(), 1e-3 - np.log(np.minimum(moves.data, 1))]
    graph = sparse.csr_array((lengths, [e.astype(np.int32) for e in edges]), (n + len(rows),) * 2)
    sources = n + np.flatnonzero(goals)
    distance = csgraph.dijkstra(graph, indices=sources, min_only=True)
    lengths = np.minimum(distance[n:].reshape(costs.shape) + costs, 1e300)
    policy = np.where(model.legal, lengths, np.inf).argmin(axis=1)
    return policy.astype(np.int64), np.isfinite(distance[:n])


def _lasting(model: Model, rows: Flags) -> Flags:
    """Return those of these (state, action) rows after which no other row is ever needed."""
    n_actions, leads_to = model.actions.n, model.goes_on.tocsc()
    kept = rows & model.legal.ravel()
    left = kept.reshape(-1, n_actions).sum(axis=1)
    ruled_out = np.flatnonzero(left == 0).tolist()
    for state in ruled_out:  # The list grows as it is read.
        for row in leads_to.indices[leads_to.indptr[state] : leads_to.indptr[state + 1]].tolist():
            if kept[row]:
                kept[row] = False
                left[row // n_actions] -= 1
                if left[row // n_actions] == 0:
                    ruled_out.append(row // n_actions)
    return np.asarray(kept)
