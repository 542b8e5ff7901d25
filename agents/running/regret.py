"""Whether the `regret` and `optimal` in a step's `info` describe the rewards that are paid."""

from agents.core.layers import changes, definers, lanes_of, wrappers_of
from agents.core.spaces import Env


def meddler(env: Env) -> str | None:
    """Return the name of a layer that may change rewards, and passes on the `regret` within."""
    inner = env.unwrapped
    layers = [(type(w), "rewards" in changes(w)) for w in wrappers_of(env)]
    owners = definers(type(inner), "step")
    for cls, may_change in [*layers, *((owner, True) for owner in owners[:-1])]:
        step = getattr(cls, "step", None)
        if "regret" in getattr(getattr(step, "__code__", None), "co_consts", ()):
            return None  # It gives its own.
        if may_change:
            return cls.__name__
    return next(filter(None, map(meddler, lanes_of(env))), None)
