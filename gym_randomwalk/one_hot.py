"""One-hot observations, for code that needs a `Box`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray


class OneHot(
    gymnasium.ObservationWrapper[NDArray[np.float32], Any, Any],
    gymnasium.utils.RecordConstructorArgs,
):
    """Turn a `Discrete(n)` observation into n floats, one of which is 1.

    Unlike Gymnasium's `FlattenObservation`, this wrapper can be pickled.
    """

    only_encodes = True  # so exact answers can see through it

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        space = env.observation_space
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise ValueError(f"OneHot needs a Discrete observation space, got {space}")
        self._size, self._start = int(space.n), int(space.start)
        self.observation_space = gymnasium.spaces.Box(0, 1, (self._size,), np.float32)

    def observation(self, observation: int) -> NDArray[np.float32]:
        """Return the encoding of one observation."""
        encoded = np.zeros(self._size, np.float32)
        encoded[observation - self._start] = 1
        return encoded
