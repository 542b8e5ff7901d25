"""The gradient bandit."""

from agents.bandits.averager import Averager
from agents.blocks.choosing import LatestSoftmax, draw
from agents.blocks.exploring import HasProbabilities
from agents.core.arrays import Floats
from agents.core.fields import setting, table


class GradientBandit(Averager, HasProbabilities):
    """Learns a preference H for each arm, and pulls by their softmax π (Sutton and Barto, 2.8).

    H(a) ← H(a) + α (R - baseline) (1[a = A] - π(a))

    `q` holds each arm's mean reward, which plays no part in its choices.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        alpha: The step size.
        baseline: Compare each reward with the context's mean so far, itself included, and not 0.
        seed: Seeds the choice of arms.
    """

    alpha: float = setting(0.1, low=0)
    baseline: bool = True
    H = table("state", "action")
    mean_reward = table("state")
    _softmax = LatestSoftmax()

    def choose(self, s: int) -> int:
        """Return an arm."""
        return draw(self.chances(s), self.rng)

    def chances(self, s: int) -> Floats:
        """Return π, the chance that `choose(s)` gives each arm."""
        return self._softmax.of(self.masked(self.H[s], s))  # (2.11)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Climb the gradient of expected reward."""
        super().learn(s, a, r, s2, terminated)
        self.mean_reward[s] += (r - self.mean_reward[s]) / self.N[s].sum()
        change = self.alpha * (r - self.mean_reward[s] if self.baseline else r)
        H, pi = self.H[s], self.chances(s)
        for b in range(self.n_actions):
            H[b] += change * ((b == a) - pi[b])  # (2.12)

    @property
    def preferences(self) -> Floats:
        """A read-only copy of the preferences H, in the shape of `q`."""
        return self._shown("H")
