"""n-step TD, from TD(0) at n = 1 to Monte Carlo at large n."""

from typing import Any

from numpy.typing import ArrayLike

from agents.core.compile import rule
from agents.core.episode import discounted_rewards, recall, remember, sum_to_end
from agents.core.learner import Learner, Step
from agents.core.loops import Rules
from agents.core.policy import Policy
from agents.core.settings import Scheduled, Setting
from agents.prediction.base import Predictor, follow_policy
from agents.prediction.estimates import bootstrap, move_toward


@rule
def n_step_td(me: Learner, step: Step) -> None:
    """Update the state of n steps ago (Sutton and Barto, equations 7.1 and 7.2).

    G = R_{τ+1} + γ R_{τ+2} + ... + γ^(n-1) R_{τ+n} + γ^n V(S_{τ+n})
    V(S_τ) ← V(S_τ) + α [G - V(S_τ)]
    """
    remember(me, step)
    tau = me.clock.t - me.n + 1
    if tau >= 0:
        rewards, discount = discounted_rewards(me, tau)
        bootstrap(me, rewards, discount, step.next_state, step.terminated)
        move_toward(me, recall(me, tau).state, me.target)


@rule
def finish_n_step_td(me: Learner, last_state: int, terminated: bool) -> None:
    """Make the last n - 1 updates, oldest first. Their returns stop at the episode's end."""
    first = max(0, me.clock.t - me.n + 1)
    sum_to_end(me, first)
    for tau in range(first, me.clock.t):
        past = recall(me, tau)
        bootstrap(me, past.reward, past.discount, last_state, terminated)
        move_toward(me, past.state, me.target)


class NStepTD(Predictor):
    """n-step temporal-difference prediction.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        n: The number of rewards before bootstrapping.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.

    Example:
        >>> import gymnasium
        >>> agent = NStepTD(gymnasium.make("FrozenLake-v1"), n=2, alpha=0.5)
        >>> agent.update(13, 2, 0.0, 14, False, False)
        >>> agent.update(14, 2, 1.0, 15, True, False)
        >>> agent.values[12:]
        array([0. , 0.5, 0.5, 0. ])
    """

    _rules = Rules(follow_policy, n_step_td, finish_n_step_td)
    n = Setting()

    def __init__(
        self,
        env: Any,
        *,
        n: int = 1,
        alpha: Scheduled | None = 0.1,
        gamma: ArrayLike = 1.0,
        policy: Policy = None,
        initial: ArrayLike = 0.0,
        features: ArrayLike | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, policy, initial, seed, features, alpha=alpha, gamma=gamma)
        self._declare_n(n)
