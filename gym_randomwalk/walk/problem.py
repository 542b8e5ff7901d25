"""The definition of the walk. The single form, the vector form and the model all use `move`."""

from collections import Counter

import numpy as np
from numpy.random import Generator

from gym_randomwalk._checks import MAX_STEPS, MAX_TRANSITIONS, at_most, real, whole
from gym_randomwalk.arrays import Floats
from gym_randomwalk.problem import Model, Problem, Published

# n_states, left_reward, right_reward, step_reward
Layout = tuple[int, float, float, float]


def move(layout: Layout, state: int, ahead: int) -> tuple[int, float, bool]:
    """Return the next state, the reward and whether the walk has ended."""
    n_states, left_reward, right_reward, step_reward = layout
    state += ahead
    if state < 1:
        return 0, left_reward, True
    if state > n_states:
        return n_states + 1, right_reward, True
    return state, step_reward, False


def distance(action: int, u: float, v: float, slip: float, max_jump: int) -> int:
    """Return how far to the right an action moves, given two uniform numbers."""
    return (1 if (action == 1) != (u < slip) else -1) * (1 + int(v * max_jump))


class Walk(Problem):
    """A walk's checked keywords, which `RandomWalkEnv` describes."""

    n_actions = 2

    def __init__(
        self,
        *,
        n_states: int = 9,
        start: int | None = None,
        left_reward: float = -1.0,
        right_reward: float = 1.0,
        step_reward: float = 0.0,
        max_jump: int = 1,
        slip: float = 0.0,
        max_steps: int | None = None,
    ) -> None:
        self.n_states = n = whole("n_states", n_states, 1)
        self.n_observations = n + 2
        self.start = (n + 1) // 2 if start is None else whole("start", start, 1, n)
        self.left_reward = real("left_reward", left_reward)
        self.right_reward = real("right_reward", right_reward)
        self.step_reward = real("step_reward", step_reward)
        self.max_jump = jump = whole("max_jump", max_jump, 1)
        self.slip = real("slip", slip, 0, 1)
        if max_steps is None:
            # Ten times width² / (variance of a step). A random policy lasts that long with a
            # chance of about exp(-5π²), or 4e-22.
            max_steps = 60 * (n + jump) ** 2 // ((jump + 1) * (2 * jump + 1))
        self.max_steps = whole("max_steps", max_steps, 1, MAX_STEPS)
        self.layout: Layout = (n, self.left_reward, self.right_reward, self.step_reward)
        self.is_random = jump > 1 or self.slip > 0
        self.metadata: dict[str, object] = {"exits": (0, n + 1)}

    def start_distribution(self) -> Floats:
        """Return the chance of each first observation."""
        return np.asarray(np.arange(self.n_observations) == self.start, float)

    def model(self) -> Model:
        """Return the toy-text model. The exits are absorbing and pay nothing."""
        n = self.n_states
        # Every jump of n or more exits, so one of them can stand for the rest.
        jumps = Counter(min(jump, n) for jump in range(1, self.max_jump + 1))
        ways = [(kept, p) for kept, p in ((True, 1 - self.slip), (False, self.slip)) if p > 0]
        at_most("the model's transitions", 2 * n * len(jumps) * len(ways), MAX_TRANSITIONS)

        def outcomes(state: int, action: int) -> list[tuple[float, int, float, bool]]:
            if not 1 <= state <= n:
                return [(1.0, state, 0.0, True)]
            chances: dict[tuple[int, float, bool], float] = {}
            for kept, p in ways:
                for jump, count in jumps.items():
                    outcome = move(self.layout, state, jump if (action == 1) == kept else -jump)
                    chances[outcome] = chances.get(outcome, 0.0) + p * count
            return [(weight / self.max_jump, *outcome) for outcome, weight in chances.items()]

        return {s: {0: outcomes(s, 0), 1: outcomes(s, 1)} for s in range(n + 2)}


class Walker:
    """One walk in play. `agents` can compile this, and the single form only checks its input."""

    def __init__(self, walk: Walk) -> None:
        self.walk, self.state, self.elapsed, self.running = walk, walk.start, 0, False

    def reset(self, rng: Generator) -> int:
        """Start an episode, and return its first state."""
        self.state, self.elapsed, self.running = self.walk.start, 0, True
        return self.state

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        """Return the next state, the reward, and the two end flags."""
        walk = self.walk
        # Not `walk.layout`: compiled code reads a tuple attribute only if its entries are alike.
        layout = walk.n_states, walk.left_reward, walk.right_reward, walk.step_reward
        ahead = 2 * action - 1
        if walk.is_random:
            ahead = distance(action, rng.random(), rng.random(), walk.slip, walk.max_jump)
        self.state, reward, terminated = move(layout, self.state, ahead)
        self.elapsed += 1
        truncated = self.elapsed >= walk.max_steps and not terminated
        self.running = not (terminated or truncated)
        return self.state, reward, terminated, truncated


class PublishedWalk(Published[Walk]):
    """What both forms of the walk show of it."""

    @property
    def n_states(self) -> int:
        """The number of states between the exits."""
        return self.problem.n_states

    @property
    def start(self) -> int:
        """The first state of every episode."""
        return self.problem.start

    @property
    def max_steps(self) -> int:
        """The step at which an episode is truncated."""
        return self.problem.max_steps
