"""Which observations are exits, and which actions are legal, as far as an environment says."""

import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.core.arrays import Flags
from agents.core.layers import changes, is_wrapper, lanes_of, publishes, wrappers_of
from agents.core.spaces import Member, Span, spans

if TYPE_CHECKING:
    from agents.exact.model import Model


class Outline:
    """An environment's spaces, exits and legal actions. Its model is read only if one is asked for.

    Where nothing can be known, there are no exits and every action is legal.
    """

    def __init__(self, env: Any) -> None:
        self._env = env
        self.observations: Span
        self.observations, self.actions = spans(env)

    @cached_property
    def exits(self) -> Flags:
        """Whether each observation is only ever the last of an episode that terminates."""
        exits, inner = np.zeros(self.observations.n, bool), self._inner("observations")
        if hasattr(inner, "env_fns"):
            exits = np.all([lane.exits for lane in self._lanes], axis=0)
        elif _names_exits(inner):
            exits[np.array(inner.metadata["exits"], int) - self.observations.start] = True
        elif model := _model(inner):
            exits = model.exits
        return exits

    @cached_property
    def legal(self) -> Flags:
        """Whether each action may be taken in each observation."""
        inner = self._inner("observations", "actions")
        if hasattr(inner, "env_fns"):
            return self._legal_in_lanes()
        if inner is None and is_wrapper(self._env):
            self._warn_if_hidden()
        # Naming its exits spares an environment the building of a model that may be large.
        is_whole = inner is None or _names_exits(inner) or self._lists_everything(inner)
        model = None if is_whole else _model(inner)
        shape = self.observations.n, self.actions.n
        return model.legal if model else np.broadcast_to(True, shape)

    @cached_property
    def _lanes(self) -> list[Outline]:
        return [*map(Outline, lanes_of(self._env))]

    def _legal_in_lanes(self) -> Flags:
        """Return what all the lanes of one of Gymnasium's vector classes agree on."""
        legal: Flags = np.all([lane.legal for lane in self._lanes], axis=0)
        if legal.all():  # This spares reading each lane's exits.
            return legal
        for lane in self._lanes:
            for s in np.flatnonzero((lane.legal != legal).any(axis=1) & ~lane.exits):
                obs = self.encode(int(s) + self.observations.start)
                raise ValueError(f"the lanes must have the same legal actions, and differ at {obs}")
        return legal

    def _warn_if_hidden(self) -> None:
        """Say so if a wrapper of the user's own hides which actions are illegal."""
        own = [w for w in wrappers_of(self._env) if changes(w) >= {"actions", "observations"}]
        with suppress(ValueError):  # The spaces within may be of another kind.
            if not own or Outline(self._env.unwrapped).legal.all():
                return
            warnings.warn(
                f"{type(own[0]).__name__} may change observations or actions, so the agent cannot "
                "tell which actions are illegal, and takes them all: give the wrapper a P",
                stacklevel=2,
            )

    def _lists_everything(self, env: Any) -> bool:
        """Return whether `P` plainly bars nothing, which is much quicker than reading it."""
        states, actions = (range(s.start, s.start + s.n) for s in (self.observations, self.actions))
        try:
            # Indexing would add to a `defaultdict`.
            if type(env.P) not in (dict, list) or isinstance(env.P[states[0]], defaultdict):
                return False
            rows = (env.P[s][a] for s in states for a in actions)
            return all(len(row) and all(entry[2] != -np.inf for entry in row) for row in rows)
        except AttributeError, LookupError, TypeError, ValueError:
            return False

    def encode(self, obs: int) -> Member:
        """Return an observation as a policy function expects it."""
        return self.observations.member(obs)

    def _inner(self, *kept: str) -> Any:
        """Return the innermost layer, unless a wrapper may change what must be `kept`."""
        env = self._env
        for wrapper in wrappers_of(env):
            if publishes(wrapper, "P"):
                return wrapper
            if changes(wrapper).intersection(kept):
                return None
        return getattr(env, "unwrapped", None)


def _names_exits(env: Any) -> bool:
    # A wrapper's `metadata` is that of the environment within, whatever its own `P` says.
    return env is not None and not is_wrapper(env) and "exits" in env.metadata


def _model(env: object) -> Model | None:
    with suppress(ValueError):  # Trouble with a model never stops a learner.
        if hasattr(env, "P"):
            from agents.exact.model import read_layer

            return read_layer(env)
    return None
