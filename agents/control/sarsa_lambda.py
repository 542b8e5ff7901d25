"""Sarsa(λ)."""

from agents.blocks.traces import Traces, trace_kind
from agents.blocks.window import Window
from agents.control.base import Controller
from agents.core.fields import setting


class SarsaLambda(Controller):
    """Sarsa with eligibility traces (Sutton and Barto, section 12.7).

    δ = R + γ Q(S', A') - Q(S, A)
    z(S, A) ← z(S, A) + 1;  Q ← Q + α δ z;  z ← γ λ z

    As in `NStepSarsa`, `q` lags by a step.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives one-step Sarsa.
        trace: Whether a visit adds 1 to a trace (`"accumulating"`) or sets it (`"replacing"`).
        alpha: The step size.
        gamma: The discount.
        epsilon: Explore by ε-greedy. This is the default, at 0.1.
        tau: Explore by softmax instead, at this temperature.
        initial: The starting action values.
        seed: Seeds the choice of actions.
    """

    alpha: float = setting(0.1, low=0)
    lambda_: float = setting(0.8, low=0, high=1, scheduled=False)
    trace: str = setting("accumulating", read=trace_kind)
    previous = Window()
    z = Traces("pair")

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Learn from the previous step, now that the action after it is known."""
        if len(self.previous) > 0:
            self.update_previous(self.Q[s, a])
        self.previous.add(s, a, r)

    def finish(self, s: int, terminated: bool) -> None:
        """Learn from the last step. A truncation, with no next action, takes the expected one."""
        self.update_previous(0.0 if terminated else self.expected_value(s))
        self.z.decay(0.0)

    def update_previous(self, future: float) -> None:
        """Share the previous step's TD error among recent actions."""
        s, a, r = self.previous.pop()
        delta = r + self.gamma * future - self.Q[s, a]
        self.N[s, a] += 1
        self.z.visit(s * self.n_actions + a, self.trace == "replacing")
        for pair in self.z.active():
            self.Q.flat[pair] += self.alpha * delta * self.z[pair]
        self.z.decay(self.gamma * self.lambda_)
