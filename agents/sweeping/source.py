"""Where a sweep's environments come from."""

import copy
from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import SyncVectorEnv

from agents.core.checks import show
from agents.core.global_state import own_generators
from agents.core.layers import wrappers_of
from agents.core.reach import Reach, homes_of
from agents.core.spaces import Lanes, SingleEnv
from agents.running.budget import Budget, reset_effect
from agents.running.driver import rules_for, takes_shortcut
from agents.running.worlds import FromTable, Shortcut, shortcut
from agents.sweeping.copies import can_be_copied, fingerprint
from agents.sweeping.streams import NOISE, PROBLEM, Streams

_TRIES = 64  # of a user's id. One is enough for Gymnasium's, whose random maps never repeat.


class EnvSource:
    """Makes single and vector environments from an id, a spec or a function.

    It holds the spec and not the id, because a worker has not imported what registered the id.

    Attributes:
        probe: One of the environments, for checks before the work.
        dynamics: Those that stand for every one of them, or None. `survey` makes sure.
        roots: What the user's own state is reached from, through the modules in `homes`.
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
        self._stand_by(cut := shortcut(self.probe))
        maker, layers = spec.entry_point if spec else env, wrappers_of(self.probe)
        self.roots = [maker, self._kwargs, *map(type, [*layers, self.probe.unwrapped])]
        if isinstance(maker, str):
            self.roots.append(load_env_creator(maker))
        self.homes = homes_of(getattr(maker, "func", maker))
        home = getattr(maker, "__module__", str(maker))  # It may be "module:Class".
        self._package = home.partition(":")[0].partition(".")[0]
        self._is_known = bool(cut and spec and self._package == "gym_randomwalk")
        self._first = cut and not self._is_known and fingerprint(self.probe, cut)  # while unused

    def _stand_by(self, cut: Shortcut | None) -> None:
        self._cut, self.dynamics, self.rules = cut, cut and cut.dynamics, rules_for(self.probe, cut)
        self.has_one_model = cut is not None and not self.redraws

    def survey(self, runs: int) -> None:
        """Give up `dynamics`, unless their copies could stand for so many new environments."""
        if self._is_known:
            return
        # A function may give anything at any call. An id varies only by chance, if at all.
        tries = 1 if self._package == "gymnasium" else _TRIES
        with own_generators(1):
            for i in range(min(runs, tries) if self._spec else runs):
                with closing(self.single()) as other:
                    if other.unwrapped is self.probe.unwrapped:
                        raise ValueError("the env function must make a new environment each time")
                    is_alike = self._first and fingerprint(other, shortcut(other)) == self._first
                    if not (is_alike and (i > 0 or can_be_copied(other, self.dynamics))):
                        self._stand_by(None)
                        return

    def remembers(self) -> bool:
        """Return whether each environment that is made may depend on those before it."""
        if self.dynamics is not None:
            return False
        has_changed = Reach(self.roots, self.homes).watch()
        with own_generators(2):
            self.single().close()
        return has_changed()

    def __getstate__(self) -> dict[str, object]:
        # A function may make an id, which a worker may lack, or have as it once was.
        inner = self.probe.unwrapped
        spec = gymnasium.registry.get(inner.spec.id) if inner.spec else None
        return vars(self) | {"probe": spec}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if spec := state["probe"]:
            gymnasium.registry[spec.id] = spec
        with own_generators(0):
            self.probe = self.single()
        self.probe.close()

    def single(self) -> SingleEnv:
        """Return a new single environment."""
        env = self._make(**self._kwargs)
        if not isinstance(env, gymnasium.Env):
            raise ValueError(f"the env function must return a single environment, got {show(env)}")
        return env

    def supply(self) -> Generator[SingleEnv, bool | None]:
        """Yield an environment for each run: a table, which is dear to make, again if sent True."""
        while True:
            with closing(self.single()) as env:
                while (yield env) and isinstance(self.dynamics, FromTable):
                    pass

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
