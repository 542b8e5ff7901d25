"""n-step Sarsa."""

from agents.blocks.estimates import step_size
from agents.blocks.window import Window
from agents.control.base import Controller
from agents.core.fields import setting


class NStepSarsa(Controller):
    """n-step Sarsa (Sutton and Barto, section 7.2).

    G = R_{τ+1} + ... + γ^(n-1) R_{τ+n} + γ^n Q(S_{τ+n}, A_{τ+n})
    Q(S_τ, A_τ) ← Q(S_τ, A_τ) + α [G - Q(S_τ, A_τ)]

    It learns A_{τ+n} from the next `update`, so `q` lags by a step.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        n: The number of rewards before bootstrapping.
        alpha: The step size, or None for sample averages.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    n: int = setting(1, low=1)
    recent = Window()

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Update the action of n steps ago, from the one that was really taken now."""
        if len(self.recent) == self.n:
            self.update_oldest(self.Q[s, a])
        self.recent.add(s, a, r)

    def finish(self, s: int, terminated: bool) -> None:
        """Make the last n updates. A truncation, with no next action, takes the expected one."""
        while len(self.recent) > 0:
            self.update_oldest(0.0 if terminated else self.expected_value(s))

    def update_oldest(self, future: float) -> None:
        """Move the oldest waiting action toward its return, which bootstraps from `future`."""
        rewards, discount = self.recent.discounted(self.gamma)
        s, a, _ = self.recent.pop()
        G = rewards + discount * future  # (7.4)
        self.N[s, a] += 1
        self.Q[s, a] += step_size(self.alpha, self.N[s, a]) * (G - self.Q[s, a])  # (7.5)
