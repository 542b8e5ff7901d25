"""n-step Sarsa."""

from typing import Any

from numpy.typing import ArrayLike

from agents.control.base import Controller, expected_value
from agents.core.action_values import move_toward
from agents.core.compile import rule
from agents.core.episode import discounted_rewards, recall, remember, sum_to_end
from agents.core.exploration import explore, explore_chances
from agents.core.learner import Learner, Step
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting


@rule
def n_step_sarsa(me: Learner, step: Step) -> None:
    """Update the action of n steps ago (Sutton and Barto, equations 7.4 and 7.5).

    G = R_{τ+1} + ... + γ^(n-1) R_{τ+n} + γ^n Q(S_{τ+n}, A_{τ+n})
    Q(S_τ, A_τ) ← Q(S_τ, A_τ) + α [G - Q(S_τ, A_τ)]

    A_{τ+n} is the action of this step, so it is the one that was really taken.
    """
    tau = me.clock.t - me.n
    if tau >= 0:
        rewards, discount = discounted_rewards(me, tau)
        past, target = recall(me, tau), rewards + discount * me.q[step.state, step.action]
        move_toward(me, past.state, past.action, target, me.alpha)
    remember(me, step)


@rule
def finish_n_step_sarsa(me: Learner, last_state: int, terminated: bool) -> None:
    """Make the last n updates. A truncation has no next action, so it takes the expected one."""
    first = max(0, me.clock.t - me.n)
    sum_to_end(me, first)
    for tau in range(first, me.clock.t):
        past, future = recall(me, tau), 0.0 if terminated else expected_value(me, last_state)
        move_toward(me, past.state, past.action, past.reward + past.discount * future, me.alpha)


class NStepSarsa(Controller):
    """n-step Sarsa. It learns its next action from the next `update`, so `q` lags by a step.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        n: The number of rewards before bootstrapping.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(explore, n_step_sarsa, finish_n_step_sarsa, explore_chances)
    n = Setting()

    def __init__(
        self,
        env: Any,
        *,
        n: int = 1,
        alpha: Scheduled | None = 0.1,
        gamma: ArrayLike = 1.0,
        epsilon: Scheduled | None = None,
        tau: Scheduled | None = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(
            env, alpha=alpha, gamma=gamma, epsilon=epsilon, tau=tau, initial=initial, seed=seed
        )
        self._declare_n(n)
