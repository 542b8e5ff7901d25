"""The RMS error of learned state values against the exact ones."""

import math
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from agents.core.checks import reals
from agents.core.compile import kernel, rule
from agents.core.learner import Floats, Ints
from agents.exact.chain import NoValueError, reachable
from agents.exact.evaluation import chain_of
from agents.exact.model import Model, NoModelError, check_harmless, find_publisher, read_model
from agents.prediction.estimates import value


class Truth(NamedTuple):
    """Exact values, and weights that sum to 1: a row for each lane, or one row for all."""

    values: Floats
    weights: Floats

    def errors(self, estimates: Floats, lanes: Ints) -> Floats:
        """Return the error of each row of `estimates`, which belong to these lanes."""
        out = np.empty((len(lanes), 1))
        _errors(np.ascontiguousarray(estimates)[..., None], lanes, self.values, self.weights, out)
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


class Scorer:
    """Finds the truth for agents, solving each different problem once."""

    def __init__(self, error_weights: Any) -> None:
        self._weights = None if error_weights is None else reals("error_weights", error_weights, 0)
        self._table: Any = None  # the latest P, which `_model` and `_solved` belong to
        self._model: Any = None
        self._solved: dict[Any, tuple[Floats, Floats]] = {}

    @property
    def has_model(self) -> bool:
        """Whether a model has been found, even one with no finite values."""
        return self._model is not None

    def truth(self, env: Any, agent: Any) -> Truth | None:
        """Return what the agent's `values` should be, or None if it has none or that is unknown."""
        if not hasattr(agent, "values"):
            return None
        gamma, policy = getattr(agent, "gamma", 1.0), getattr(agent, "policy", None)
        try:
            problems = list(_problems(env))
            pairs = np.broadcast(np.arange(len(problems)), gamma)
            rows = [self._solve(problems[lane], policy, float(g)) for lane, g in pairs]
        except (NoModelError, NoValueError) as error:
            if self._weights is not None:
                raise
            if isinstance(error, NoValueError):
                warnings.warn(f"rms_error is left out: {error}", stacklevel=3)
            return None
        return Truth(np.array([row[0] for row in rows]), np.array([row[1] for row in rows]))

    def _solve(self, env: Any, policy: Any, gamma: float) -> tuple[Floats, Floats]:
        publisher = find_publisher(env)
        table = publisher.P, np.ravel(getattr(publisher, "initial_state_distrib", [])).tolist()
        if self._table is None or table != self._table:
            self._table, self._model, self._solved = table, read_model(env), {}
        key = gamma, policy.tobytes() if isinstance(policy, np.ndarray) else repr(policy)
        if key not in self._solved or callable(policy):
            values = chain_of(self._model, policy, gamma).values()
            self._solved[key] = values, self._weights_for(self._model)
        return self._solved[key]

    def _weights_for(self, model: Model) -> Floats:
        n, weights = model.observations.n, self._weights
        if weights is None:
            any_action = model.mixer(np.ones((n, model.actions.n))) @ model.goes_on
            weights = reachable(any_action, model.start).astype(float)
        elif weights.shape != (n,) or not weights.any():
            rule = f"hold a weight for each of the {n} observations, not all 0"
            raise ValueError(f"error_weights must {rule}, got shape {weights.shape}")
        return np.asarray(weights / weights.sum())


def _problems(env: Any) -> Iterator[Any]:
    """Yield the environment or, for Gymnasium's own vector classes, each of its lanes."""
    inner = env.unwrapped
    if not isinstance(env, VectorEnv) or not hasattr(inner, "env_fns"):
        yield env
        return
    while isinstance(env, VectorWrapper):
        check_harmless(env)
        env = env.env
    if hasattr(inner, "envs"):
        yield from inner.envs
        return
    # The lanes live in other processes. A local copy shows the wrappers, and they give the model.
    with closing(inner.env_fns[0]()) as copy:
        has_start = hasattr(find_publisher(copy), "initial_state_distrib")
    starts = inner.get_attr("initial_state_distrib") if has_start else [None] * inner.num_envs
    spaces = inner.single_observation_space, inner.single_action_space
    for table, start in zip(inner.get_attr("P"), starts, strict=True):
        yield _Remote(table, start, *spaces)


class _Remote(NamedTuple):
    P: Any
    initial_state_distrib: Any
    observation_space: Any
    action_space: Any
