"""Sarsa(λ)."""

from typing import Any

from numpy.typing import ArrayLike

from agents.control.base import Controller, expected_value
from agents.core.compile import rule
from agents.core.episode import recall, remember
from agents.core.exploration import explore, explore_chances
from agents.core.learner import Learner, Step
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting
from agents.core.traces import TraceKind, add_traces, clear_traces, decay, visit


@rule
def _learn_from_previous(me: Learner, next_value: float) -> None:
    """Share the previous step's TD error among recent actions (Sutton and Barto, section 12.7).

    δ = R + γ Q(S', A') - Q(S, A)
    z(S, A) ← z(S, A) + 1;  Q ← Q + α δ z;  z ← γ λ z
    """
    past, q = recall(me, me.clock.t - 1), me.q.flat
    delta = past.reward + me.gamma * next_value - me.q[past.state, past.action]
    me.counts[past.state, past.action] += 1
    visit(me, past.state * me.q.shape[1] + past.action)
    for pair in me.traced[: me.clock.n_traced]:
        q[pair] += me.alpha * delta * me.trace[pair]
    decay(me, me.gamma * me.lambda_)


@rule
def sarsa_lambda(me: Learner, step: Step) -> None:
    """Learn from the previous step, now that the action after it is known."""
    if me.clock.t > 0:
        _learn_from_previous(me, me.q[step.state, step.action])
    remember(me, step)


@rule
def finish_sarsa_lambda(me: Learner, last_state: int, terminated: bool) -> None:
    """Learn from the last step. A truncation has no next action, so it takes the expected one."""
    _learn_from_previous(me, 0.0 if terminated else expected_value(me, last_state))
    clear_traces(me, last_state, terminated)


class SarsaLambda(Controller):
    """Sarsa with eligibility traces. As in `NStepSarsa`, `q` lags by a step.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives one-step Sarsa.
        trace: Whether a visit adds 1 to a trace (`"accumulating"`) or sets it (`"replacing"`).
        alpha: The step size.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(explore, sarsa_lambda, finish_sarsa_lambda, explore_chances)
    _can_average = False
    lambda_ = Setting()
    trace = Setting()

    def __init__(
        self,
        env: Any,
        *,
        lambda_: ArrayLike = 0.8,
        trace: TraceKind = "accumulating",
        alpha: Scheduled = 0.1,
        gamma: ArrayLike = 1.0,
        epsilon: Scheduled | None = None,
        tau: Scheduled | None = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(
            env, alpha=alpha, gamma=gamma, epsilon=epsilon, tau=tau, initial=initial, seed=seed
        )
        self._declare(lambda_=lambda_)
        add_traces(self, self._observations.n * self._actions.n, trace)
        self._look_back(1)
