"""The single bandits."""

from operator import index
from typing import Any

import numpy as np

from gym_randomwalk._checks import bad_action
from gym_randomwalk.bandit.arms import Arms, BinomialArms, Floats, GaussianArms
from gym_randomwalk.bandit.scene import BanditScene, Pull
from gym_randomwalk.single import SingleEnv, StepResult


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
    - `terminate=False`
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    _arms: type[BinomialArms | GaussianArms]

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(self._arms(**keywords), render_mode)
        self._set_means(self.problem.means)
        self._context: int = 0
        self._last: Pull | None = None

    @property
    def means(self) -> Floats:
        """The current expected rewards: read-only, of shape `(n_contexts, n_arms)`."""
        return np.broadcast_to(self._means, self.problem.shape)

    @property
    def last_reward(self) -> float | None:
        """What the latest pull paid, by which one can tell whether a wrapper changed that."""
        return self._last and self._last[2]

    def step(self, action: Any) -> StepResult:
        """Pull an arm."""
        if not self._running:
            raise self._reset_needed()
        arms, rng, context = self.problem, self.np_random, self._context
        try:
            arm = index(action)
        except TypeError:
            raise bad_action(action, arms.n_actions) from None
        if not 0 <= arm < arms.n_actions:
            raise bad_action(arm, arms.n_actions)
        mean = self._means.item(context, arm)
        regret = self._best[context] - mean
        reward = arms.pay(rng, mean)
        self._last = (context, arm, reward)
        self._context = arms.context(rng)
        if arms.drift:
            self._set_means(arms.drifted(self._means, rng.standard_normal(arms.shape)))
        self._running = not arms.terminate
        if self.render_mode == "human":
            self.render()
        info = {"regret": regret, "optimal": regret == 0}
        return self._context, reward, arms.terminate, False, info

    def _set_means(self, means: Floats) -> None:
        self._means, self._best = means, means.max(axis=1).tolist()

    def _renew(self) -> None:
        self.problem.means = self.problem.draw(self.np_random, self.problem.shape)
        self._set_means(self.problem.means)
        vars(self).pop("P", None)

    def _restart(self) -> int:
        if not self.problem.is_fixed:
            self._set_means(self.problem.at_reset(self.np_random))
        self._context, self._last = int(self.problem.context(self.np_random)), None
        return self._context

    def _scene(self) -> BanditScene:
        return BanditScene(self._means, self._context, self._last)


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
    - `noise=1`: the standard deviation of a reward.
    - `center=0`, `spread=1`: the mean and standard deviation of the drawn means.
    - `means`: given instead, of shape `(n_arms,)` or `(n_contexts, n_arms)`. It sets those sizes.
    - `drift=0`: the standard deviation of each mean's move after a pull. A reset undoes the moves.
    """

    _arms = GaussianArms
