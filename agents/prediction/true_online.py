"""True online TD(λ)."""

from agents.blocks.estimates import Linear, weights_of
from agents.blocks.traces import FeatureTraces, Traces
from agents.core.arrays import Floats
from agents.core.fields import Field, Part, setting, table
from agents.prediction.base import LinearPredictor


class TrueOnlineTDLambda(LinearPredictor):
    """True online TD(λ): the on-line λ-return, step for step (Sutton and Barto, section 12.5).

    The dutch trace e has α folded in, which keeps the match exact when α changes.
    V_old is V(S) as it was before the previous update.

    δ = R + γ V(S') - V_old
    e ← e + α [1 - e · x(S)] x(S)
    w ← w - α [V(S) - V_old] x(S) + δ e;  e ← γ λ e

    With no `features`, w is the table V, and x(S) is 1 at S and 0 elsewhere.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives TD(0).
        alpha: The step size.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.
    """

    alpha: float = setting(0.1, low=0)
    lambda_: float = setting(0.8, low=0, high=1, scheduled=False)
    e = table("state", follows="alpha")
    z = Traces()  # Where this plain trace has died away, so has e.
    V_old = table(follows="alpha")
    under_way = table(dtype=bool)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Share the error among recent states."""
        V_old = self.V_old if self.under_way else self.V[s]
        self.V_old, self.under_way = self.V[s2], True
        delta = r + self.gamma * (0.0 if terminated else self.V[s2]) - V_old
        self.e[s] += self.alpha * (1 - self.e[s])
        self.z.visit(s)
        self.V[s] -= self.alpha * (self.V[s] - V_old)
        w, e = weights_of(self.V), weights_of(self.e)
        for i in self.z.active():
            w[i] += delta * e[i]
            e[i] *= self.gamma * self.lambda_
        self.z.decay(self.gamma * self.lambda_)

    def finish(self, s: int, terminated: bool) -> None:
        """Clear the traces."""
        e = weights_of(self.e)
        for i in self.z.active():
            e[i] = 0.0
        self.z.decay(0.0)
        self.under_way = False

    def _linear_fields(self, features: Floats) -> dict[str, Field | Part]:
        # With their signs, features could cancel in z and not in e.
        traces = {"e": Linear(features), "z": FeatureTraces(abs(features))}
        return super()._linear_fields(features) | traces
