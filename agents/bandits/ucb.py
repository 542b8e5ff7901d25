"""Upper-confidence-bound action selection."""

import math
from typing import Any

from numpy.typing import ArrayLike

from agents.bandits.estimates import pulls, track_reward
from agents.core.action_values import ActionValues
from agents.core.compile import rule
from agents.core.exploration import HasProbabilities, epsilon_greedy_chances, greedy
from agents.core.learner import Floats, Learner
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting


@rule
def upper_bounds(me: Learner, context: int, out: Floats) -> None:
    """Write Q(a) + c √(ln t / N(a)) (Sutton and Barto, equation 2.10).

    t is the number of pulls so far in this context. An untried arm scores infinity.
    """
    log_t = math.log(max(1, pulls(me, context)))
    for arm in range(len(out)):
        n = me.counts[context, arm]
        out[arm] = me.q[context, arm] + me.c * math.sqrt(log_t / n) if n else math.inf


@rule
def _choose(me: Learner, context: int, u: float) -> int:
    upper_bounds(me, context, me.scores)
    return greedy(me.scores, u)


@rule
def _chances(me: Learner, context: int, out: Floats) -> None:
    upper_bounds(me, context, me.scores)
    epsilon_greedy_chances(me.scores, 0.0, out)


class UCB(ActionValues, HasProbabilities):
    """Pulls each arm once, and then the one whose estimate plus a bonus for doubt is greatest.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        c: The weight of the bonus, in units of reward.
        alpha: The step size, or None for sample averages.
        initial: The starting estimates.
        seed: Seeds the breaking of ties.
    """

    _rules = Rules(_choose, track_reward, chances=_chances)
    c = Setting()

    def __init__(
        self,
        env: Any,
        *,
        c: ArrayLike = 2.0,
        alpha: Scheduled | None = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, initial, seed, c=c, alpha=alpha)
        self._keep(scores=self._zeros(self._actions.n))

    def scores(self, obs: Any) -> Floats:
        """Return each arm's upper bound."""
        return self._read(upper_bounds, obs)
