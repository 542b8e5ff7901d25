"""`Agent`: the checked `act`, `update` and `end_episode`, for one learner or a lane of them."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from operator import index
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from agents.core import calls, checks
from agents.core.arrays import Flags, Floats, Ints
from agents.core.clashes import lanes_kept_apart, overruled_schedules
from agents.core.fields import Setting
from agents.core.learner import Learner
from agents.core.settings import read_only
from agents.core.spaces import FLOAT, INT, Span, lane_array, lane_flags
from agents.engine.gate import COMPILE_AFTER, Kernel, gate_for, warn_once

_BOOLS = (False, True)


class Agent(Learner):
    """The base of every agent. A subclass declares settings and tables, and two methods.

    It is made as `cls(env, *, settings, seed=None)`. Given a vector environment it is `num_envs`
    independent learners, one for each copy of the problem, or lane. Every argument and table then
    has a leading axis over the lanes.

    Attributes:
        rng: The generator that methods draw from.
        n_states: The number of observations.
        n_actions: The number of actions.
        compile_after: The number of steps, done or due, from which the methods are compiled.
            `math.inf` keeps them in Python.

    Example:
        >>> import gymnasium
        >>> import agents
        >>> class Greedy(agents.Agent):
        ...     alpha: float = 0.5
        ...     Q = agents.table("state", "action")
        ...
        ...     def choose(self, s):
        ...         return agents.greedy(self.Q[s], self.rng)
        ...
        ...     def learn(self, s, a, r, s2, terminated):
        ...         self.Q[s, a] += self.alpha * (r - self.Q[s, a])
        >>> agent = Greedy(gymnasium.make("FrozenLake-v1"))
        >>> agent.update(0, 2, 1.0, 1, False, False)
        >>> agent.q[0], agent.act(0)
        (array([0. , 0. , 0.5, 0. ]), 2)
    """

    vectorized: ClassVar[bool] = True
    compile_after: float = COMPILE_AFTER

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A new `act` or `update` is written for one environment, unless its class says otherwise.
        newest = next(c for c in cls.__mro__ if vars(c).keys() & {"act", "update", "vectorized"})
        if "vectorized" not in vars(newest):
            cls.vectorized = False

    @property
    def values(self) -> Floats:
        """A read-only copy of the table `V`: each observation's estimated value."""
        return self._shown("V")

    @property
    def q(self) -> Floats:
        """A read-only copy of the table `Q`: each action's estimated value in each observation."""
        return self._shown("Q")

    @property
    def counts(self) -> Ints:
        """A read-only copy of the table `N`: how often each estimate has been updated."""
        return self._shown("N")

    def act(self, obs: object) -> Any:
        """Return an action for `obs`."""
        if not self._lanes:
            s = self._observations.check("obs", obs)
            while (a := self._code(calls.act)(s)) == calls.NOT_READY:
                self._prepare(1)
            return a + self._bounds[2]
        obs, actions = (
            self._observations.numbers("obs", obs, self._lanes),
            np.empty(self._lanes, INT),
        )
        starts = self._observations.start, self._actions.start
        while self._code(calls.act_in_lanes)(*starts, obs, actions):
            self._observations.check_all("obs", obs)
            self._prepare(1, self._idle == 0)
        return actions

    def update(
        self, obs: Any, action: Any, reward: Any, next_obs: Any, terminated: Any, truncated: Any
    ) -> None:
        """Learn from one transition, which need not have come from `act`.

        In a vector environment's same-step mode, `next_obs` of a lane that has ended is its entry
        in `info["final_obs"]`. In next-step mode, pass every step: autoresets are skipped.

        Raises:
            ValueError: An argument is out of range, or the policy that the agent follows never
                takes this action. The agent is unchanged.
        """
        if self._lanes:
            self._update_lanes(obs, action, reward, next_obs, terminated, truncated)
            return
        first_obs, n_obs, first_action, n_actions = self._bounds
        given = obs, action, reward, next_obs, terminated, truncated
        if type(space := self._observations) is not Span:
            obs, next_obs = space.check("obs", obs), space.check("next_obs", next_obs)
        try:  # A quick test. `_refuse` finds the words.
            s, after = index(obs) - first_obs, index(next_obs) - first_obs
            a = index(action) - first_action
            good = 0 <= s < n_obs and 0 <= after < n_obs and 0 <= a < n_actions
            good = good and math.isfinite(reward) and terminated in _BOOLS and truncated in _BOOLS
        except TypeError, ValueError, OverflowError:
            good = False
        if not good:
            self._refuse(*given)
        r = float(reward)
        while self._code(calls.update)(s, a, r, after, bool(terminated), bool(truncated)):
            self._check_rewards(r)
            self._check_action(s, a)
            self._prepare(1)

    def end_episode(self) -> None:
        """Finish open episodes as truncated, and forget a pending autoreset.

        Call this when you reset the environment yourself in mid-episode.
        """
        is_open = np.atleast_1d(self._open_state >= 0)
        while is_open.any() and self._code(calls.end_episodes)(len(is_open)):
            self._prepare(0, is_open)
        self._idle = 0

    @classmethod
    def _inherits_calls(cls) -> bool:
        """Return whether the class leaves `act` and `update` as the base class has them."""
        return (cls.act, cls.update) == (Agent.act, Agent.update)

    def _has_base_calls(self) -> bool:
        """Return whether `act` and `update` are the base class's, and so only wrap `calls`."""
        return self._inherits_calls() and not vars(self).keys() & {"act", "update"}

    def _act_in_states(self, states: Ints) -> Ints:
        """Return a single agent's action for each state. Both count from 0."""
        actions = np.empty(len(states), INT)
        while self._code(calls.act_in_states)(states, actions):
            self._prepare(1)
        return actions

    def _table_in(self, name: str, lanes: Ints | slice = slice(None)) -> NDArray[Any]:
        """Return what a table amounts to, in some of the lanes."""
        table = np.asarray(getattr(self, name))
        return table[lanes] if self._lanes else table

    def _shown(self, name: str, table: Floats | None = None) -> NDArray[Any]:
        """Return a read-only copy of a table, indexed as an observation is."""
        copy, first = read_only(self._table_in(name) if table is None else table), bool(self._lanes)
        if copy.shape[first : first + 1] != (self.n_states,):
            return copy
        return copy.reshape(
            *copy.shape[:first], *self._observations.shape, *copy.shape[first + 1 :]
        )

    def _update_lanes(
        self,
        obs: object,
        action: object,
        reward: object,
        next_obs: object,
        terminated: object,
        truncated: object,
    ) -> None:
        n = self._lanes
        arrays = (
            self._observations.numbers("obs", obs, n),
            lane_array("action", action, n, INT),
            lane_array("reward", reward, n, FLOAT),
            self._observations.numbers("next_obs", next_obs, n),
            *lane_flags(terminated, truncated, n),
        )
        fixed = self._observations.start, self._actions.start, self._next_step_mode
        while self._code(calls.update_in_lanes)(*fixed, *arrays):
            self._observations.check_all("obs", arrays[0])
            self._actions.check_all("action", arrays[1])
            self._observations.check_all("next_obs", arrays[3])
            self._check_rewards(arrays[2])
            for i in np.flatnonzero(self._idle == 0).tolist():
                self._learner(i)._check_action(arrays[0][i] - fixed[0], arrays[1][i] - fixed[1])
            self._prepare(1, self._idle == 0)

    def _refuse(
        self,
        obs: object,
        action: object,
        reward: object,
        next_obs: object,
        terminated: object,
        truncated: object,
    ) -> None:
        self._observations.check("obs", obs)
        self._actions.check("action", action)
        self._observations.check("next_obs", next_obs)
        self._check_rewards(checks.real("reward", reward))
        flags = f"{checks.show(terminated)} and {checks.show(truncated)}"
        raise ValueError(f"terminated and truncated must be True or False, got {flags}")

    def _check_rewards(self, rewards: float | Floats) -> None:
        low, high, name = self._reward_range()
        checks.reals("reward", rewards)
        checks.reals(name, rewards, low, high)

    def _check_action(self, s: int, a: int) -> None:
        if not self._takes(s, a):
            obs = checks.show(self._observations.member(int(s) + self._observations.start))
            raise ValueError(
                f"the policy that {type(self).__name__} follows never takes action "
                f"{a + self._actions.start} at observation {obs}. To learn from another policy's "
                "actions, give that policy to NStepTD or MonteCarlo as behavior="
            )

    def _pause(self, lanes: Flags) -> None:
        """Make `update` ignore these lanes until `end_episode`."""
        self._idle[lanes] = calls.PAUSED

    def _link(self) -> None:
        super()._link()
        if "_kernels" not in vars(self):
            self._kernels: dict[Callable[..., int], Kernel] = {}
            self._bound: dict[Callable[..., int], Callable[..., int]] = {}
            self._bound_for: object = None
            self._bounds = (*self._observations, *self._actions)

    def _code(self, function: Callable[..., int]) -> Callable[..., int]:
        """Return one of `calls` for this agent: the bare compiled code, if that is current."""
        # A new attribute may hide one that was compiled.
        now = self.rng, len(self.__dict__), len(self._timetables), self.compile_after
        if now != self._bound_for:
            self._bound_for, self._kernels, self._bound = now, {}, {}
            self._link()
        return self._bound.get(function) or partial(self._call, function)

    def _call(self, function: Callable[..., int], *arguments: object) -> int:
        """Call one of `calls`: compiled, once it has been called often enough."""
        kernel = self._kernels.get(function)
        if kernel and kernel.call and not kernel.watch.has_changed():
            return kernel.call(self._place[1], *arguments)
        gate = gate_for(function, self._memory.layout)
        if kernel is None or kernel.call:
            gate.notice_changes()
            kernel = None
            self._kernels.pop(function, None)
            if gate.is_open(self.compile_after) and not self._is_held():
                warn_once(type(self), (kernel := self._compile(function, arguments)).fault)
        if kernel and kernel.call:
            return kernel.call(self._place[1], *arguments)
        began = time.perf_counter()
        guard = lanes_kept_apart(self) if self._lanes and not self._is_ours else nullcontext()
        with np.errstate(all="ignore"), guard:  # As in compiled code, diverging is no error.
            result = function(self, *arguments)
        steps = len(arguments[-1]) if isinstance(arguments[-1], np.ndarray) else 1
        gate.count(steps, time.perf_counter() - began)
        return result

    def _compile(self, function: Callable[..., int], examples: tuple[object, ...]) -> Kernel:
        gate = gate_for(function, self._memory.layout)
        self._kernels[function] = kernel = gate.kernel(function, self._place[0], examples)
        if kernel.call and not kernel.watch.seen:
            self._bound[function] = partial(kernel.call, self._place[1])
        return kernel

    def _compile_calls(self) -> bool:
        """Compile a single agent's `act` and `update` now. Return whether both could be."""
        self._code(calls.act)
        examples = {calls.act: (0,), calls.update: (0, 0, 0.0, 0, False, False)}
        return all(self._compile(function, given).call for function, given in examples.items())  # type: ignore[arg-type]

    def _is_held(self, due: float = 0) -> bool:
        """Return whether work stays in Python though compiled code may be at hand."""
        cls = type(self)
        names = [name for name in vars(self) if hasattr(cls, name) and name != "compile_after"]
        names += [name for name in cls._declared if not isinstance(getattr(cls, name), Setting)]
        names += ["rng"] * (not isinstance(self.rng, np.random.Generator))
        # Compiled code would go by the class as it was declared, and by the schedule.
        faults = [f"{x} has been replaced, and is not a setting that was assigned" for x in names]
        faults += [f"it may assign {x}, which has a schedule" for x in overruled_schedules(self)]
        if faults:
            warn_once(cls, faults[0])
        # A debugger should stop in small work, whatever was run before it.
        is_debugged = sys.gettrace() or sys.monitoring.get_tool(sys.monitoring.DEBUGGER_ID)
        return bool(
            faults or (is_debugged and np.sum(self._steps_learned) + due < self.compile_after)
        )

    def _read(self, method: Callable[[Self, int], Floats], obs: object) -> Floats:
        """Return the number for each action that a method gives at `obs`, in each lane."""
        space, rows = self._observations, []
        if self._lanes:
            space.check_all("obs", numbers := space.numbers("obs", obs, self._lanes))
        states = (numbers - space.start).tolist() if self._lanes else [space.check("obs", obs)]
        for lane, s in enumerate(states):
            while not (self._learner(lane)._idle or self._learner(lane)._ready(1)):
                self._prepare(1, np.atleast_1d(self._idle == 0))
            with np.errstate(all="ignore"):
                rows.append(np.array(method(self._learner(lane), s)))
        return np.array(rows) if self._lanes else rows[0]
