"""Monte Carlo prediction."""

from agents.blocks.estimates import step_size
from agents.blocks.window import Window
from agents.core.fields import table
from agents.prediction.base import LinearPredictor


class MonteCarlo(LinearPredictor):
    """Monte Carlo prediction (Sutton and Barto, equation 6.1); with `features`, its gradient form.

    G = R_{t+1} + γ R_{t+2} + ... + γ^(T-t-1) R_T, plus γ^(T-t) V(S_T) if truncated
    V(S_t) ← V(S_t) + α [G - V(S_t)]

    Args:
        env: A single or vector environment with `Discrete` spaces.
        alpha: The step size, or None for sample averages, which need a table.
        first_visit: Learn only from each state's first visit in an episode.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.
    """

    alpha: float | None = None
    first_visit: bool = False
    episode = Window()
    number = table(dtype=int)  # of this episode
    last_seen = table("state", dtype=int)  # the episode of each state's latest update

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Wait for the episode's end."""
        self.episode.add(s, a, r)

    def finish(self, s: int, terminated: bool) -> None:
        """Update the episode's states, oldest first."""
        self.number += 1
        while len(self.episode) > 0:
            rewards, discount = self.episode.discounted(self.gamma)
            state, _, _ = self.episode.pop()
            if self.first_visit and self.last_seen[state] == self.number:
                continue
            self.last_seen[state] = self.number
            G = rewards + discount * (0.0 if terminated else self.V[s])
            self.N[state] += 1
            self.V[state] += step_size(self.alpha, self.N[state]) * (G - self.V[state])  # (6.1)
