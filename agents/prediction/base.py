"""What the prediction agents share: a fixed policy and a table of state values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.compile import rule
from agents.core.exploration import sample, total, uniform
from agents.core.learner import Floats, Learner, Step
from agents.core.loops import Rules
from agents.core.outline import Outline
from agents.core.policy import Policy, policy_table
from agents.core.settings import Setting
from agents.prediction import features as feature_tables
from agents.prediction.estimates import evaluate

_PER_STEP_SIZE = ("v", "target", "returns", "dutch", "old")  # the fields with a K axis


@rule
def follow_policy(me: Learner, state: int, u: float) -> int:
    """Draw an action from the fixed policy. A table with no rows stands for the uniform one."""
    table = me.policy[0]
    if len(table) == 0:
        return uniform(table.shape[1], u)
    return sample(table[state], u * total(table[state]))


@rule
def _learn_nothing(me: Learner, step: Step) -> None:
    pass


class Actor(Agent):
    """An agent that follows a fixed policy."""

    _rules = Rules(follow_policy, _learn_nothing)
    policy = Setting()

    def __init__(self, env: Any, policy: Policy, seed: int | None) -> None:
        super().__init__(env, seed)
        table = np.zeros((0, self._actions.n))
        outline = Outline(env)
        if policy is not None or not outline.legal.all():
            table = policy_table(policy, outline)
            self._settings["policy"] = table
        self._keep(policy=(table,))


class Predictor(Actor):
    """An agent that learns the state values of its policy."""

    alpha = Setting()
    gamma = Setting()
    initial = Setting()
    features = Setting()

    def __init__(
        self,
        env: Any,
        policy: Policy,
        initial: ArrayLike,
        seed: int | None,
        features: ArrayLike | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(env, policy, seed)
        size = self._observations.n
        if features is not None:
            self._settings["features"] = table = feature_tables.checked(features, size)
            self._keep(features=feature_tables.sparse(table))
            size, self._can_average = table.shape[1], False
        self._declare(**settings)
        self._keep(
            alpha=self._me.alpha[:, None].copy() if "alpha" in settings else None,
            v=self._table(initial, size)[..., None],
            counts=self._zeros(self._observations.n, dtype=np.int64),
            target=self._zeros(1),
        )

    @property
    def values(self) -> Floats:
        """The estimated value of each observation: a read-only copy."""
        return self._shown(self._values(slice(None)))  # type: ignore[no-any-return]

    @property
    def weights(self) -> Floats:
        """The weight of each feature, or `values` if there are none: a read-only copy."""
        return self._shown(self._me.v[..., 0])  # type: ignore[no-any-return]

    def _values(self, lanes: Any) -> Floats:
        v: Floats = self._me.v[lanes]
        if self._me.features is None:
            return v[..., 0]
        values = np.empty((len(v), self._observations.n))
        evaluate(v, self._me.features, values)
        return values

    def _use_step_sizes(self, alphas: Floats) -> None:
        """Make this unused learner into one for each of `alphas`, for a sweep's replay."""
        for name in _PER_STEP_SIZE:
            if (narrow := getattr(self._me, name)) is not None:
                self._keep(**{name: _aligned(narrow.repeat(len(alphas), axis=-1))})
        self._keep(alpha=_aligned(alphas[None]))


def _aligned(array: Floats) -> Floats:
    """Return a copy that starts on a cache line, where vector instructions are faster."""
    room = np.empty(array.size + 8)
    first = -room.ctypes.data % 64 // 8
    copy = room[first : first + array.size].reshape(array.shape)
    copy[...] = array
    return copy
