"""The off-line λ-return algorithm."""

from typing import Any

from numpy.typing import ArrayLike

from agents.core.compile import rule
from agents.core.episode import WHOLE_EPISODE, recall, remember
from agents.core.learner import Learner
from agents.core.loops import Rules
from agents.core.policy import Policy
from agents.core.settings import Scheduled, Setting
from agents.prediction.base import Predictor, follow_policy
from agents.prediction.estimates import move_toward


@rule
def lambda_return(me: Learner, last_state: int, terminated: bool) -> None:
    """Find every target, then update oldest first (Sutton and Barto, equations 12.2 to 12.4).

    G_t = R_{t+1} + γ [(1 - λ) V(S_{t+1}) + λ G_{t+1}], with V as the episode began
    V(S_t) ← V(S_t) + α [G_t - V(S_t)]
    """
    g, last = me.returns, me.clock.t - 1
    for k in range(g.shape[1]):
        future = 0.0 if terminated else me.v[last_state, k]
        g[last, k] = recall(me, last).reward + me.gamma * future
    for t in range(last - 1, -1, -1):
        reward, next_state = recall(me, t).reward, recall(me, t + 1).state
        for k in range(g.shape[1]):
            future = (1 - me.lambda_) * me.v[next_state, k] + me.lambda_ * g[t + 1, k]
            g[t, k] = reward + me.gamma * future
    for t in range(last + 1):
        move_toward(me, recall(me, t).state, g[t])


class LambdaReturn(Predictor):
    """Off-line λ-return prediction: the forward view of TD(λ).

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The weight of longer returns. 1 gives Monte Carlo.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(follow_policy, remember, lambda_return)
    lambda_ = Setting()

    def __init__(
        self,
        env: Any,
        *,
        lambda_: ArrayLike = 0.8,
        alpha: Scheduled | None = 0.1,
        gamma: ArrayLike = 1.0,
        policy: Policy = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, policy, initial, seed, lambda_=lambda_, alpha=alpha, gamma=gamma)
        self._look_back(WHOLE_EPISODE)

    def _make_room(self, length: int) -> None:
        super()._make_room(length)
        me = self._me
        if me.returns is None or me.returns.shape[1] < me.episode.shape[1]:
            self._keep(returns=self._zeros(me.episode.shape[1], me.target.shape[1]))
