"""Explore, then commit."""

import math

from agents.bandits.averager import Averager
from agents.blocks.choosing import epsilon_greedy_chances, greatest, greedy
from agents.blocks.exploring import HasProbabilities
from agents.core.arrays import Floats
from agents.core.fields import setting, table


class ExploreThenCommit(Averager, HasProbabilities):
    """Pulls every arm `pulls` times, in rounds, and then for ever the one that paid most.

    `q` goes on averaging, but the choice is never revised.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        pulls: How often to try each arm, in each context.
        seed: Seeds the order within each round, and the breaking of a tie.
    """

    pulls: int = setting(10, low=1)
    merit = table("state", "action")  # each arm's mean over those pulls, or ∞ once it is chosen
    need = table("action")  # room for -N, which is greatest for the least tried arm

    def priorities(self, s: int) -> Floats:
        """Return -N while some arm has had too few pulls, and then the merits."""
        for a in range(self.n_actions):
            self.need[a] = -self.N[s, a] if self.legal[s, a] else -math.inf
        return self.need if greatest(self.need) > -self.pulls else self.masked(self.merit[s], s)

    def choose(self, s: int) -> int:
        """Return an arm."""
        a = greedy(self.priorities(s), self.rng)
        if self.N[s, a] >= self.pulls:
            self.merit[s, a] = math.inf  # So even a tie is settled once.
        return a

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        return epsilon_greedy_chances(self.priorities(s), 0.0, self.chance_row)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Average the arm's rewards."""
        super().learn(s, a, r, s2, terminated)
        if self.N[s, a] == self.pulls:
            self.merit[s, a] = self.Q[s, a]
