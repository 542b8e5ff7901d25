"""Dyna-Q."""

from agents.control.q_learning import QLearning
from agents.core.fields import setting, table


class DynaQ(QLearning):
    """Q-learning from real steps and from remembered ones (Sutton and Barto, section 8.2).

    Model(S, A) ← R, S'

    Each planning step draws a state that it has acted in, and then an action that it took there.
    The model keeps only the latest outcome, so it suits a deterministic problem.

    Args:
        env: A single or vector environment with discrete spaces.
        planning: The number of remembered steps after each real one. With 0 it is Q-learning.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions, and of remembered steps.
    """

    planning: int = setting(5, low=0)
    model_r, model_s2 = table("state", "action"), table("state", "action", dtype=int)
    model_terminated = table("state", "action", dtype=bool)
    # Two lists, each with its length: the states acted in, and the actions tried in each.
    seen, n_seen = table("state", dtype=int), table(dtype=int)
    tried, n_tried = table("state", "action", dtype=int), table("state", dtype=int)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Remember the step, learn from it, and plan."""
        self.remember(s, a, r, s2, terminated)
        super().learn(s, a, r, s2, terminated)
        for _ in range(self.planning):
            s = self.seen[int(self.rng.random() * self.n_seen)]
            a = self.tried[s, int(self.rng.random() * self.n_tried[s])]
            super().learn(
                s, a, self.model_r[s, a], self.model_s2[s, a], self.model_terminated[s, a]
            )

    def remember(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Put a step into the model."""
        if self.n_tried[s] == 0:
            self.seen[self.n_seen] = s
            self.n_seen += 1
        if self.N[s, a] == 0:
            self.tried[s, self.n_tried[s]] = a
            self.n_tried[s] += 1
        self.model_r[s, a], self.model_s2[s, a], self.model_terminated[s, a] = r, s2, terminated
