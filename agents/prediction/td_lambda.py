"""TD(λ) with eligibility traces."""

from typing import Any

from numpy.typing import ArrayLike

from agents.core.compile import rule
from agents.core.learner import Learner, Step
from agents.core.loops import Rules
from agents.core.policy import Policy
from agents.core.settings import Scheduled, Setting
from agents.core.traces import TraceKind, add_traces, clear_traces, decay, visit
from agents.prediction.base import Predictor, follow_policy
from agents.prediction.estimates import bootstrap


@rule
def td_lambda(me: Learner, step: Step) -> None:
    """Share the TD error among recent states (Sutton and Barto, equations 12.5 to 12.7).

    δ = R + γ V(S') - V(S)
    z(S) ← z(S) + 1;  V ← V + α δ z;  z ← γ λ z
    """
    bootstrap(me, step.reward, me.gamma, step.next_state, step.terminated)
    change = me.target  # Its space is reused.
    for k in range(len(change)):
        change[k] = me.alpha[k] * (me.target[k] - me.v[step.state, k])  # α δ
    visit(me, step.state)
    for state in me.traced[: me.clock.n_traced]:
        z = me.trace[state]
        for k in range(len(change)):
            me.v[state, k] += change[k] * z
    decay(me, me.gamma * me.lambda_)


class TDLambda(Predictor):
    """TD(λ) prediction.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives TD(0).
        alpha: The step size.
        trace: Whether a visit adds 1 to a trace (`"accumulating"`) or sets it (`"replacing"`).
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(follow_policy, td_lambda, clear_traces)
    _can_average = False
    lambda_ = Setting()
    trace = Setting()

    def __init__(
        self,
        env: Any,
        *,
        lambda_: ArrayLike = 0.8,
        alpha: Scheduled = 0.1,
        trace: TraceKind = "accumulating",
        gamma: ArrayLike = 1.0,
        policy: Policy = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, policy, initial, seed, lambda_=lambda_, alpha=alpha, gamma=gamma)
        add_traces(self, self._observations.n, trace)
