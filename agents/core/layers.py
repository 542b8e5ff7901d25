"""What the wrappers and subclasses of an environment may have changed about its problem."""

import inspect
import math
from collections.abc import Iterator
from functools import cache
from types import FunctionType
from typing import TypeGuard

import gymnasium
from gymnasium import vector
from gymnasium.wrappers import TimeLimit

from agents.core.spaces import Env, SingleEnv
from agents.engine.sources import assigned_in

Wrapper = gymnasium.Wrapper[object, object, object, object] | vector.VectorWrapper

_ANYTHING = frozenset({"observations", "actions", "rewards"})
# Gymnasium's wrappers, by the class that defines their `step` or `reset`.
_CHANGES = {
    "ActionWrapper": {"actions"},
    "DictInfoToList": set(),
    "HumanRendering": set(),
    "ObservationWrapper": {"observations"},
    "OrderEnforcing": set(),
    "PassiveEnvChecker": set(),
    "RecordEpisodeStatistics": set(),
    "RecordVideo": set(),
    "RenderCollection": set(),
    "RewardWrapper": {"rewards"},
    "TimeLimit": set(),
    "Wrapper": set(),
}


def is_wrapper(env: object) -> TypeGuard[Wrapper]:
    """Return whether `env` wraps another environment, single or vector."""
    return isinstance(env, gymnasium.Wrapper | vector.VectorWrapper)


def wrappers_of(env: object) -> Iterator[Wrapper]:
    """Yield the wrappers, from the outside in."""
    while is_wrapper(env):
        yield env
        env = env.env


def publishes(layer: object, name: str) -> bool:
    """Return whether a layer has an attribute of its own, and not by forwarding every name."""
    is_forwarded = is_wrapper(layer) and inspect.getattr_static(layer, name, layer) is layer
    return not is_forwarded and hasattr(layer, name)


def changes(wrapper: object) -> frozenset[str]:
    """Return which of observations, actions and rewards a wrapper may change."""
    found: frozenset[str] = frozenset()
    if vars(type(wrapper)).get("only_encodes"):
        return frozenset({"observations"})
    for method in "step", "reset":
        owner = definers(type(wrapper), method)[0]
        is_known = owner.__module__.startswith("gymnasium.") and method not in vars(wrapper)
        found |= _CHANGES.get(owner.__name__.removeprefix("Vector") * is_known, _ANYTHING)
    return found


def definers(cls: type, name: str) -> list[type]:
    """Return the classes that define an attribute, the one whose definition counts first."""
    bare = gymnasium.Env, vector.VectorEnv
    return [base for base in cls.__mro__ if name in vars(base) and base not in bare]


def outdated(env: object, attribute: str, method: str) -> bool:
    """Return whether `method` was replaced by code that only inherits `attribute`."""
    if method in vars(env):
        return True
    owners = definers(type(env), method)
    if len(owners) < 2:
        return False
    newer = type(env).__mro__[: type(env).__mro__.index(owners[0]) + 1]
    return not any(_provides(cls, attribute) for cls in newer)


@cache
def _provides(cls: type, attribute: str) -> bool:
    """Return whether a class's own body defines the attribute, or a method that assigns it."""
    methods = [each for each in vars(cls).values() if isinstance(each, FunctionType)]
    return attribute in vars(cls) or any(attribute in assigned_in(x.__code__) for x in methods)


def lanes_of(env: Env) -> list[SingleEnv]:
    """Return the single environments of a `SyncVectorEnv`, or local copies of one in processes."""
    inner = env.unwrapped
    if hasattr(inner, "envs"):
        return list(inner.envs)
    copies = [make() for make in getattr(inner, "env_fns", ())]
    for copy in copies:
        copy.close()
    return copies


def time_limit(env: object) -> float:
    """Return the tightest limit of a single environment's `TimeLimit` wrappers."""
    limits = [w._max_episode_steps for w in wrappers_of(env) if isinstance(w, TimeLimit)]
    return min(limits, default=math.inf)
