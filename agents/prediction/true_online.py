"""True online TD(λ)."""

from agents.blocks.traces import Traces
from agents.core.fields import setting, table
from agents.prediction.base import Predictor


class TrueOnlineTDLambda(Predictor):
    """True online TD(λ): the on-line λ-return, step for step (Sutton and Barto, section 12.5).

    The dutch trace e has α folded in, which keeps the match exact when α changes.
    V_old is V(S) as it was before the previous update.

    δ = R + γ V(S') - V_old
    e(S) ← e(S) + α [1 - e(S)]
    V(S) ← V(S) - α [V(S) - V_old];  V ← V + δ e;  e ← γ λ e

    Args:
        env: A single or vector environment with `Discrete` spaces.
        lambda_: The decay of the traces. 0 gives TD(0).
        alpha: The step size.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values.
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
        e = self.e[s] if self.z[s] > 0 else 0.0
        self.e[s] = e + self.alpha * (1 - e)
        self.z.visit(s)
        self.V[s] -= self.alpha * (self.V[s] - V_old)
        for state in self.z.active():
            self.V[state] += delta * self.e[state]
            self.e[state] *= self.gamma * self.lambda_
        self.z.decay(self.gamma * self.lambda_)

    def finish(self, s: int, terminated: bool) -> None:
        """Clear the traces."""
        self.z.decay(0.0)
        self.under_way = False
