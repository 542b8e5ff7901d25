"""The softmax (Boltzmann) bandit agent."""

from typing import Any

from numpy.typing import ArrayLike

from agents.bandits.estimates import track_reward
from agents.core.action_values import ActionValues
from agents.core.compile import rule
from agents.core.exploration import (
    HasProbabilities,
    sample,
    softmax_chances,
    softmax_weight,
    total,
)
from agents.core.learner import Floats, Learner, Step
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting

# A pull changes one arm's weight, so the others are kept, with the shift and τ that made them.
_SHIFT, _TAU = 0, 1


@rule
def _choose(me: Learner, context: int, u: float) -> int:
    """Draw an arm with chance exp(Q(a) / τ) / Σ_b exp(Q(b) / τ)."""
    weights, made_with = me.weights[context], me.shortcut[context]
    mass = total(weights)
    if made_with[_TAU] != me.tau or not 1e-100 < mass < 1e100:  # Stale, or nearly out of range.
        made_with[_SHIFT], made_with[_TAU] = softmax_chances(me.q[context], me.tau, weights), me.tau
        mass = total(weights)
    return sample(weights, u * mass)


@rule
def _learn(me: Learner, step: Step) -> None:
    track_reward(me, step)
    estimate, made_with = me.q[step.state, step.action], me.shortcut[step.state]
    weight = softmax_weight(estimate, made_with[_SHIFT], made_with[_TAU])
    me.weights[step.state, step.action] = weight


@rule
def _chances(me: Learner, context: int, out: Floats) -> None:
    softmax_chances(me.q[context], me.tau, out)


class Softmax(ActionValues, HasProbabilities):
    """Pulls each arm with a chance in proportion to exp(estimate / τ).

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        tau: The temperature, in units of reward. Lower is greedier.
        alpha: The step size, or None for sample averages.
        initial: The starting estimates.
        seed: Seeds the choice of arms.
    """

    _rules = Rules(_choose, _learn, chances=_chances)
    tau = Setting()

    def __init__(
        self,
        env: Any,
        *,
        tau: Scheduled = 1.0,
        alpha: Scheduled | None = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, initial, seed, tau=tau, alpha=alpha)
        contexts = self._observations.n
        self._keep(weights=self._zeros(contexts, self._actions.n))
        self._keep(shortcut=self._zeros(contexts, 2))
