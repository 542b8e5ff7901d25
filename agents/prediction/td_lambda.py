"""TD(λ) with eligibility traces."""

from agents.blocks.traces import Traces, trace_kind
from agents.core.fields import setting
from agents.prediction.base import Predictor


class TDLambda(Predictor):
    """TD(λ) prediction (Sutton and Barto, section 12.2).

    δ = R + γ V(S') - V(S)
    z(S) ← z(S) + 1;  V ← V + α δ z;  z ← γ λ z

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives TD(0).
        alpha: The step size.
        trace: Whether a visit adds 1 to a trace (`"accumulating"`) or sets it (`"replacing"`).
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values.
        seed: Seeds the choice of actions.
    """

    alpha: float = setting(0.1, low=0)
    lambda_: float = setting(0.8, low=0, high=1, scheduled=False)
    trace: str = setting("accumulating", read=trace_kind)
    z = Traces()

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Share the TD error among recent states."""
        delta = r + self.gamma * (0.0 if terminated else self.V[s2]) - self.V[s]  # (12.6)
        self.z.visit(s, self.trace == "replacing")
        change = self.alpha * delta
        for state in self.z.active():
            self.V[state] += change * self.z[state]  # (12.7)
        self.z.decay(self.gamma * self.lambda_)  # (12.5)

    def finish(self, s: int, terminated: bool) -> None:
        """Clear the traces."""
        self.z.decay(0.0)
