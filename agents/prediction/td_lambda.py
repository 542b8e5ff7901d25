"""TD(λ) with eligibility traces."""

import numpy as np

from agents.blocks.estimates import weights_of
from agents.blocks.traces import FeatureTraces, Traces, trace_kind
from agents.core.arrays import Floats
from agents.core.fields import Field, Part, setting, table
from agents.prediction.base import LinearPredictor


def _timing(given: object, outline: object) -> str:
    if not isinstance(given, str) or given not in ("step", "episode"):
        raise ValueError(f"updates must be 'step' or 'episode', got {given!r}")
    return given


class TDLambda(LinearPredictor):
    """TD(λ) prediction (Sutton and Barto, section 12.2).

    δ = R + γ V(S') - V(S)
    z ← z + x(S);  w ← w + α δ z;  z ← γ λ z

    With no `features`, w is the table V, and x(S) is 1 at S and 0 elsewhere.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives TD(0).
        alpha: The step size.
        trace: Whether a visit adds 1 to a trace (`"accumulating"`) or sets it (`"replacing"`).
        updates: Change w at each `"step"`, or by their sum after the `"episode"` (Sutton, 1988).
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.
    """

    alpha: float = setting(0.1, low=0)
    lambda_: float = setting(0.8, low=0, high=1, scheduled=False)
    trace: str = setting("accumulating", read=trace_kind)
    updates: str = setting("step", read=_timing)
    z = Traces()
    pending = table("feature", follows="alpha")  # the sum of the changes that wait

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Share the TD error among recent states."""
        delta = r + self.gamma * (0.0 if terminated else self.V[s2]) - self.V[s]  # (12.6)
        self.z.visit(s, self.trace == "replacing")
        w = weights_of(self.V) if self.updates == "step" else self.pending
        change = self.alpha * delta
        for i in self.z.active():
            w[i] += change * self.z[i]  # (12.7)
        self.z.decay(self.gamma * self.lambda_)  # (12.5)

    def finish(self, s: int, terminated: bool) -> None:
        """Clear the traces, and make the changes that wait."""
        self.z.decay(0.0)
        if self.updates == "episode":
            w = weights_of(self.V)
            for i in range(len(w)):
                w[i] += self.pending[i]
                self.pending[i] = 0.0

    def _linear_fields(self, features: Floats) -> dict[str, Field | Part]:
        if self._settings["trace"] == "replacing" and not np.isin(features, (0, 1)).all():
            raise ValueError("trace='replacing' needs features that are all 0 or 1")
        return super()._linear_fields(features) | {"z": FeatureTraces(features)}
