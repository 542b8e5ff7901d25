"""What the control agents share: a table of action values, and exploration."""

from numpy.typing import ArrayLike

from agents.blocks.exploring import Explorer
from agents.core.fields import setting, table


class Controller(Explorer):
    """An agent that learns action values `Q` while it explores."""

    alpha: float | None = setting(0.1, low=0)
    gamma: float = setting(1.0, low=0, high=1, scheduled=False)
    initial: ArrayLike = 0.0
    Q = table("state", "action", start="initial")

    def expected_value(self, s: int) -> float:
        """Return Σ_a π(a | s) Q(s, a), where π is the agent's own exploration."""
        pi, value = self.chances(s), 0.0
        for a in range(self.n_actions):
            value += pi[a] * self.Q[s, a]
        return value
