"""Batch TD(λ) and batch Monte Carlo (Sutton, 1988; Sutton and Barto, section 6.3).

Presenting all the data again and again, with a small step size, converges to the values at which
each state's errors sum to zero. Those are solved for directly, after every episode.
"""

from agents.blocks.equations import Equations
from agents.blocks.traces import Traces
from agents.blocks.window import Window
from agents.core.fields import setting
from agents.prediction.base import Predictor


class BatchTD(Predictor):
    """TD(λ) run to convergence on all episodes so far: each value is the mean of its λ-returns.

    G_t = R_{t+1} + γ [(1 - λ) V(S_{t+1}) + λ G_{t+1}]

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: 0 gives the values of the observed model, and 1 gives batch Monte Carlo.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The values of states that have not been visited.
        seed: Seeds the choice of actions.
    """

    lambda_: float = setting(0.0, low=0, high=1, scheduled=False)
    targets = Equations()
    z = Traces()  # the weight of the next step in each state's λ-returns

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Add this step to the λ-returns of the states that led to it."""
        discount = 0.0 if terminated else self.gamma
        self.z.visit(s)
        for state in self.z.active():
            self.targets.add(state, r, discount, s2, self.z[state], self.lambda_)
        self.z.decay(discount * self.lambda_)

    def finish(self, s: int, terminated: bool) -> None:
        """End with V(s) any returns that were cut short, and solve."""
        for state in self.z.active():
            self.targets.add(state, 0.0, 1.0, s, self.z[state], 0.0)
        self.z.decay(0.0)
        self.targets.solve(self.V)


class BatchMonteCarlo(Predictor):
    """Every-visit Monte Carlo run to convergence on all episodes so far: the mean returns.

    It takes the arguments of `BatchTD`, except `lambda_`.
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
            state, _, _ = self.episode.pop()
            self.targets.add(state, rewards, 0.0 if terminated else discount, s, 1.0, 0.0)
        self.targets.solve(self.V)
