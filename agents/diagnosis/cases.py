"""The tiny environment, the seeded episodes to search, and how a failing case is shrunk."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import gymnasium

from agents.core.spaces import SingleEnv

N_STATES = 7
EXIT = N_STATES - 1  # only ever terminal, so its entry is never compared
LONGEST_WINDOW = 100
_REWARDS = (0.0, 0.0, 1.0, 1.0, 2.0, 3.0, -1.0, -2.0, 0.5)
_SHRINKING_STEPS = 2000  # the work that shrinking may take

TERMINATED, TRUNCATED, BOTH = (True, False), (False, True), (True, True)


class Step(NamedTuple):
    """One transition, as `update` takes it."""

    obs: int
    action: int
    reward: float
    next_obs: int
    terminated: bool
    truncated: bool

    @property
    def ends(self) -> bool:
        """Whether it is the last of its episode."""
        return self.terminated or self.truncated


Episode = list[Step]


class Case(NamedTuple):
    """What one new learner goes through. If it is `driven`, its `act` replaces the actions."""

    episodes: list[Episode]
    n_actions: int
    seed: int
    driven: bool = False

    @property
    def size(self) -> int:
        """The number of transitions."""
        return sum(map(len, self.episodes))


class TinyEnv(SingleEnv):
    """Gives a learner its spaces. The steps come from cases."""

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.observation_space = gymnasium.spaces.Discrete(n_states)
        self.action_space = gymnasium.spaces.Discrete(n_actions)
        self._start = n_states // 2

    def reset(
        self, *, seed: int | None = None, options: object = None
    ) -> tuple[int, dict[str, object]]:
        """Start in the middle."""
        super().reset(seed=seed)
        return self._start, {}


class Maker:
    """Makes seeded cases.

    Args:
        n_states: `N_STATES`, or 1 for a bandit.
        sizes: The numbers of actions to choose from.
        seed: Seeds the cases.
    """

    def __init__(self, n_states: int, sizes: Sequence[int], seed: int) -> None:
        self._states, self._sizes = range(max(1, n_states - 1)), sizes
        self._exit, self._rng = n_states - 1, random.Random(seed)

    def general(self, n: int) -> list[Case]:
        """Return cases of every kind, shortest first, with episodes on both sides of `n` steps."""
        pick = self._rng.choice
        lengths = [1, 2, 3, 4, 6, 9] + [n - 1, n, n + 1, n + 2] * (6 < n <= LONGEST_WINDOW)
        plans = [
            [pick(lengths[: most + 1]) for _ in range(episodes - 1)] + [lengths[most]]
            for most in range(len(lengths))
            for episodes in ((1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 8) if most < 6 else (2, 2))
        ]
        plans += [[LONGEST_WINDOW + 20, 2], [pick(lengths[:4]) for _ in range(60)]]
        # Large rewards get past an integer table's rounding; small ones keep a softmax soft.
        cases = [self.case(plan, scale=pick((1, 1, 40))) for plan in plans]
        return sorted(cases, key=lambda case: case.size)

    def without_exits(self, ending: tuple[bool, bool]) -> list[Case]:
        """Return cases whose episodes terminate in states that have values of their own."""
        plans = [[length] * 4 for length in (1, 1, 2, 2, 3, 5)]
        return [self.case(plan, [ending], has_exit=False) for plan in plans]

    def truncations(self) -> Case:
        """Return enough truncations to show how the action after them is chosen."""
        return self.case([1] * 400, [TRUNCATED], n_actions=max(self._sizes))

    def close_arms(self, scale: float) -> list[Case]:
        """Return pulls whose rewards differ by little, so that any change to a bound shows."""
        plans = [[20]] * 60 + [[300]] * 3
        return [self.case(plan, scale=scale * self._rng.uniform(0.05, 0.5)) for plan in plans]

    def case(
        self,
        lengths: Sequence[int],
        endings: Sequence[tuple[bool, bool]] = (TERMINATED, TERMINATED, TRUNCATED, TRUNCATED, BOTH),
        *,
        scale: float = 1,
        has_exit: bool = True,
        n_actions: int = 0,
    ) -> Case:
        """Return episodes of these lengths. They keep to a few states, so that those recur."""
        pick = self._rng.choice
        n_actions = n_actions or pick(self._sizes)
        states = self._rng.sample(self._states, min(len(self._states), pick((2, 3, 3, 6))))
        episodes = []
        for length in lengths:
            ending = pick(endings)
            path = [pick(states) for _ in range(length + 1)]
            if ending[0] and has_exit:
                path[-1] = self._exit
            episode = []
            for t in range(length):
                action, reward = pick(range(n_actions)), scale * pick(_REWARDS)
                flags = ending if t == length - 1 else (False, False)
                episode.append(Step(path[t], action, reward, path[t + 1], *flags))
            episodes.append(episode)
        return Case(episodes, n_actions, self.seed())

    def seed(self) -> int:
        """Return a seed for one more learner."""
        return self._rng.getrandbits(31)


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    """Return a case that still fails, from which no episode or step can be left out."""
    work = 0
    while True:
        for episodes in _smaller(case.episodes):
            smaller = case._replace(episodes=episodes)
            work += smaller.size
            if work > _SHRINKING_STEPS:
                return case
            if fails(smaller):
                case = smaller
                break
        else:
            return case


def _smaller(episodes: list[Episode]) -> Iterator[list[Episode]]:
    for start, stop in _stretches(len(episodes)):
        yield episodes[:start] + episodes[stop:]
    for i, episode in enumerate(episodes):
        for start, stop in _stretches(len(episode)):
            kept = episode[:start] + episode[stop:]
            if start:  # The step before the gap now leads where the gap did.
                kept[start - 1] = Step(*kept[start - 1][:3], *episode[stop - 1][3:])
            yield [*episodes[:i], kept, *episodes[i + 1 :]]
        if episode[-1][4:] == BOTH:  # That would distract, unless it is the cause.
            plain = [*episode[:-1], episode[-1]._replace(truncated=False)]
            yield [*episodes[:i], plain, *episodes[i + 1 :]]


def _stretches(length: int) -> Iterator[tuple[int, int]]:
    """Yield the stretches to leave out: halves, then quarters, and so on down to single items."""
    width = length // 2
    while width:
        for stop in range(length, width - 1, -width):
            yield stop - width, stop
        width //= 2
