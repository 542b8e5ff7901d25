"""Monte Carlo prediction."""

from agents.blocks.estimates import step_size
from agents.blocks.window import Window
from agents.core.fields import table
from agents.prediction.off_policy import OffPolicyPredictor


class MonteCarlo(OffPolicyPredictor):
    """Monte Carlo prediction (Sutton and Barto, equation 6.1); with `features`, its gradient form.

    G = R_{t+1} + γ R_{t+2} + ... + γ^(T-t-1) R_T, plus γ^(T-t) V(S_T) if truncated
    ρ = the product of π(A | S) / b(A | S) from t to the end, which is 1 with no `behavior`
    V(S_t) ← V(S_t) + α [ρ G - V(S_t)], whose sample average is Σ ρ G / N (5.5)
    V(S_t) ← V(S_t) + α ρ [G - V(S_t)] if `weighted`, whose sample average is Σ ρ G / Σ ρ (5.6)

    Args:
        env: A single or vector environment with `Discrete` spaces.
        alpha: The step size, or None for sample averages, which need a table.
        first_visit: Learn only from each state's first visit in an episode.
        weighted: Use weighted importance sampling, and not the ordinary form.
        gamma: The discount.
        policy: The policy π to evaluate; uniform by default.
        behavior: A policy b to follow in place of π, or `"uniform"`.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.
    """

    alpha: float | None = None
    first_visit: bool = False
    weighted: bool = False
    episode = Window()
    C = table("state")  # Σ ρ
    number = table(dtype=int)  # of this episode
    last_seen = table("state", dtype=int)  # the episode of each state's latest update

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Wait for the episode's end."""
        self.episode.add(s, a, r)
        self.ratios.add(s, a)

    def finish(self, s: int, terminated: bool) -> None:
        """Update the episode's states, oldest first."""
        self.number += 1
        while len(self.episode) > 0:
            rewards, discount = self.episode.discounted(self.gamma)
            state, _, _ = self.episode.pop()
            rho = self.ratios.pop()  # (5.3)
            if self.first_visit and self.last_seen[state] == self.number:
                continue
            self.last_seen[state] = self.number
            G = rewards + discount * (0.0 if terminated else self.V[s])
            self.N[state] += 1
            if not self.weighted:
                self.V[state] += step_size(self.alpha, self.N[state]) * (rho * G - self.V[state])
            elif rho > 0:
                self.C[state] += rho
                share = rho / self.C[state] if self.alpha is None else self.alpha * rho
                self.V[state] += share * (G - self.V[state])  # (5.8)
