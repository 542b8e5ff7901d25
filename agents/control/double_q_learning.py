"""Double Q-learning."""

from agents.blocks.choosing import greedy
from agents.blocks.estimates import step_size
from agents.control.base import Controller
from agents.core.arrays import Floats
from agents.core.fields import table


class DoubleQLearning(Controller):
    """Q-learning without its maximization bias (Sutton and Barto, section 6.7).

    Q1(S, A) ← Q1(S, A) + α [R + γ Q2(S', argmax_a Q1(S', a)) - Q1(S, A)]

    On the toss of a coin, Q1 and Q2 swap roles. It explores around their mean, which is `q`.

    Args:
        env: A single or vector environment with discrete spaces.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions, and the coin.
    """

    Q1, Q2 = table("state", "action", start="initial"), table("state", "action", start="initial")
    N1, N2 = table("state", "action", dtype=int), table("state", "action", dtype=int)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Update one of the two tables."""
        if self.rng.random() < 0.5:
            G = r + self.gamma * (0.0 if terminated else self.judged(self.Q1, self.Q2, s2))
            self.N1[s, a] += 1
            self.Q1[s, a] += step_size(self.alpha, self.N1[s, a]) * (G - self.Q1[s, a])  # (6.10)
        else:
            G = r + self.gamma * (0.0 if terminated else self.judged(self.Q2, self.Q1, s2))
            self.N2[s, a] += 1
            self.Q2[s, a] += step_size(self.alpha, self.N2[s, a]) * (G - self.Q2[s, a])
        self.N[s, a] += 1
        self.Q[s, a] = (self.Q1[s, a] + self.Q2[s, a]) / 2

    def judged(self, chooser: Floats, judge: Floats, s: int) -> float:
        """Return one table's value for the action that the other thinks best."""
        return float(judge[s, greedy(self.masked(chooser[s], s), self.rng)])
