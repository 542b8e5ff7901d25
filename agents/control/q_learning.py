"""Q-learning."""

from agents.control.base import Controller
from agents.core.action_values import move_toward
from agents.core.compile import rule
from agents.core.exploration import explore, explore_chances, greatest
from agents.core.learner import Learner, Step
from agents.core.loops import Rules


@rule
def q_learning(me: Learner, step: Step) -> None:
    """Bootstrap from the best next action (Sutton and Barto, equation 6.8).

    Q(S, A) ← Q(S, A) + α [R + γ max_a Q(S', a) - Q(S, A)]
    """
    future = 0.0 if step.terminated else greatest(me.q[step.next_state])
    move_toward(me, step.state, step.action, step.reward + me.gamma * future, me.alpha)


class QLearning(Controller):
    """Q-learning: learns the greedy policy's values, however it explores.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(explore, q_learning, chances=explore_chances)
