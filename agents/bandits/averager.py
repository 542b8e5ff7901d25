"""What the bandit agents that keep sample averages share."""

from agents.core.agent import Agent
from agents.core.fields import setting, table


class Averager(Agent):
    """An agent that keeps each arm's mean reward `Q` and its number of pulls `N`."""

    Q, N = table("state", "action"), table("state", "action", dtype=int)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Apply Q(A) ← Q(A) + [R - Q(A)] / N(A)."""
        self.N[s, a] += 1
        self.Q[s, a] += (r - self.Q[s, a]) / self.N[s, a]


class BoundedAverager(Averager):
    """An `Averager` that refuses a reward outside 0 to `trials`."""

    trials: int = setting(1, low=1)

    def _reward_range(self) -> tuple[float, float, str]:
        trials = self._settings["trials"]
        return 0, trials, f"with trials={trials}, reward"
