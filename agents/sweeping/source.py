"""Where a sweep's environments come from."""

import copy
import pickle
from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import SyncVectorEnv

from agents.core.checks import show
from agents.core.global_state import own_generators
from agents.core.spaces import Lanes, SingleEnv
from agents.engine.layout import is_plain
from agents.engine.sources import is_ours
from agents.running.budget import Budget, reset_effect
from agents.running.driver import rules_for, takes_shortcut
from agents.running.worlds import FromTable, Shortcut, shortcut
from agents.sweeping.streams import NOISE, PROBLEM, Streams


class EnvSource:
    """Makes single and vector environments from an id, a spec or a function.

    It holds the spec and not the id, because a worker has not imported what registered the id.

    Attributes:
        probe: One of the environments, for checks before the work.
        dynamics: Those that stand for every one of them, or None.
        redraws: Whether each run draws a problem of its own.
    """

    def __init__(self, env: Any, kwargs: dict[str, Any], budget: Budget) -> None:
        if not (callable(env) or isinstance(env, str | EnvSpec)):
            raise ValueError(f"env must be an id, or a function that makes one, got {show(env)}")
        self._kwargs, self._spec = dict(kwargs), None
        if kwargs.get("max_episode_steps", 0) is None:  # To `make` alone, None means the default.
            del self._kwargs["max_episode_steps"]
        self._make = env if callable(env) else partial(gymnasium.make, env)
        self.probe = self.single()
        if not callable(env):
            made = self.probe.unwrapped.spec
            spec = gymnasium.spec(made.id) if made and isinstance(env, str) else env
            self._spec, self._make = spec, partial(gymnasium.make, spec)  # "module:id" is resolved.
            if reset_effect(self.probe) and budget.unit == "step":
                self._kwargs.setdefault("max_episode_steps", budget.size)
                self.probe.close()
                self.probe = self.single()
        spec = self._spec
        self.is_native = bool(spec and spec.vector_entry_point and not spec.additional_wrappers)
        # One arbitrary problem would make the error bars say nothing of any other.
        self.redraws = bool(self._spec and self.probe.metadata.get("arbitrary_problem"))
        cut = shortcut(self.probe) if self._spec else None
        if not (cut and is_ours(type(self.probe.unwrapped))):
            with own_generators(1), closing(self.single()) as other:
                if other.unwrapped is self.probe.unwrapped:
                    raise ValueError("the env function must make a new environment each time")
                if cut and (_has_generator(cut.dynamics) or not _are_alike(cut, shortcut(other))):
                    cut = None  # Copies of one could not stand for new ones.
        self._cut, self.dynamics, self.rules = cut, cut and cut.dynamics, rules_for(self.probe, cut)
        self.has_one_model = cut is not None and not self.redraws

    def __getstate__(self) -> dict[str, object]:
        # A function may make an id. The class brings a worker to import what registers it.
        inner = self.probe.unwrapped
        spec = gymnasium.registry.get(inner.spec.id) if inner.spec else None
        return vars(self) | {"probe": (type(inner), spec)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if spec := state["probe"][1]:
            gymnasium.registry.setdefault(spec.id, spec)
        with own_generators(0):
            self.probe = self.single()
        self.probe.close()

    def single(self) -> SingleEnv:
        """Return a new single environment."""
        env = self._make(**self._kwargs)
        if not isinstance(env, gymnasium.Env):
            raise ValueError(f"the env function must return a single environment, got {show(env)}")
        return env

    def supply(self) -> Generator[SingleEnv, None, None]:
        """Yield an environment for each run. A table is dear to make, and never wears."""
        while True:
            with closing(self.single()) as env:
                yield env
                while isinstance(self.dynamics, FromTable):
                    yield env

    def begin(
        self, env: Any, agent: object, streams: Streams, run: int
    ) -> tuple[Shortcut | None, object]:
        """Reset an environment as the compiled loop would. Return its dynamics, and the start."""
        is_direct = takes_shortcut(agent, env)
        if self._cut is None:
            obs = env.reset(seed=streams.seeds(run)[0])[0]
            return shortcut(env) if is_direct else None, obs
        env.unwrapped.np_random = rng = streams.seeded(run, NOISE)
        if not is_direct:
            return None, env.reset()[0]
        is_table = isinstance(self.dynamics, FromTable)
        dynamics: Any = copy.copy(self.dynamics) if is_table else env.unwrapped.dynamics
        if hasattr(dynamics, "problem_rng") and not hasattr(env.unwrapped, "draw_from"):
            dynamics.problem_rng = streams.seeded(run, PROBLEM)
        return self._cut._replace(dynamics=dynamics), dynamics.reset(rng)

    def vector(self, streams: Streams, lanes: int, is_scored: bool) -> Lanes:
        """Return a new vector environment, the native form if there is one, on these runs' arms."""
        # Native lanes publish one model between them.
        if self._spec and self.is_native and not (is_scored and self.redraws):
            kwargs = {k: v for k, v in self._kwargs.items() if k != "disable_env_checker"}
            env = gymnasium.make_vec(self._spec, lanes, **kwargs)
            if hasattr(env, "draw_from"):
                env.draw_from([streams.seeded(i, PROBLEM) for i in range(lanes)], self.redraws)
            return env
        env = SyncVectorEnv([self.single] * lanes, copy=False)
        for i, lane in enumerate(env.envs):
            if hasattr(lane.unwrapped, "draw_from"):
                lane.unwrapped.draw_from(streams.seeded(i, PROBLEM), self.redraws)
        return env


def _are_alike(one: object, other: object) -> bool:
    try:
        return bool(cloudpickle.dumps(one) == cloudpickle.dumps(other))
    except (TypeError, pickle.PicklingError):
        return False


def _has_generator(value: object) -> bool:
    """Return whether dynamics hold a generator that no run's seed would reach."""
    held = [entry for name, entry in vars(value).items() if name != "problem_rng"]
    return any(
        isinstance(x, np.random.Generator) or (is_plain(x) and _has_generator(x)) for x in held
    )
