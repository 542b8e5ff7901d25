"""The gradient bandit."""

from typing import Any

from agents.bandits.estimates import average_reward, pulls
from agents.core.action_values import NO_INITIAL, ActionValues
from agents.core.checks import flag
from agents.core.compile import rule
from agents.core.exploration import HasProbabilities, sample, softmax_chances, total
from agents.core.learner import Floats, Learner, Step
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting


@rule
def gradient_bandit(me: Learner, step: Step) -> None:
    """Climb the gradient of expected reward (Sutton and Barto, equations 2.11 and 2.12).

    H(a) ← H(a) + α (R - baseline) (1[a = A] - π(a)), where π is the softmax of H

    The baseline is the mean reward in this context, R included, or else 0.
    """
    context, has_baseline = step.state, me.variant
    average_reward(me, step)
    if has_baseline:
        me.baseline[context] += (step.reward - me.baseline[context]) / pulls(me, context)
    h, pi, advantage = me.preferences[context], me.weights[context], step.reward
    advantage -= me.baseline[context]
    for arm in range(len(h)):
        h[arm] += me.alpha * advantage * ((arm == step.action) - pi[arm])
    softmax_chances(h, 1.0, pi)


@rule
def _choose(me: Learner, context: int, u: float) -> int:
    return sample(me.weights[context], u * total(me.weights[context]))


@rule
def _chances(me: Learner, context: int, out: Floats) -> None:
    softmax_chances(me.preferences[context], 1.0, out)


class GradientBandit(ActionValues, HasProbabilities):
    """Learns a preference for each arm, and pulls by their softmax.

    `q` holds each arm's mean reward, which plays no part in its choices.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        alpha: The step size.
        baseline: Compare each reward with the mean so far, instead of with 0.
        seed: Seeds the choice of arms.
    """

    _rules = Rules(_choose, gradient_bandit, chances=_chances)
    _can_average = False
    baseline = Setting()

    def __init__(
        self, env: Any, *, alpha: Scheduled = 0.1, baseline: bool = True, seed: int | None = None
    ) -> None:
        super().__init__(env, NO_INITIAL, seed, alpha=alpha)
        self._declare_variant("baseline", baseline, flag("baseline", baseline))
        contexts, arms = self._observations.n, self._actions.n
        self._keep(
            preferences=self._zeros(contexts, arms),
            weights=self._zeros(contexts, arms) + 1 / arms,
            baseline=self._zeros(contexts),
        )

    @property
    def preferences(self) -> Floats:
        """The preferences H, in the shape of `q`: a read-only copy."""
        return self._shown(self._me.preferences)  # type: ignore[no-any-return]
