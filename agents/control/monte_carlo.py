"""Monte Carlo control."""

from agents.blocks.estimates import step_size
from agents.blocks.window import Window
from agents.control.base import Controller
from agents.core.fields import setting, table


class MonteCarloControl(Controller):
    """On-policy Monte Carlo control (Sutton and Barto, section 5.4).

    G = R_{t+1} + γ R_{t+2} + ... + γ^(T-t-1) R_T, plus γ^(T-t) E[Q(S_T, A)] if truncated
    Q(S_t, A_t) ← Q(S_t, A_t) + α [G - Q(S_t, A_t)]

    Args:
        env: A single or vector environment with discrete spaces.
        alpha: The step size, or None for sample averages.
        first_visit: Learn only from each state and action's first visit in an episode.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    alpha: float | None = setting(None, low=0)
    first_visit: bool = False
    episode = Window()
    number = table(dtype=int)  # of this episode
    last_seen = table("state", "action", dtype=int)  # the episode of each pair's latest update

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Wait for the episode's end."""
        self.episode.add(s, a, r)

    def finish(self, s: int, terminated: bool) -> None:
        """Update the episode's actions, oldest first."""
        self.number += 1
        while len(self.episode) > 0:
            rewards, discount = self.episode.discounted(self.gamma)
            state, a, _ = self.episode.pop()
            if self.first_visit and self.last_seen[state, a] == self.number:
                continue
            self.last_seen[state, a] = self.number
            G = rewards + discount * (0.0 if terminated else self.expected_value(s))
            self.N[state, a] += 1
            self.Q[state, a] += step_size(self.alpha, self.N[state, a]) * (G - self.Q[state, a])
