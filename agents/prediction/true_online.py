"""True online TD(λ)."""

from typing import Any

from numpy.typing import ArrayLike

from agents.core.compile import rule
from agents.core.learner import Learner, Step
from agents.core.loops import Rules
from agents.core.policy import Policy
from agents.core.settings import Scheduled, Setting
from agents.core.traces import add_traces, clear_traces, decay, visit
from agents.prediction.base import Predictor, follow_policy
from agents.prediction.estimates import bootstrap


@rule
def true_online_td_lambda(me: Learner, step: Step) -> None:
    """Match the on-line λ-return, step for step (Sutton and Barto, section 12.5).

    The dutch trace e has α folded in, which keeps the match exact when α changes.
    V_old is V(S) as it was before the previous update.

    δ = R + γ V(S') - V_old
    e(S) ← e(S) + α [1 - e(S)]
    V(S) ← V(S) - α [V(S) - V_old];  V ← V + δ e;  e ← γ λ e
    """
    s, e, old, fade = step.state, me.dutch, me.old, me.gamma * me.lambda_
    is_first, is_new = me.clock.t == 0, me.trace[s] == 0
    visit(me, s)  # The plain trace only lists the states whose dutch trace matters.
    bootstrap(me, step.reward, me.gamma, step.next_state, step.terminated)
    delta = me.target  # Its space is reused.
    for k in range(len(delta)):
        v_old = me.v[s, k] if is_first else old[k]
        old[k] = me.v[step.next_state, k]
        delta[k] -= v_old
        me.v[s, k] -= me.alpha[k] * (me.v[s, k] - v_old)
    for k in range(len(delta)):
        e[s, k] = me.alpha[k] if is_new else e[s, k] + me.alpha[k] * (1 - e[s, k])
    for state in me.traced[: me.clock.n_traced]:
        for k in range(len(delta)):
            me.v[state, k] += delta[k] * e[state, k]
            e[state, k] *= fade
    decay(me, fade)


class TrueOnlineTDLambda(Predictor):
    """True online TD(λ) prediction.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives TD(0).
        alpha: The step size.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(follow_policy, true_online_td_lambda, clear_traces)
    _can_average = False
    lambda_ = Setting()

    def __init__(
        self,
        env: Any,
        *,
        lambda_: ArrayLike = 0.8,
        alpha: Scheduled = 0.1,
        gamma: ArrayLike = 1.0,
        policy: Policy = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, policy, initial, seed, lambda_=lambda_, alpha=alpha, gamma=gamma)
        add_traces(self, self._observations.n, "accumulating")
        del self._settings["trace"]  # They only list the states, so their kind is no setting.
        self._keep(dutch=self._zeros(self._observations.n, 1), old=self._zeros(1))
