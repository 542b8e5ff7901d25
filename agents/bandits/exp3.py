"""Exp3, which assumes nothing of how the rewards come about."""

from agents.bandits.averager import BoundedAverager
from agents.blocks.choosing import draw, softmax
from agents.blocks.exploring import HasProbabilities
from agents.core.arrays import Floats
from agents.core.fields import setting, table


class Exp3(BoundedAverager, HasProbabilities):
    """Pulls by exponential weights on each arm's estimated total reward S (Auer et al., 2002).

    π(a) = (1 - ε) exp(ε S(a) / K) / Σ_b exp(ε S(b) / K) + ε / K, over the K arms
    S(A) ← S(A) + (R / trials) / π(A)

    `q` holds each arm's mean reward, which plays no part in its choices.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        epsilon: The share of uniform pulls, which also sets the rate of learning. It is often
            written γ.
        trials: The greatest reward. The least is 0.
        seed: Seeds the choice of arms.
    """

    epsilon: float = setting(0.1, low=0, high=1, above=True)
    S = table("state", "action")

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        legal, K = self.legal[s], 0
        for a in range(self.n_actions):
            K += 1 if legal[a] else 0
        pi = softmax(self.masked(self.S[s], s), K / self.epsilon, self.chance_row)
        for a in range(self.n_actions):
            pi[a] = (1 - self.epsilon) * pi[a] + self.epsilon / K if legal[a] else 0.0
        return pi

    def choose(self, s: int) -> int:
        """Return an arm."""
        return draw(self.chances(s), self.rng)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Credit the arm. Dividing by its chance makes up for the pulls that it misses."""
        if r > 0:
            self.S[s, a] += r / self.trials / self.chances(s)[a]
        super().learn(s, a, r, s2, terminated)

    def _takes(self, s: int, a: int) -> bool:
        return bool(self.legal[s, a])
