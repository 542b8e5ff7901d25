"""Expected Sarsa."""

from agents.blocks.estimates import step_size
from agents.control.base import Controller


class ExpectedSarsa(Controller):
    """One-step Expected Sarsa (Sutton and Barto, section 6.6).

    Q(S, A) ← Q(S, A) + α [R + γ Σ_a π(a | S') Q(S', a) - Q(S, A)]

    It takes the arguments of `QLearning`, which it is at ε = 0.
    """

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Bootstrap from the mean over the next action."""
        G = r + self.gamma * (0.0 if terminated else self.expected_value(s2))
        self.N[s, a] += 1
        self.Q[s, a] += step_size(self.alpha, self.N[s, a]) * (G - self.Q[s, a])  # (6.9)
