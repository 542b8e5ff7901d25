"""One bandit in play. `agents` can compile this, and the single form only checks its input."""

import numpy as np
from numpy.random import Generator

from gym_randomwalk.arrays import Floats
from gym_randomwalk.bandit.arms import Arms


def seldom[T](method: T) -> T:
    """Mark a method for compiled code to call, and not copy into its loop."""
    vars(method)["seldom"] = True
    return method


class Bandit:
    """The state of one bandit, and how it moves on.

    Attributes:
        problem_rng: Draws the arms, their drift and their switches. A sweep gives it a stream that
            actions never touch, so that every agent meets the same problem.
    """

    def __init__(self, arms: Arms) -> None:
        self.arms, self.means, self.running = arms, arms.means.copy(), False
        self.best = np.full(arms.n_observations, np.nan)  # each context's, once it is needed
        self.moves = np.zeros(arms.shape if arms.drift else (0, 0))
        self.problem_rng: Generator = None  # type: ignore[assignment]  # until a reset
        self.context, self.regret, self.optimal = 0, 0.0, False
        self.last_context, self.last_arm, self.last_reward = 0, -1, 0.0
        changes = arms.drift, arms.change_every, arms.n_observations > 1, arms.terminate
        self.moves_on = any(changes)
        self.pulls = 0  # since the arms last switched

    @seldom
    def redraw(self) -> None:
        """Draw other arms, to keep."""
        self.draw(self.arms.means)
        self.rewind()

    @seldom
    def draw(self, means: Floats) -> None:
        """Fill `means` with those of new arms."""
        self.arms.draw(self.problem_rng, means)

    @seldom
    def rewind(self) -> None:
        """Go back to the arms that episodes start with."""
        self.means.fill(0.0)
        np.add(self.means, self.arms.means, self.means)
        self.best.fill(np.nan)

    def reset(self, rng: Generator) -> int:
        """Start an episode, and return its first context."""
        if self.arms.resample:
            self.draw(self.arms.means)
        if not self.arms.is_fixed:
            self.rewind()
        self.context = self.arms.context(rng)
        self.last_arm, self.running, self.pulls = -1, True, 0
        return self.context

    def step(self, arm: int, rng: Generator) -> tuple[int, float, bool, bool]:
        """Return the next context, the reward, and the two end flags."""
        arms, context = self.arms, self.context
        mean, best = float(self.means[context, arm]), float(self.best[context])
        if best != best:
            best = self.find_best(context)
        self.regret, self.optimal = best - mean, best == mean
        chance = arms.chance(rng, mean, arms.setting)
        if len(arms.noises) > 0:
            chance *= float(arms.noises[context, arm])
        reward = arms.pay(mean, arms.setting, chance)
        self.last_arm, self.last_reward = arm, reward
        if not self.moves_on:
            return 0, reward, False, False
        self.last_context, self.context = context, arms.context(rng)
        self.running = not arms.terminate
        if arms.drift or arms.change_every:
            self.change()
        return self.context, reward, arms.terminate, False

    @seldom
    def find_best(self, context: int) -> float:
        """Note a context's best mean, and return it."""
        self.best[context] = best = float(self.means[context].max())
        return best

    @seldom
    def change(self) -> None:
        """Let the arms drift and switch."""
        arms = self.arms
        if arms.drift:
            arms.move(self.problem_rng, self.means, self.moves)
            self.best.fill(np.nan)
        self.pulls += 1
        if self.pulls == arms.change_every:
            self.draw(self.means)
            self.best.fill(np.nan)
            self.pulls = 0
