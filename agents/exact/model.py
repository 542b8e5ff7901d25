"""Finding an environment's toy-text model, and reading it into sparse arrays."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.vector import VectorWrapper
from scipy import sparse

from agents.core.checks import reals
from agents.core.learner import Floats
from agents.core.spaces import Span, spans

# Gymnasium's wrappers that leave observations, actions and rewards as they are.
_HARMLESS = {
    "DictInfoToList",
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
}


class NoModelError(ValueError):
    """The environment publishes no model, or none that can be trusted."""


class Model(NamedTuple):
    """A finite Markov decision process with S states and A actions. Row s·A + a is (s, a)."""

    observations: Span
    actions: Span
    goes_on: Any  # sparse (S·A, S): the chance of each next state, without terminating
    ends: Floats  # (S·A,): the chance of terminating
    rewards: Floats  # (S·A,): the expected reward
    outcomes: Floats  # a line for each entry of P: row, chance, next state, reward, terminated
    published_start: Any

    @property
    def start(self) -> Floats:
        """The chance of each first state."""
        if self.published_start is None:
            raise NoModelError("the environment's model has no initial_state_distrib")
        start = reals("initial_state_distrib", self.published_start, 0)
        if start.shape != (self.observations.n,) or abs(start.sum() - 1) > 1e-5:
            raise ValueError("initial_state_distrib must hold a probability for each observation")
        return start

    def mixer(self, policy: Floats) -> Any:
        """Return the sparse (S, S·A) matrix that averages over a policy's actions."""
        n = policy.size
        bounds = np.arange(0, n + 1, self.actions.n)
        return sparse.csr_array((policy.ravel(), np.arange(n), bounds), shape=(len(policy), n))

    def backup(self, values: Floats, gamma: float) -> Floats:
        """Return r(s, a) + γ Σ p(s' | s, a) V(s'), of shape (S, A)."""
        return np.reshape(self.rewards + gamma * (self.goes_on @ values), (len(values), -1))


def find_publisher(env: Any) -> Any:
    """Return the layer of `env` that has `P`, if no wrapper around it may change the problem."""
    while not _has_model(env):
        if isinstance(env, gymnasium.Wrapper | VectorWrapper):
            check_harmless(env)
            env = env.env
        elif hasattr(env, "env_fns"):
            raise NoModelError(f"the lanes of {env} may differ: pass one of its environments")
        else:
            raise NoModelError(
                f"{env} publishes no model: exact answers need P[state][action], a list of "
                "(probability, next state, reward, terminated), which a problem that changes lacks"
            )
    if getattr(env, "fickle_passenger", False):
        raise NoModelError("Taxi's model P leaves out fickle_passenger, so it would mislead")
    return env


def _has_model(env: Any) -> bool:
    try:
        return hasattr(env, "P")
    except ValueError as error:  # A model built on demand may be too large.
        raise NoModelError(f"{env} cannot give its model: {error}") from None


def check_harmless(wrapper: Any) -> None:
    """Refuse a wrapper that may make the model wrong."""
    for method in "step", "reset":
        owner = next(cls for cls in type(wrapper).__mro__ if method in vars(cls))
        listed = owner.__name__ in _HARMLESS and owner.__module__.startswith(wrappers.__name__)
        if not listed and owner not in (gymnasium.Wrapper, VectorWrapper):
            raise NoModelError(
                f"the wrapper {type(wrapper).__name__} may change observations, actions or "
                "rewards, which the model would not show: pass env.unwrapped for the problem "
                "without it"
            )


def read_model(env: Any) -> Model:
    """Return the checked model of an environment."""
    publisher = find_publisher(env)
    observations, actions = spans(env)
    table, counts, listed = publisher.P, [], []
    try:
        for obs in range(observations.start, observations.start + observations.n):
            for action in range(actions.start, actions.start + actions.n):
                entries = table[obs][action]
                counts.append(len(entries))
                listed += entries
    except (KeyError, IndexError):
        raise ValueError(f"the model P has no entry for state {obs}, action {action}") from None
    columns = reals("the model P", listed)
    if columns.shape[1:] != (4,):
        raise ValueError("the model P must list (probability, next state, reward, terminated)")
    n = len(counts)
    rows = np.repeat(np.arange(n), counts)
    columns[:, 1] -= observations.start
    chance, after, reward, terminated = columns.T
    mass = np.bincount(rows, chance, n)
    if np.abs(mass - 1).max() > 1e-5 or chance.min() < 0:
        raise ValueError("the model P must have probabilities that sum to 1 for each action")
    chance /= mass[rows]
    on = (terminated == 0) & (chance > 0)
    if ((after[on] < 0) | (after[on] >= observations.n) | (after[on] % 1 != 0)).any():
        raise ValueError("the model P leads to a state that is not in the observation space")
    rewards = np.bincount(rows, chance * reward, n)
    # Rewards that cancel must come to exactly 0, or an endless episode would seem to pay.
    rewards[np.abs(rewards) < 1e-14 * np.bincount(rows, np.abs(chance * reward), n)] = 0
    return Model(
        observations,
        actions,
        sparse.csr_array((chance[on], (rows[on], after[on].astype(int))), (n, observations.n)),
        np.asarray(np.bincount(rows, chance * ~on, n), float),
        np.asarray(rewards, float),
        np.column_stack([rows, columns]),
        getattr(publisher, "initial_state_distrib", None),
    )
