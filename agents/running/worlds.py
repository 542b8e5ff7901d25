"""How the loop steps an environment: by its own dynamics, from its table, or through Gymnasium."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import wrappers
from numpy.random import Generator

from agents.core.arrays import Floats
from agents.core.layers import definers, outdated, time_limit, wrappers_of
from agents.core.settings import read_only
from agents.core.spaces import Product, SingleEnv, spans
from agents.engine.layout import is_plain
from agents.exact.model import list_outcomes, published_start, read_layer
from agents.running.regret import meddler

_BYPASSED = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_TOY_TEXT = ("FrozenLakeEnv", "CliffWalkingEnv", "TaxiEnv")

NEVER = 2**62  # a time limit
Step = tuple[int, float, bool, bool]


class ThroughGymnasium:
    """Any environment, by its `reset` and `step`."""

    def __init__(self, env: SingleEnv) -> None:
        self._env, self._suspect = env, meddler(env)
        observations = spans(env)[0]
        self._product = observations if isinstance(observations, Product) else None
        self.regret, self.optimal = 0.0, False
        self.has_regret = self.has_optimal = False
        self.meddler: str | None = None

    def reset(self, rng: object) -> int:
        """Return the first observation."""
        return self.numbered(self._env.reset()[0])

    def numbered(self, obs: Any) -> int:
        """Return an observation as one whole number."""
        return obs if self._product is None else self._product.check("an observation", obs)

    def step(self, action: int, rng: object) -> Step:
        """Take a step. One whose `info` lacks a measure counts 0, as it does in a lane."""
        obs, reward, terminated, truncated, info = self._env.step(action)
        self.has_regret |= "regret" in info
        self.has_optimal |= "optimal" in info
        if self.has_regret or self.has_optimal:
            self.regret, self.optimal = info.get("regret", 0.0), info.get("optimal", False)
            if self._suspect and reward != getattr(self._env.unwrapped, "last_reward", None):
                self.meddler = self._suspect
        obs = self.numbered(obs) if self._product else obs
        return obs, reward, terminated, truncated  # type: ignore[return-value]


class ToyText(ThroughGymnasium):
    """One of Gymnasium's tables, stepped without the NumPy calls that are most of its `step`.

    Unlike a `FromTable`, it keeps the environment up to date, for an agent that may look at it.
    """

    def __init__(self, env: SingleEnv) -> None:
        super().__init__(env)
        self._inner: Any = env.unwrapped
        self._timers = [vars(w) for w in wrappers_of(env) if type(w) is wrappers.TimeLimit]

    def step(self, action: int, rng: object) -> Step:
        """Take a step."""
        env, edge, truncated = self._inner, 0.0, False
        outcomes, u = env.P[env.s][action], env.np_random.random()
        for outcome in outcomes:
            if (edge := edge + outcome[0]) > u:
                break
        else:
            outcome = outcomes[0]  # as in Gymnasium, where the chances sum to less than 1
        _, env.s, reward, terminated = outcome
        env.lastaction = action
        for timer in self._timers:
            timer["_elapsed_steps"] += 1
            truncated |= timer["_elapsed_steps"] >= timer["_max_episode_steps"]
        return int(env.s), reward, terminated, truncated


class FromTable:
    """Dynamics that sample a toy-text model, with the draws that Gymnasium's own make."""

    def __init__(self, env: Any) -> None:
        observations, actions = spans(env)
        counts, outcomes = list_outcomes(env.P, observations, actions)
        bounds = np.append(0, counts.cumsum())
        edges = outcomes[:, 0].copy()
        for i in range(1, counts.max()):
            later = bounds[:-1][counts > i] + i
            edges[later] += edges[later - 1]
        start = read_layer(env).start
        self.bounds, self.edges = read_only(bounds), read_only(edges)
        self.after, self.rewards = read_only(outcomes[:, 1].astype(int)), read_only(outcomes[:, 2])
        self.ends, self.start_edges = read_only(outcomes[:, 3] != 0), read_only(start.cumsum())
        self.first_obs, self.first_action, self.n_actions = observations.start, *actions
        self.s, self.lastaction = observations.start, -1

    def reset(self, rng: Generator) -> int:
        """Return the first observation."""
        self.s = self.first_obs + _sample(self.start_edges, 0, len(self.start_edges), rng.random())
        return self.s

    def step(self, action: int, rng: Generator) -> Step:
        """Take a step."""
        row = (self.s - self.first_obs) * self.n_actions + action - self.first_action
        if self.bounds[row] == self.bounds[row + 1]:
            raise ValueError("the agent took an action for which the model P lists no outcome")
        i = _sample(self.edges, self.bounds[row], self.bounds[row + 1], rng.random())
        self.s, self.lastaction = int(self.after[i]), action
        return self.s, float(self.rewards[i]), bool(self.ends[i]), False


def _sample(edges: Floats, low: int, high: int, u: float) -> int:
    """Return the first place before `high` whose edge is above `u`, or `low` as Gymnasium does."""
    place, count = low, high - low
    while count > 1:
        half = count // 2
        place += half if edges[place + half - 1] <= u else 0
        count -= half
    return int(place if edges[place] > u else low)


class Shortcut(NamedTuple):
    """Dynamics that stand for a whole environment, with the time limit of its wrappers."""

    dynamics: Any
    limit: int

    def catch_up(self, env: SingleEnv, elapsed: int) -> None:
        """Leave the environment as stepping it would have. Its own dynamics are its state."""
        for wrapper in wrappers_of(env):
            if type(wrapper) is wrappers.TimeLimit:
                vars(wrapper)["_elapsed_steps"] = elapsed
        if isinstance(self.dynamics, FromTable):
            for name in vars(env.unwrapped).keys() & {"s", "lastaction"}:
                setattr(env.unwrapped, name, getattr(self.dynamics, name))


def in_python(env: SingleEnv) -> ThroughGymnasium:
    """Return the world for a run that takes no shortcut."""
    # A `step` that was patched into Gymnasium's class is the user's, and has to be called.
    home = getattr(type(env.unwrapped).step, "__globals__", {}).get("__name__", "")
    is_toy = home.startswith("gymnasium.") and _is_bare(env) and _is_toy_text(env.unwrapped)
    return ToyText(env) if is_toy else ThroughGymnasium(env)


def shortcut(env: Any) -> Shortcut | None:
    """Return dynamics that do all that this environment's `step` and `reset` do, if it has any."""
    inner = env.unwrapped
    if not _is_bare(env):
        return None
    limit = int(min(time_limit(env), NEVER))
    if inner.metadata.get("step_is_dynamics"):
        is_current = _declares(inner, "dynamics") and _declares(inner, "metadata")
        return Shortcut(inner.dynamics, limit) if is_current and is_plain(inner.dynamics) else None
    try:
        return Shortcut(FromTable(inner), limit) if _samples_table(inner) else None
    except ValueError:  # Trouble with a model never stops a learner.
        return None


def _is_bare(env: SingleEnv) -> bool:
    """Return whether nothing but the innermost class's own `step` has to see a step."""
    inner = env.unwrapped
    patched = any(vars(layer).keys() & {"step", "reset"} for layer in (*wrappers_of(env), inner))
    if patched or inner.render_mode == "human" or isinstance(spans(env)[0], Product):
        return False
    return all(type(wrapper) in _BYPASSED for wrapper in wrappers_of(env))


def _declares(env: SingleEnv, attribute: str) -> bool:
    return not any(outdated(env, attribute, method) for method in ("step", "reset"))


def _samples_table(env: SingleEnv) -> bool:
    if env.metadata.get("step_samples_P"):
        return _has_whole_model(env) and _declares(env, "metadata")
    return _is_toy_text(env)


def _is_toy_text(env: SingleEnv) -> bool:
    owners = [definers(type(env), method)[0] for method in ("step", "reset")]
    if not all(x.__name__ in _TOY_TEXT and x.__module__.startswith("gymnasium.") for x in owners):
        return False
    return _has_whole_model(env) and published_start(env) is not None


def _has_whole_model(env: SingleEnv) -> bool:
    return hasattr(env, "P") and not getattr(env, "fickle_passenger", False)
