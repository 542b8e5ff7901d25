"""The single bandits."""

from typing import Any

import numpy as np
from numpy.random import Generator

from gym_randomwalk.arrays import Floats
from gym_randomwalk.bandit.arms import Arms, BinomialArms, GaussianArms
from gym_randomwalk.bandit.dynamics import Bandit
from gym_randomwalk.bandit.scene import BanditScene
from gym_randomwalk.problem import Info
from gym_randomwalk.single import SingleEnv


class BanditEnv(SingleEnv[Arms]):
    """A row of arms, each of which pays a random reward.

    ## Description
    By default the constructor fixes the arms and `reset(seed=...)` seeds only the noise, so a
    trainer's parallel copies and its evaluation copy face the same problem.

    ## Spaces
    The observation is the context, `Discrete(n_contexts)`. The action is `Discrete(n_arms)`.

    ## Start
    A context drawn uniformly, as it is again after every pull.

    ## Rewards
    A draw from the pulled arm: see `BinomialBanditEnv` and `GaussianBanditEnv`.

    ## End
    Truncated by Gymnasium's `max_episode_steps`. With `terminate=True`, every pull terminates.

    ## Info
    `regret` is the best mean minus the pulled arm's mean. `optimal` is whether that is 0.

    ## Arguments
    - `n_arms=10`, `n_contexts=1`
    - `arms_seed=0`: picks the fixed arms.
    - `resample=False`: draw new arms at every reset, from the reset's generator.
    - `change_every`: draw new arms after every so many pulls. A reset undoes the switches.
    - `terminate=False`
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    _arms: type[BinomialArms | GaussianArms]

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(self._arms(**keywords), render_mode)
        self.dynamics: Bandit = Bandit(self.problem)
        self._problem_rng: Generator | None = None

    @property
    def means(self) -> Floats:
        """The current expected rewards: read-only, of shape `(n_contexts, n_arms)`."""
        return np.broadcast_to(self.dynamics.means.copy(), self.problem.shape)

    @property
    def last_reward(self) -> float:
        """What the latest pull paid, by which one can tell whether a wrapper changed that."""
        return self.dynamics.last_reward

    def draw_from(self, problem_rng: Generator, redraw: bool) -> None:
        """Take arms and their changes from this generator. If `redraw`, draw arms to keep."""
        self._problem_rng = self.dynamics.problem_rng = problem_rng
        if redraw:
            self.dynamics.redraw()
            vars(self).pop("P", None)

    def _restart(self) -> int:
        self.dynamics.problem_rng = self._problem_rng or self.np_random
        return super()._restart()

    def _info(self) -> Info:
        return {"regret": self.dynamics.regret, "optimal": self.dynamics.optimal}

    def _scene(self) -> BanditScene:
        now = self.dynamics
        last = (now.last_context, now.last_arm, now.last_reward) if now.last_arm >= 0 else None
        return BanditScene(now.means, now.context, last)


class BinomialBanditEnv(BanditEnv):
    """A `BanditEnv` whose arms pay Binomial(trials, p), with each p drawn from U(0, 1).

    ## Arguments
    Those of `BanditEnv`, and:
    - `trials=10`
    - `probs`: each p, of shape `(n_arms,)` or `(n_contexts, n_arms)`. It sets those sizes.
    """

    _arms = BinomialArms


class GaussianBanditEnv(BanditEnv):
    """A `BanditEnv` whose arms pay their mean plus normal noise.

    ## Arguments
    Those of `BanditEnv`, and:
    - `noise=1`: the standard deviation of a reward: one number, or a shape that `means` may have.
    - `center=0`, `spread=1`: the mean and standard deviation of the drawn means.
    - `means`: given instead, of shape `(n_arms,)` or `(n_contexts, n_arms)`. It sets those sizes.
    - `drift=0`: the standard deviation of each mean's move after a pull. A reset undoes the moves.
    """

    _arms = GaussianArms
