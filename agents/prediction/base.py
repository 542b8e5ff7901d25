"""What the prediction agents share: a fixed policy and a table of state values."""

from typing import Any

from numpy.typing import ArrayLike

from agents.blocks.choosing import draw
from agents.blocks.estimates import LinearValues
from agents.core.agent import Agent
from agents.core.arrays import Floats
from agents.core.fields import setting, table
from agents.core.policy import policy_table
from agents.core.settings import read_only
from agents.prediction.features import checked


class Predictor(Agent):
    """An agent that follows a fixed policy, and learns its state values `V`."""

    gamma: float = setting(1.0, low=0, high=1, scheduled=False)
    initial: ArrayLike = 0.0
    policy: Floats = setting(None, read=policy_table)
    V = table("state", start="initial", follows="alpha")

    def choose(self, s: int) -> int:
        """Draw an action from the policy."""
        return draw(self.policy[s], self.rng)

    @property
    def weights(self) -> Floats:
        """A read-only copy of the features' weights, or of `values` if there are no features."""
        return read_only(self.V.w) if hasattr(self.V, "w") else self.values


class LinearPredictor(Predictor):
    """A predictor whose `V` is a table or, given `features`, a linear function of them."""

    alpha: float | None = setting(0.1, low=0)
    features: Floats | None = setting(None, read=checked)
    N = table("state", dtype=int)

    @property
    def values(self) -> Floats:
        """A read-only copy of each observation's estimated value."""
        return self._shown("V", None if self.features is None else self.V.w @ self.features.T)

    def _own_fields(self) -> dict[str, Any]:
        features = self._settings["features"]
        return self._fields | ({} if features is None else {"V": LinearValues(features)})

    def _check(self, settings: dict[str, Any]) -> None:
        if settings["alpha"] is None and settings["features"] is not None:
            raise ValueError("alpha must be a number with features, got None")
