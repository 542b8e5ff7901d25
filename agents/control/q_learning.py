"""Q-learning."""

from agents.blocks.choosing import greatest
from agents.blocks.estimates import step_size
from agents.control.base import Controller


class QLearning(Controller):
    """Q-learning: the greedy policy's values, however it explores (Sutton and Barto, section 6.5).

    Q(S, A) ← Q(S, A) + α [R + γ max_a Q(S', a) - Q(S, A)]

    Args:
        env: A single or vector environment with `Discrete` spaces.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Bootstrap from the best next action."""
        G = r + self.gamma * (0.0 if terminated else greatest(self.masked(self.Q[s2], s2)))
        self.N[s, a] += 1
        self.Q[s, a] += step_size(self.alpha, self.N[s, a]) * (G - self.Q[s, a])  # (6.8)
