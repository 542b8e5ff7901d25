"""An agent from the inside: its settings, its memory, and the steps that can be compiled."""

import copy
import math
import sys
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from gymnasium.vector import VectorEnv

from agents.core import bodies, checks, clashes
from agents.core.arrays import Flags, Floats
from agents.core.fields import REQUIRED, Part, Setting, Supplied, table
from agents.core.inventory import Inventory
from agents.core.memory import Memory
from agents.core.outline import Outline
from agents.core.schedule import Schedule
from agents.core.settings import describe, read_only
from agents.core.spaces import is_next_step
from agents.core.timetable import Timetable
from agents.engine.forms import whole
from agents.engine.layout import spread
from agents.engine.sources import is_ours

# Keeps an agent's random numbers independent of those of an environment with the same seed.
_AGENT_STREAM = int.from_bytes(b"agent")
_WORD, _PER_EPISODE, _FIRST, _COUNT = range(4)  # the columns of `_timing`


class _Settings(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise TypeError(f"{name} must stay a setting, and a subclass has made it something else")


class Learner(Part):
    """The base of `Agent`, which adds the checked interface."""

    _declared: ClassVar[dict[str, Setting]] = {}
    _is_ours: ClassVar[bool] = True

    _steps_learned, _episodes_ended = table(dtype=int), table(dtype=int)
    _open_state = table(start=-1, dtype=int)  # where the open episode stands, or -1
    _lowest, _highest = table(), table()  # the rewards that are allowed
    _idle = table(dtype=int)  # in a lane: 1 if its next step is only an autoreset, 2 if paused
    _may_wait = table(dtype=bool)  # whether `_ready` can be false, for a schedule or a window
    _all_legal, _legal, _room = table(dtype=bool), Supplied(bool, 2), table("action")
    _words = Supplied(float, 1)  # the learner's own row
    _timing = Supplied(int, 2)  # a row for each scheduled setting
    _timetable = Supplied(float, 2)

    def __init_subclass__(cls) -> None:
        has_constructor = cls.__init__ is not Learner.__init__
        clashes.check_private_names(cls)
        bodies.make_settings(cls, has_constructor)
        cls._is_ours = is_ours(cls)
        super().__init_subclass__()
        clashes.check_tables(cls)
        cls._declared = {k: v for k, v in cls._fields.items() if isinstance(v, Setting)}
        cls.__signature__ = None if has_constructor else bodies.signature(cls._declared)  # type: ignore[attr-defined]

    def __init__(self, env: object, *, seed: int | None = None, **settings: object) -> None:
        outline, name = Outline(env), type(self).__name__
        if unknown := [key for key in settings if key not in self._declared]:
            raise TypeError(f"{name} has no setting {unknown[0]!r}: it has {list(self._declared)}")
        for key in self._declared:
            if not isinstance(getattr(type(self), key), Setting):
                raise TypeError(
                    f"{name}.{key} has been assigned on the class, by hand or by autoreload: "
                    f"define the class again, or use importlib.reload. To vary it, pass {key}="
                )
        given = {key: settings.get(key, rule.default) for key, rule in self._declared.items()}
        if missing := [key for key, value in given.items() if value is REQUIRED]:
            raise TypeError(f"{name} needs the setting {missing[0]!r}")
        self._observations, self._actions = outline.observations, outline.actions
        self._lanes: int = env.num_envs if isinstance(env, VectorEnv) else 0
        self._next_step_mode = is_next_step(env)
        self._seed, self._allowed = seed, read_only(outline.legal)
        self._unset = {key for key, value in given.items() if value is None}
        self._settings: dict[str, Any] = _Settings(
            (key, self._declared[key].checked(value, self._lanes, outline))
            for key, value in given.items()
        )
        self._check(self._settings)
        self._timetables: dict[str, Timetable] = {}
        self.rng = np.random.Generator(np.random.SFC64(checks.seed_sequence(seed, _AGENT_STREAM)))
        n, n_actions, features = (
            outline.observations.n,
            outline.actions.n,
            self._settings.get("features"),
        )
        sizes: dict[str, Any] = {"state": n, "action": n_actions, "pair": n * n_actions}
        sizes["feature"] = n if features is None else np.shape(features)[-1]
        sizes["_observation"] = outline.observations.shape
        self._allocate(Inventory(self._own_fields(), self._settings, sizes, self._lanes))

    def choose(self, s: int) -> int:
        """Return an action for state `s`. Both count from 0, wherever their spaces start."""
        raise NotImplementedError("an agent needs a choose method")

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Learn from one transition."""

    def finish(self, s: int, terminated: bool) -> None:
        """End an episode in state `s`. This follows `learn`, however the episode ends."""

    @property
    def legal(self) -> Flags:
        """Whether each action may be taken in each state, as the environment's model says."""
        return self._legal  # type: ignore[no-any-return]

    def masked(self, scores: Floats, s: int) -> Floats:
        """Return `scores` itself or, if there are illegal actions, a copy with -inf for those."""
        if self._all_legal:
            return scores
        # Our rules never hold two at once, and are quicker if nothing in them allocates.
        shown = self._room if self._is_ours else np.empty(self.n_actions)
        for a in range(self.n_actions):
            shown[a] = scores[a] if self.legal[s, a] else -math.inf
        return shown

    def __repr__(self) -> str:
        shown = [f"{name}={describe(value)}" for name, value in self._shown_settings().items()]
        lanes = [f"num_envs={self._lanes}"] * bool(self._lanes)
        return f"{type(self).__name__}({', '.join(shown + lanes)})"

    def __getstate__(self) -> dict[str, object]:
        views = "_cells", "_place", "_learners", "_kernels", "_bound", "_bound_for"
        return {key: value for key, value in vars(self).items() if key not in views}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _memory=copy.copy(state["_memory"]))
        self._settings, self._timetables = dict(self._settings), dict(self._timetables)
        self._link()

    # The steps that every interface takes. They run as they stand, or compiled.

    def _ready(self, ahead: int) -> bool:
        """Look up the schedules for the last step or the next, unless `_prepare` is due."""
        for i in range(len(self._timing)):
            step, episode = self._steps_learned + ahead, self._episodes_ended + 1
            count = episode if self._timing[i, _PER_EPISODE] else step
            place = count - self._timing[i, _FIRST]
            if not 0 <= place < self._timing[i, _COUNT]:
                return False
            self._words[self._timing[i, _WORD]] = self._timetable[i, place]
        return not self._crowded

    def _takes(self, s: int, a: int) -> bool:
        """Return whether `update` accepts this action in this state."""
        return True

    def _choose(self, s: int) -> int:
        a = whole(self.choose(s))
        if not 0 <= a < self.n_actions:
            raise ValueError("choose must return a whole number from 0 to n_actions - 1")
        return a

    def _learn(self, s: int, a: int, r: float, s2: int, terminated: bool, truncated: bool) -> None:
        self.learn(s, a, r, s2, terminated)
        self._steps_learned += 1
        self._open_state = s2
        if terminated or truncated:
            self._close(terminated)

    def _close(self, terminated: bool) -> None:
        self.finish(self._open_state, terminated)
        self._episodes_ended += 1
        self._open_state = -1

    # The rest is always Python.

    def _check(self, settings: dict[str, Any]) -> None:
        """Check the settings against each other, and complete them."""

    def _reward_range(self) -> tuple[float, float, str]:
        """Return the least and the greatest reward, and what an error calls a reward."""
        return -sys.float_info.max, sys.float_info.max, "reward"

    def _own_fields(self) -> dict[str, Any]:
        """Return the declarations, which may depend on the settings."""
        return self._fields

    def _shown_settings(self) -> dict[str, object]:
        """Return the settings, less those left at None. A method may have changed a real one."""
        now = {
            k: v if k in self._timetables else getattr(self, k) for k, v in self._settings.items()
        }
        left = {k for k in self._unset if self._declared[k].read or now[k] is None} - {"alpha"}
        order = dict.fromkeys([*(key for key in ("alpha", "gamma", "initial") if key in now), *now])
        return {key: now[key] for key in order if key not in left}

    def _allocate(self, inventory: Inventory, width: int = 1) -> None:
        self._memory = memory = Memory(type(self), inventory, max(self._lanes, 1), width)
        memory.outside["_legal",] = self._allowed
        memory.fill(("_all_legal",), self._allowed.all())
        for name, bound in zip(("_lowest", "_highest"), self._reward_range(), strict=False):
            memory.fill((name,), bound)
        for name, value in self._settings.items():
            if self._declared[name].is_real:
                self._store(name, value)
        self._link()

    def _unused(self, bits: np.random.BitGenerator, alphas: Floats | None = None) -> Self:
        """Return a copy of this unused agent, which may learn at many step sizes at once."""
        twin = object.__new__(type(self))
        vars(twin).update(self.__getstate__(), rng=np.random.Generator(bits))
        if alphas is None:
            twin.__setstate__(vars(twin))
        else:
            twin._allocate(self._memory.inventory, len(alphas))
            spread(twin._memory.view(("alpha",)))[:] = alphas
        return twin

    def _link(self) -> None:
        self._learners: dict[int, Self] = {}
        self._memory.fill(("_may_wait",), bool(self._timetables) or self._memory.plan.grows)
        self._memory.link(self.rng)
        self._memory.bind(self, None if self._lanes else 0, self.rng)

    def _learner(self, lane: int) -> Self:
        """Return the object that one lane's methods see as `self`."""
        if not self._lanes:
            return self
        if lane not in self._learners:
            self._learners[lane] = learner = object.__new__(type(self))
            vars(learner).update(vars(self), _lanes=0, _cells={})
            self._memory.bind(learner, lane, self.rng)
        return self._learners[lane]

    def _store(self, name: str, value: object) -> None:
        if not isinstance(value, Schedule):
            self._timetables.pop(name, None)
        else:
            if name not in self._timetables or self._timetables[name].schedule is not value:
                self._timetables[name] = Timetable(self._declared[name], value)
            value = np.ravel(value(np.array([1])))[0]
        self._memory.fill((name,), math.nan if value is None else value)
        # Nothing is covered yet, so the next step asks for `_prepare`.
        self._memory.outside["_timing",] = np.zeros((len(self._timetables), 4), np.int64)

    def _change(self, name: str, value: object) -> None:
        settings = self._settings | {name: self._declared[name].checked(value, self._lanes)}
        self._check(settings)
        cell, value = self._cells[name], settings[name]
        if type(cell) is memoryview and type(value) is float and name not in self._timetables:
            cell[0], self._settings = value, settings  # Quick, as a loop may do this at each step.
            return
        self._settings = settings
        self._store(name, value)
        self._link()

    def _prepare(self, ahead: int, lanes: slice | Flags = slice(None)) -> None:
        """Do for these lanes what compiled code cannot: grow windows, and evaluate schedules."""
        memory = self._memory
        if memory.view(("_crowded",)).any():
            memory.grow()
        timing, stretches = [], []
        for name, timetable in self._timetables.items():
            per_episode = timetable.schedule.per == "episode"
            counts = memory.view(("_episodes_ended" if per_episode else "_steps_learned",))[lanes]
            counts = counts + (1 if per_episode else ahead)
            first, values = timetable.covering(int(counts.min()), int(counts.max()))
            timing.append((memory.plan.data[name,], per_episode, first, len(values)))
            stretches.append(values)
        if timing:
            memory.outside["_timing",] = np.array(timing, np.int64)
            longest = max(map(len, stretches))
            rows = [np.resize(v, longest) if len(v) < longest else v for v in stretches]
            memory.outside["_timetable",] = np.array(rows) if len(rows) > 1 else rows[0][None]
        self._link()
