"""Batch TD(0) and batch Monte Carlo (Sutton and Barto, section 6.3).

Presenting all the data again and again, with a small step size, converges to the values at which
each state's errors sum to zero. Those are solved for directly, after every episode.
"""

from agents.blocks.equations import Equations
from agents.blocks.window import Window
from agents.prediction.base import Predictor


class BatchTD(Predictor):
    """TD(0) run to convergence on all episodes so far: the values of the observed model.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The values of states that have not been visited.
        seed: Seeds the choice of actions.
    """

    targets = Equations()

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Add the target R + γ V(S')."""
        self.targets.add(s, r, 0.0 if terminated else self.gamma, s2)

    def finish(self, s: int, terminated: bool) -> None:
        """Solve."""
        self.targets.solve(self.V)


class BatchMonteCarlo(Predictor):
    """Every-visit Monte Carlo run to convergence on all episodes so far: the mean returns.

    It takes the arguments of `BatchTD`.
    """

    targets = Equations()
    episode = Window()

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Wait for the episode's end."""
        self.episode.add(s, a, r)

    def finish(self, s: int, terminated: bool) -> None:
        """Add every visit's return as a target, and solve."""
        while len(self.episode) > 0:
            rewards, discount = self.episode.discounted(self.gamma)
            self.targets.add(self.episode.pop()[0], rewards, 0.0 if terminated else discount, s)
        self.targets.solve(self.V)
