"""Finding an environment's toy-text model, and reading it into sparse arrays."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from agents.core.arrays import Flags, Floats, Ints
from agents.core.checks import reals, show
from agents.core.layers import changes, is_wrapper, outdated, publishes, wrappers_of
from agents.core.spaces import Span, spans

_FORM = "P[state][action], a list of (probability, next state, reward, terminated)"
START_NAMES = ("initial_state_distrib", "isd")


class NoModelError(ValueError):
    """The environment publishes no model, or a wrapper hides it."""


class Model(NamedTuple):
    """A finite Markov decision process with S states and A actions. Row s·A + a is (s, a).

    At an exit every action is legal, ends the episode and pays nothing.
    """

    observations: Span
    actions: Span
    goes_on: sparse.csr_array  # (S·A, S): the chance of each next state, without terminating
    ends: Floats  # (S·A,): the chance of terminating
    rewards: Floats  # (S·A,): the expected reward
    legal: Flags  # (S, A)
    exits: Flags  # (S,)
    reached: Flags  # (S,): whether any actions lead there without terminating
    outcomes: Floats  # a line for each entry of P: row, chance, next state, reward, terminated
    published_start: Floats | None
    encoders: tuple[Any, ...] = ()  # the wrappers that only encode observations, innermost first

    @property
    def start(self) -> Floats:
        """The chance of each first state."""
        if self.published_start is None:
            raise NoModelError("the environment has no initial_state_distrib that its reset uses")
        return self.published_start

    def encode(self, obs: int) -> object:
        """Return an observation as a policy function expects it."""
        member = self.observations.member(obs)
        return reduce(lambda seen, wrapper: wrapper.observation(seen), self.encoders, member)

    def always(self, actions: Ints) -> Floats:
        """Return the policy that always takes these actions, one for each state."""
        return np.asarray(np.equal.outer(actions, np.arange(self.actions.n)), float)

    def mixer(self, policy: Floats) -> sparse.csr_array:
        """Return the sparse (S, S·A) matrix that averages over a policy's actions."""
        n = policy.size
        bounds = np.arange(0, n + 1, self.actions.n)
        return sparse.csr_array((policy.ravel(), np.arange(n), bounds), shape=(len(policy), n))

    def backup(self, values: Floats, gamma: float) -> Floats:
        """Return r(s, a) + γ Σ p(s' | s, a) V(s'), of shape (S, A). An illegal action has -inf."""
        q = np.reshape(self.rewards + gamma * (self.goes_on @ values), self.legal.shape)
        return np.where(self.legal, q, -np.inf)


def find_publisher(env: object) -> Any:
    """Return the layer of `env` that has `P`, if nothing around it may change the problem."""
    while not _has_model(env):
        if is_wrapper(env):
            check_harmless(env)
            env = env.env
        elif hasattr(env, "env_fns"):
            raise NoModelError(f"the lanes of {env} may differ: pass one of its environments")
        else:
            raise NoModelError(
                f"{env} publishes no model: exact answers need {_FORM}, which a problem that "
                "changes lacks"
            )
    if getattr(env, "fickle_passenger", False):
        raise NoModelError("Taxi's model P leaves out fickle_passenger, so it would mislead")
    if not is_wrapper(env) and outdated(env, "P", "step"):
        raise ValueError(
            f"{type(env).__name__} has a step of its own, which may change observations or rewards "
            "in ways that its inherited model would not show: have the subclass assign its own P"
        )
    if getattr(env, "ignores_edits", False):
        raise ValueError(
            f"the P of {type(env).__name__} has been changed, and its step does not follow P: give "
            'the new model to gymnasium.make("Tabular-v0", P=...)'
        )
    return env


def _has_model(env: object) -> bool:
    try:
        return publishes(env, "P")
    except ValueError as error:  # A model built on demand may be too large.
        raise NoModelError(f"{env} cannot give its model: {error}") from None


def check_harmless(wrapper: object) -> None:
    """Refuse a wrapper that may make the model wrong."""
    if changes(wrapper) and not vars(type(wrapper)).get("only_encodes"):
        raise NoModelError(
            f"the wrapper {type(wrapper).__name__} may change observations, actions or rewards, "
            "which the model would not show: pass env.unwrapped for the problem without it"
        )


def read_model(env: object) -> Model:
    """Return the checked model of an environment."""
    publisher, outside = find_publisher(env), list(wrappers_of(env))
    outside = outside[: outside.index(publisher)] if publisher in outside else outside
    return read_layer(publisher)._replace(encoders=tuple(filter(changes, outside[::-1])))


def read_layer(env: Any) -> Model:
    """Return the model that this very layer publishes."""
    return parse_model(env.P, published_start(env), *spans(env))


def published_start(env: Any) -> object:
    """Return the distribution of first states, unless a `reset` may have left it behind."""
    for layer in (*wrappers_of(env), env.unwrapped):
        for name in START_NAMES:
            if publishes(layer, name):
                stale = not is_wrapper(layer) and outdated(layer, name, "reset")
                return None if stale else getattr(layer, name)
    return None


def parse_model(table: Any, start: object, observations: Span, actions: Span) -> Model:
    """Return the model that a toy-text table and a start distribution describe."""
    n, n_actions = observations.n, actions.n
    counts, columns = list_outcomes(table, observations, actions)
    rows = np.repeat(np.arange(n * n_actions), counts)
    columns[:, 1] -= observations.start
    chance, after, reward, terminated = columns.T
    legal = counts > 0
    legal[rows[(reward == -np.inf) & (chance > 0)]] = False
    mass = np.bincount(rows, chance, len(counts))
    inside = (after >= 0) & (after < n) & (np.floor(after) == after)
    for fault, rule in (
        (~(np.abs(mass[rows] - 1) <= 1e-5) | (chance < 0), "have probabilities that sum to 1"),
        (~np.isfinite(reward) & (chance > 0), "have finite rewards"),
        (~inside & (terminated == 0) & (chance > 0), "lead to states in the observation space"),
    ):
        if (fault := fault & legal[rows]).any():
            s, a = divmod(int(rows[fault.argmax()]), n_actions)
            obs, action = s + observations.start, a + actions.start
            raise ValueError(
                f"the model P must {rule}, got {show(table[obs][action])} for state {obs}, "
                f"action {action}"
            )
    if start is not None:
        start = _start(start, observations)
    real = legal[rows] & (chance > 0)
    moves = real & (terminated == 0)
    stuck: Flags = ~np.any(legal.reshape(n, n_actions), axis=1)
    for obs in np.intersect1d(np.flatnonzero(stuck), after[moves]).astype(int) + observations.start:
        if _entry(table, obs) is None:
            raise ValueError(f"the model P leads to state {obs}, but has no entry for it")
    exits, reached = _exits(rows // n_actions, after, moves, real & ~moves & inside, stuck, start)
    # A state that is never reached, and where nothing would happen, is an exit too: a wall, say.
    acts = real & (moves | (after != rows // n_actions) | (reward != 0))
    exits |= ~reached & (np.bincount(rows // n_actions, acts, n) == 0)
    at_exit = np.repeat(exits, n_actions)
    kept = real & ~at_exit[rows]
    columns[kept, 0] /= mass[rows[kept]]
    outcomes = np.column_stack([rows, columns])[kept]
    return Model(
        observations,
        actions,
        *_sums(outcomes, at_exit, n),
        (legal | at_exit).reshape(n, n_actions),
        exits,
        reached,
        outcomes,
        start,
    )


def _entry(table: Any, key: int) -> Any:
    if isinstance(table, Mapping):
        return table.get(key)  # Indexing would add to a `defaultdict`.
    return table[key] if key < len(table) else None


def list_outcomes(table: object, observations: Span, actions: Span) -> tuple[Ints, Floats]:
    """Return how many outcomes each row lists, and all of them."""
    counts, listed = [], []
    with suppress(TypeError, ValueError):
        for obs in range(observations.start, observations.start + observations.n):
            row = _entry(table, obs)
            for action in range(actions.start, actions.start + actions.n):
                entries = None if row is None else _entry(row, action)
                counts.append(0 if entries is None else len(entries))
                listed += [] if entries is None else list(entries)
        if set(map(len, listed)) == {4}:
            numbers = np.fromiter(chain.from_iterable(listed), float, 4 * len(listed))
            return np.array(counts), numbers.reshape(-1, 4)
    raise ValueError(f"the model P must be {_FORM}, got {show(table)}")


def _start(given: object, observations: Span) -> Floats:
    if isinstance(given, Mapping):
        given = [given.get(observations.start + s, 0) for s in range(observations.n)]
    start = reals("initial_state_distrib", given, 0)
    if start.shape != (observations.n,) or abs(start.sum() - 1) > 1e-5:
        raise ValueError("initial_state_distrib must hold a probability for each observation")
    return start


def _exits(
    source: Ints, after: Floats, moves: Flags, ends: Flags, stuck: Flags, start: Floats | None
) -> tuple[Flags, Flags]:
    """Return the states that are entered only by terminating, and the states that are acted in."""
    n = len(stuck)
    if start is None:  # Then any state may be a first one, unless nothing can happen there.
        leaves = np.bincount(source, moves | (ends & (after != source)), n) > 0
        reached = leaves | ~np.isin(np.arange(n), after[ends & (after != source)])
    else:
        edges = source[moves].astype(np.int32), after[moves].astype(np.int32)
        graph = sparse.csr_array((np.ones(len(edges[0])), edges), (n, n))
        firsts = np.flatnonzero(start)
        reached = np.isfinite(csgraph.dijkstra(graph, indices=firsts, min_only=True))
    entered = np.zeros(n, bool)
    entered[after[ends & reached[source]].astype(int)] = True
    return stuck | (entered & ~reached), reached & ~stuck


def _sums(outcomes: Floats, at_exit: Flags, n: int) -> tuple[sparse.csr_array, Floats, Floats]:
    """Return a model's `goes_on`, `ends` and `rewards`."""
    row, chance, after, reward, terminated = outcomes.T
    rows, size, on = row.astype(int), len(at_exit), terminated == 0
    rewards = np.asarray(np.bincount(rows, chance * reward, size), float)
    # Rewards that cancel must come to exactly 0, or an endless episode would seem to pay.
    rewards[np.abs(rewards) < 1e-14 * np.bincount(rows, np.abs(chance * reward), size)] = 0
    goes_on = sparse.csr_array((chance[on], (rows[on], after[on].astype(int))), (size, n))
    return goes_on, np.bincount(rows, chance * ~on, size) + 1.0 * at_exit, rewards
