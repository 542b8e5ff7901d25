"""What the prediction agents share: a fixed policy and a table of state values."""

import numpy as np
from numpy.typing import ArrayLike

from agents.blocks.choosing import draw
from agents.blocks.estimates import LinearValues
from agents.blocks.sampling import Followed
from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.core.fields import Field, Part, setting, table
from agents.core.policy import policy_table
from agents.core.settings import read_only
from agents.prediction.features import checked


class Predictor(Agent):
    """An agent that follows a fixed policy, and learns its state values `V`."""

    gamma: float = setting(1.0, low=0, high=1, scheduled=False)
    initial: ArrayLike = 0.0
    policy: Floats = setting(None, read=policy_table)
    V = table("state", start="initial", follows="alpha")
    _followed = Followed(np.zeros((0, 0)))  # until the settings are known

    def choose(self, s: int) -> int:
        """Draw an action from the policy, or from `behavior` if there is one."""
        return draw(self._followed.chances[s], self.rng)

    @property
    def weights(self) -> Floats:
        """A read-only copy of the features' weights, or of `values` if there are no features."""
        return read_only(self.V.w) if hasattr(self.V, "w") else self.values

    def _followed_setting(self) -> str:
        """Return the name of the setting that actions are drawn from."""
        return "policy"

    def _takes(self, s: int, a: int) -> bool:
        return not self._followed.is_binding or self._followed.chances[s, a] > 0

    def _own_fields(self) -> dict[str, Field | Part]:
        name = self._followed_setting()
        # The default policy makes no claim about logged actions, nor does a subclass's own choice.
        is_binding = draws_actions(type(self)) and name not in self._unset
        followed = Followed(self._settings[name], is_binding)
        return super()._own_fields() | {"_followed": followed}


def draws_actions(cls: type[Predictor]) -> bool:
    """Return whether a class leaves its actions to `Predictor.choose`."""
    return (cls.act, cls.choose) == (Agent.act, Predictor.choose)


class LinearPredictor(Predictor):
    """A predictor whose `V` is a table or, given `features`, a linear function of them."""

    alpha: float | None = setting(0.1, low=0)
    features: Floats | None = setting(None, read=checked)

    def _table_in(self, name: str, lanes: Ints | slice = slice(None)) -> Floats:
        if name == "V" and self.features is not None:
            return self.V.w[lanes] @ self.features.T  # type: ignore[no-any-return]
        return super()._table_in(name, lanes)

    def _own_fields(self) -> dict[str, Field | Part]:
        features = self._settings["features"]
        return super()._own_fields() | ({} if features is None else self._linear_fields(features))

    def _linear_fields(self, features: Floats) -> dict[str, Field | Part]:
        """Return the parts that stand in for tables when there are features."""
        return {"V": LinearValues(features)}

    def _check(self, settings: dict[str, object]) -> None:
        if settings.get("alpha", "a property") is None and settings["features"] is not None:
            raise ValueError("alpha must be a number with features, got None")
