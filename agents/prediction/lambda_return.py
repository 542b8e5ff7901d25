"""The off-line λ-return algorithm."""

from agents.blocks.estimates import step_size
from agents.blocks.window import Window
from agents.core.fields import setting, table
from agents.core.inventory import WINDOW
from agents.prediction.base import LinearPredictor


class LambdaReturn(LinearPredictor):
    """Off-line λ-return prediction: the forward view of TD(λ) (Sutton and Barto, section 12.1).

    G_t = R_{t+1} + γ [(1 - λ) V(S_{t+1}) + λ G_{t+1}], with V as the episode began
    V(S_t) ← V(S_t) + α [G_t - V(S_t)]

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The weight of longer returns. 1 gives Monte Carlo.
        alpha: The step size, or None for sample averages, which need a table.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.
    """

    lambda_: float = setting(0.8, low=0, high=1, scheduled=False)
    N = table("state", dtype=int)
    episode = Window()
    G = table(WINDOW, follows="alpha")

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Wait for the episode's end."""
        self.episode.add(s, a, r)

    def finish(self, s: int, terminated: bool) -> None:
        """Find every target, and then update oldest first."""
        future = 0.0 if terminated else self.V[s]
        for t in range(len(self.episode) - 1, -1, -1):
            state, _, r = self.episode[t]
            self.G[t] = r + self.gamma * future  # (12.2)
            future = (1 - self.lambda_) * self.V[state] + self.lambda_ * self.G[t]
        for t in range(len(self.episode)):
            state, _, _ = self.episode.pop()
            self.N[state] += 1
            alpha = step_size(self.alpha, self.N[state])
            self.V[state] += alpha * (self.G[t] - self.V[state])  # (12.4)
