"""What the bandit agents that act on their estimates share."""

from numpy.typing import ArrayLike

from agents.blocks.estimates import step_size
from agents.blocks.exploring import HasProbabilities
from agents.core.fields import setting, table


class Estimator(HasProbabilities):
    """An agent that estimates each arm's mean reward `Q`, in each context."""

    alpha: float | None = setting(None, low=0)
    initial: ArrayLike = 0.0
    Q = table("state", "action", start="initial")
    N = table("state", "action", dtype=int)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Apply Q(A) ← Q(A) + α [R - Q(A)] (Sutton and Barto, equations 2.3 and 2.5)."""
        self.N[s, a] += 1
        self.Q[s, a] += step_size(self.alpha, self.N[s, a]) * (r - self.Q[s, a])
