"""The native vector forms of the bandits."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numba.extending import register_jitable

from gym_randomwalk._checks import MAX_MEANS, at_most, whole
from gym_randomwalk._compile import compiled
from gym_randomwalk.bandit.arms import Arms, BinomialArms, GaussianArms
from gym_randomwalk.bandit.draws import Stock, normals, uniforms
from gym_randomwalk.bandit.scene import BanditScene
from gym_randomwalk.vector import Flags, Floats, Info, Ints, NativeVectorEnv

# Up to here NumPy samples by inversion too, so both forms get the same rewards from one seed.
_MOST_TRIALS_TO_INVERT = 60

# The table of means, the best of each row, and each lane's context and arm.
Pulls = tuple[Floats, Floats, Ints, Ints]
# What a step writes: rewards, regret, and a row each for terminated, optimal and the two masks.
Outcome = tuple[Floats, Floats, Flags]


class BanditVectorEnv(NativeVectorEnv[Arms]):
    """`num_envs` copies of a `BanditEnv`. Resampled or drifting arms differ from lane to lane."""

    _arms: type[BinomialArms | GaussianArms]

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        arms = self._arms(**keywords)
        copies = 1 if arms.is_fixed else whole("num_envs", num_envs, 1)
        at_most("num_envs * n_contexts * n_arms", copies * arms.means.size, MAX_MEANS)
        super().__init__(arms, num_envs, max_episode_steps, autoreset_mode, render_mode)
        self._means = np.tile(arms.means, (copies, 1, 1))
        self._best = np.tile(arms.means.max(axis=1), (copies, 1))
        self._own: Floats | None = None
        self._last_pulls = np.full((self.num_envs, 3), -1.0)  # Kept only for rendering.
        self._stock = Stock(uniforms if isinstance(arms, BinomialArms) else normals)

    @property
    def means(self) -> Floats:
        """The current expected rewards: read-only, of shape `(num_envs, n_contexts, n_arms)`."""
        return np.broadcast_to(self._means.copy(), (self.num_envs, *self.problem.shape))

    def _drop_stock(self) -> None:
        self._stock.clear()

    def _renew(self) -> None:
        self._own = self.problem.draw(self.np_random, (self.num_envs, *self.problem.shape))
        self._means, self._best = self._own.copy(), self._own.max(axis=-1)

    def _restart(self, lanes: Flags) -> None:
        arms, count = self.problem, int(np.count_nonzero(lanes))
        if not arms.is_fixed:
            means = arms.at_reset(self.np_random, count) if self._own is None else self._own[lanes]
            self._means[lanes] = means
            self._best[lanes] = means.max(axis=-1)
        self._observations[lanes] = arms.context(self.np_random, count)
        if self.render_mode:
            self._last_pulls[lanes] = -1

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        arms, n = self.problem, self.num_envs
        rewards, regret, flags = np.empty(n), np.empty(n), np.empty((4, n), bool)
        self._pull((self._means, self._best, self._observations, actions), (rewards, regret, flags))
        if arms.terminate:
            flags[0] = True
        if self.render_mode:
            self._last_pulls = np.column_stack([self._observations, actions, rewards])
        if arms.n_observations > 1:
            self._observations = arms.context(self.np_random, n)
        if arms.drift:
            moves = self._stock.take(self.np_random, self._means.size)
            self._means = arms.drifted(self._means, moves.reshape(self._means.shape))
            _find_best(self._means, self._best)
        info = {"regret": regret, "optimal": flags[1], "_regret": flags[2], "_optimal": flags[3]}
        return rewards, flags[0], info

    def _pull(self, pulls: Pulls, outcome: Outcome) -> None:
        """Write the outcome, with rewards distributed as the arms' `pay` gives them."""
        raise NotImplementedError

    def _scene(self, lane: int) -> BanditScene:
        context, arm, reward = self._last_pulls[lane]
        last = (int(context), int(arm), reward) if arm >= 0 else None
        means = self._means[lane % len(self._means)]
        return BanditScene(means, int(self._observations[lane]), last)


class BinomialBanditVectorEnv(BanditVectorEnv):
    """`num_envs` copies of `BinomialBanditEnv`, whose keywords it takes."""

    _arms = BinomialArms
    problem: BinomialArms

    def _pull(self, pulls: Pulls, outcome: Outcome) -> None:
        arms, rng, rewards = self.problem, self.np_random, outcome[0]
        if arms.trials <= _MOST_TRIALS_TO_INVERT:
            _pull_binomial(pulls, outcome, arms.trials, self._stock.take(rng, self.num_envs))
        else:
            _pull_means(pulls, outcome)
            rewards[:] = arms.pay(rng, rewards)


class GaussianBanditVectorEnv(BanditVectorEnv):
    """`num_envs` copies of `GaussianBanditEnv`, whose keywords it takes."""

    _arms = GaussianArms
    problem: GaussianArms

    def _pull(self, pulls: Pulls, outcome: Outcome) -> None:
        noise = self._stock.take(self.np_random, self.num_envs)
        _pull_gaussian(pulls, outcome, self.problem.noise, noise)


def _look_up(pulls: Pulls, outcome: Outcome) -> None:
    """Write the outcome of arms that pay exactly their means."""
    (means, best, contexts, arms), (rewards, regret, flags) = pulls, outcome
    own_arms = len(means) > 1
    for i in range(len(arms)):
        # Unsigned indices skip Numba's handling of negative ones.
        lane, context = np.uint64(i * own_arms), np.uint64(contexts[i])
        rewards[i] = means[lane, context, np.uint64(arms[i])]
        regret[i] = best[lane, context] - rewards[i]
    for i in range(len(arms)):
        flags[1, i] = regret[i] == 0
    for row, value in (0, False), (2, True), (3, True):
        for i in range(len(arms)):
            flags[row, i] = value


register_jitable(_look_up)
_pull_means = compiled()(_look_up)


@compiled(nogil=True)
def _pull_gaussian(pulls: Pulls, outcome: Outcome, noise: float, draws: Floats) -> None:
    _look_up(pulls, outcome)
    rewards = outcome[0]
    for i in range(len(draws)):
        rewards[i] += noise * draws[i]


@compiled(nogil=True)
def _pull_binomial(pulls: Pulls, outcome: Outcome, trials: int, draws: Floats) -> None:
    """Sample by inversion: count the values of the distribution function that a draw exceeds.

    The lanes are the inner loop, so that it vectorises, a few at a time, so that they stay cached.
    """
    _look_up(pulls, outcome)
    odds, mass, count = np.empty(256), np.empty(256), np.empty(256)
    for first in range(0, len(draws), 256):
        means, left = outcome[0][first : first + 256], draws[first : first + 256]
        for i in range(len(left)):
            rarer = min(means[i], trials - means[i])  # That outcome is the one counted.
            odds[i], count[i], mass[i] = rarer / (trials - rarer), 1 - rarer / trials, 1.0
        for bit in range(6):  # mass = (1 - p) ** trials, by squaring.
            if trials >> bit:
                for i in range(len(left)):
                    mass[i] *= count[i] if trials >> bit & 1 else 1.0
                    count[i] *= count[i]
        count[:] = 0
        for k in range(trials):
            ratio = (trials - k) / (k + 1)
            for i in range(len(left)):
                left[i] -= mass[i]
                count[i] += 1.0 if left[i] > 0 else 0.0
                mass[i] *= odds[i] * ratio
        for i in range(len(left)):
            means[i] = count[i] if 2 * means[i] <= trials else trials - count[i]


@compiled(nogil=True)
def _find_best(means: Floats, best: Floats) -> None:
    """Do `means.max(axis=-1)`, at which NumPy is slow when that axis is short."""
    for lane, context in np.ndindex(best.shape):
        top = -np.inf
        for arm in range(means.shape[2]):
            top = max(top, means[lane, context, arm])
        best[lane, context] = top
