"""The table of action values, for control and bandit agents alike."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.compile import rule
from agents.core.learner import Floats, Ints, Learner, step_size
from agents.core.settings import Setting

NO_INITIAL: Any = object()  # for an agent that has no `initial` setting


@rule
def move_toward(me: Learner, state: int, action: int, target: float, alpha: float) -> None:
    """Apply Q(s, a) ← Q(s, a) + α [target - Q(s, a)]."""
    me.counts[state, action] += 1
    rate = step_size(alpha, me.counts[state, action])
    me.q[state, action] += rate * (target - me.q[state, action])


class ActionValues(Agent):
    """An agent with an estimate for each action in each observation."""

    alpha = Setting()
    initial = Setting()

    def __init__(self, env: Any, initial: ArrayLike, seed: int | None, **settings: Any) -> None:
        super().__init__(env, seed)
        self._declare(**settings)
        shape = self._observations.n, self._actions.n
        q = self._zeros(*shape) if initial is NO_INITIAL else self._table(initial, *shape)
        self._keep(q=q, counts=self._zeros(*shape, dtype=np.int64))

    @property
    def q(self) -> Floats:
        """The estimates, of shape `(n_observations, n_actions)`: a read-only copy."""
        return self._shown(self._me.q)  # type: ignore[no-any-return]

    @property
    def counts(self) -> Ints:
        """How often each action has been learned from, in the shape of `q`: a read-only copy."""
        return self._shown(self._me.counts)  # type: ignore[no-any-return]
