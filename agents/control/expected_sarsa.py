"""Expected Sarsa."""

from agents.control.base import Controller, expected_value
from agents.core.action_values import move_toward
from agents.core.compile import rule
from agents.core.exploration import explore, explore_chances
from agents.core.learner import Learner, Step
from agents.core.loops import Rules


@rule
def expected_sarsa(me: Learner, step: Step) -> None:
    """Bootstrap from the mean over the next action (Sutton and Barto, equation 6.9).

    Q(S, A) ← Q(S, A) + α [R + γ Σ_a π(a | S') Q(S', a) - Q(S, A)]
    """
    future = 0.0 if step.terminated else expected_value(me, step.next_state)
    move_toward(me, step.state, step.action, step.reward + me.gamma * future, me.alpha)


class ExpectedSarsa(Controller):
    """One-step Expected Sarsa. It takes the arguments of `QLearning`, which it is at ε = 0."""

    _rules = Rules(explore, expected_sarsa, chances=explore_chances)
