"""n-step TD, from TD(0) at n = 1 to Monte Carlo at large n."""

from agents.blocks.estimates import step_size
from agents.blocks.window import Window
from agents.core.fields import setting
from agents.prediction.off_policy import OffPolicyPredictor


class NStepTD(OffPolicyPredictor):
    """n-step temporal-difference prediction (Sutton and Barto, sections 7.1 and 7.3).

    G = R_{τ+1} + γ R_{τ+2} + ... + γ^(n-1) R_{τ+n} + γ^n V(S_{τ+n})
    ρ = the product of π(A | S) / b(A | S) over those n steps, which is 1 with no `behavior`
    V(S_τ) ← V(S_τ) + α ρ [G - V(S_τ)]

    Args:
        env: A single or vector environment with `Discrete` spaces.
        n: The number of rewards before bootstrapping.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        policy: The policy π to evaluate; uniform by default.
        behavior: A policy b to follow in place of π, or `"uniform"`.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.

    Example:
        >>> import gymnasium
        >>> agent = NStepTD(gymnasium.make("FrozenLake-v1"), n=2, alpha=0.5)
        >>> agent.update(13, 2, 0.0, 14, False, False)
        >>> agent.update(14, 2, 1.0, 15, True, False)
        >>> agent.values[12:]
        array([0. , 0.5, 0.5, 0. ])
    """

    n: int = setting(1, low=1)
    recent = Window()

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Update the state of n steps ago."""
        self.recent.add(s, a, r)
        self.ratios.add(s, a)
        if len(self.recent) == self.n:
            self.update_oldest(s2, terminated)

    def finish(self, s: int, terminated: bool) -> None:
        """Make the last n - 1 updates. Their returns stop at the episode's end."""
        while len(self.recent) > 0:
            self.update_oldest(s, terminated)

    def update_oldest(self, s2: int, terminated: bool) -> None:
        """Move the oldest waiting state toward its return, which bootstraps from `s2`."""
        rewards, discount = self.recent.discounted(self.gamma)
        s, _, _ = self.recent.pop()
        G = rewards + discount * (0.0 if terminated else self.V[s2])  # (7.1)
        rho = self.ratios.pop()  # (7.10)
        self.N[s] += 1
        self.V[s] += step_size(self.alpha, self.N[s]) * rho * (G - self.V[s])  # (7.2), (7.9)
