"""What the agents that take `behavior=` share."""

from typing import Any

import numpy as np

from agents.blocks.sampling import OnPolicy, Ratios
from agents.core.arrays import Floats
from agents.core.checks import show
from agents.core.fields import Field, Part, setting, table
from agents.core.outline import Outline
from agents.core.policy import Policy, policy_table
from agents.prediction.base import LinearPredictor


def _behavior_table(given: Policy, outline: Outline) -> Floats | None:
    if given is None:
        return None
    uniform = policy_table(None, outline)
    if isinstance(given, str) and given == "uniform":
        return uniform
    try:
        chances = policy_table(given, outline)
    except ValueError as error:
        raise ValueError(f"behavior must be 'uniform' or a valid policy: {error}") from error
    return np.where(outline.exits[:, None], uniform, chances)  # So an exit needs no coverage.


class OffPolicyPredictor(LinearPredictor):
    """A predictor that may follow `behavior`, and still learn the values of `policy`."""

    behavior: Floats | None = setting(None, read=_behavior_table)
    N = table("state", dtype=int)
    ratios = OnPolicy()

    def _followed_setting(self) -> str:
        return "policy" if self._settings["behavior"] is None else "behavior"

    def _own_fields(self) -> dict[str, Field | Part]:
        policy, behavior = self._settings["policy"], self._settings["behavior"]
        ratios = {} if behavior is None else {"ratios": Ratios(policy, behavior)}
        return super()._own_fields() | ratios

    def _check(self, settings: dict[str, Any]) -> None:
        super()._check(settings)
        if settings["behavior"] is None:
            return
        for s, a in np.argwhere((settings["policy"] > 0) & (settings["behavior"] == 0)):
            obs = show(self._observations.member(int(s) + self._observations.start))
            raise ValueError(
                "behavior must give a chance to every action that policy takes, and never takes "
                f"action {a + self._actions.start} at observation {obs}"
            )
