"""The tiny environment, and the scripted episodes that both learners are fed."""

from itertools import product
from typing import Any, NamedTuple

import gymnasium
import numpy as np


class Step(NamedTuple):
    """One transition, as `update` takes it."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool


Episode = list[Step]
Script = list[Episode]  # what one new learner is fed

STATES, EXITS = (1, 2, 3, 4, 5), (0, 6)
_LONGEST_WINDOW = 100
_REWARDS = (1.0, 2.0, 3.0, -1.0, -2.0, 0.5)
# How a script's episodes end: T terminates and C is cut short. Earlier episodes leave values
# behind for later ones to bootstrap from, which works around a table that starts at zero.
_ENDINGS = ("T", "C", "TT", "TC", "CT", "TTCTCT")


class TinyEnv(gymnasium.Env[Any, Any]):
    """Gives a learner its spaces: seven states and two actions, or three arms in one context."""

    def __init__(self, is_bandit: bool) -> None:
        self.observation_space = gymnasium.spaces.Discrete(1 if is_bandit else 7)
        self.action_space = gymnasium.spaces.Discrete(3 if is_bandit else 2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start in the middle. The steps come from scripts."""
        super().reset(seed=seed)
        return int(self.observation_space.n) // 2, {}  # type: ignore[attr-defined]


def make_scripts(is_bandit: bool, n: int) -> list[Script]:
    """Return the scripts, shortest first. They are the same at every call."""
    # Large rewards get past an integer table's rounding; small ones keep a softmax soft.
    plans = list(product((1, 2, 3, 4, 6, 9), (1, 40), ("C", "CC") if is_bandit else _ENDINGS))
    if 6 < n <= _LONGEST_WINDOW:
        plans += [(n + 2, 1, endings) for endings in ("TC", "CT")]
    rng, scripts = np.random.default_rng(0), []
    for length, scale, endings in plans:
        script: Script = []
        for ending in endings:
            script.append(_episode(rng, script, length, ending == "T", scale, is_bandit))
        scripts.append(script)
    return sorted(scripts, key=lambda script: sum(map(len, script)))


def _episode(
    rng: np.random.Generator, before: Script, length: int, ends: bool, scale: int, is_bandit: bool
) -> Episode:
    def pick(options: Any) -> Any:
        return options[rng.integers(len(options))]

    # An exit is only ever terminal, and a cut episode stops at a state that it has not been in.
    # Then right learners agree, however they handle exits and whenever they make their updates.
    last = pick(EXITS if ends else [step.state for past in before for step in past] or STATES)
    path = [pick([s for s in STATES if s != last]) for _ in range(length)] + [last]
    if is_bandit:
        path = [0] * len(path)
    steps = []
    for t in range(length):
        action, reward, final = pick(range(2 + is_bandit)), scale * pick(_REWARDS), t == length - 1
        steps.append(Step(path[t], action, reward, path[t + 1], final and ends, final and not ends))
    return steps
