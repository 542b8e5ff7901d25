"""The probe problems as Gymnasium environments, and their ids."""

import copy
from operator import index
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from gym_randomwalk._checks import bad_action, flag
from gym_randomwalk.probes.tables import TABLES, Table
from gym_randomwalk.problem import Info

Observation = NDArray[np.float32]


def _id(problem: str, continuous: bool) -> str:
    return f"{problem}{'Continuous' * continuous}-v0"


_PROBLEMS = {_id(name, box): (name, box) for name in TABLES for box in (False, True)}
ENV_IDS = tuple(_PROBLEMS)


class ProbeEnv(gymnasium.Env[Observation, Any]):
    """A tiny problem that follows a `Table`.

    ## Spaces
    The observation is a one-hot `Box`. The action is `Discrete(2)`, or if `continuous` a
    `Box(-1, 1, (1,))`: that is clipped, and stands for action 1 with chance `(1 + a) / 2`.

    ## Start, rewards and end
    As in the table. The environment truncates by itself, with no `TimeLimit`.

    ## Info
    Empty.

    ## Arguments
    - `problem`: the id's stem, such as `"ProbeCritic"`.
    - `continuous=False`
    - `render_mode`: `"rgb_array"`, which many scripts ask for, lights the state in a row of cells.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self, problem: str, *, continuous: bool = False, render_mode: str | None = None
    ) -> None:
        if problem not in TABLES:
            raise ValueError(f"problem must be one of {', '.join(TABLES)}, got {problem!r}")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', got {render_mode!r}")
        self.render_mode = render_mode
        self.metadata = dict(self.metadata)  # Some vector environments write to it.
        self._table = TABLES[problem]
        self._continuous = flag("continuous", continuous)
        self._one_hot = observations(self._table)
        self.observation_space = Box(0, 1, self._one_hot.shape[1:], np.float32)
        self.action_space = Box(-1, 1, (1,), np.float32) if continuous else Discrete(2)
        self._state, self._running = 0, False

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Start an episode. There are no options."""
        super().reset(seed=seed)
        if seed is not None:
            # A learner's default_rng(seed) is this very stream, which would tie actions to starts.
            self._np_random = self.np_random.spawn(1)[0]
        starts = self._table.starts
        self._state, self._running = starts[self.np_random.integers(len(starts))], True
        return self._one_hot[self._state].copy(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """Take an action."""
        if not self._running:
            raise ResetNeeded("call reset before step: the episode has ended or has not begun")
        at = self._state, self._drawn(action) if self._continuous else self._checked(action)
        _, reward, next_state, terminated, truncated = self._table
        ends = bool(terminated[at]), bool(truncated[at])
        self._state, self._running = next_state[at], not any(ends)
        return self._one_hot[self._state].copy(), float(reward[at]), *ends, {}

    def render(self) -> Any:
        """Return a frame, if `render_mode` is `"rgb_array"`."""
        if self.render_mode is None:
            return None
        cell = np.full((32, 32, 3), 255, np.uint8)
        return np.hstack([cell * bool(lit) for lit in self._one_hot[self._state]])

    def _checked(self, action: SupportsIndex) -> int:
        try:
            if index(action) in (0, 1):
                return index(action)
        except TypeError:
            pass
        raise bad_action(action, 2)

    def _drawn(self, action: object) -> int:
        array = np.asarray(action)
        if array.size != 1 or array.dtype.kind not in "fiu" or np.isnan(array.item()):
            raise ValueError(f"action must be an array of one number, got {action!r}")
        return int(self.np_random.random() < (1 + array.item()) / 2)


def observations(table: Table) -> Observation:
    """Return each state's observation, one to a row."""
    return np.eye(len(table.reward), dtype=np.float32)


def full_id(problem: str, continuous: bool) -> str:
    """Return the id with its module, so that it works in a process that has imported nothing."""
    return f"gym_randomwalk:{_id(problem, continuous)}"


def table(env_id: str) -> Table:
    """Return a probe's problem as arrays, for code that cannot step a Gymnasium environment.

    Example:
        >>> table("gym_randomwalk:ProbeDelay-v0").reward.tolist()
        [[0.5, 0.0], [1.0, 1.0]]
    """
    name = env_id.rpartition(":")[2] if isinstance(env_id, str) else None
    if name not in _PROBLEMS:
        raise ValueError(f"env_id must be one of {', '.join(ENV_IDS)}, got {env_id!r}")
    return copy.deepcopy(TABLES[_PROBLEMS[name][0]])


def register() -> None:
    """Register every probe's id with Gymnasium."""
    for env_id, (problem, continuous) in _PROBLEMS.items():
        gymnasium.register(
            env_id,
            f"{__name__}:ProbeEnv",
            kwargs={"problem": problem, "continuous": continuous},
            # The environment checks its own input.
            order_enforce=False,
            disable_env_checker=True,
        )
