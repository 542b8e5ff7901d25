"""Eligibility traces. Only the ones that are not zero are visited, so a large table is cheap."""

from typing import Literal

import numpy as np

from agents.core.base import AgentBase
from agents.core.compile import rule
from agents.core.learner import Learner

TraceKind = Literal["accumulating", "replacing"]

# A smaller trace moves an estimate by less than rounding does.
_NEGLIGIBLE = 1e-20


def add_traces(agent: AgentBase, size: int, kind: TraceKind) -> None:
    """Give an agent `size` traces, and its `trace` setting."""
    if kind not in ("accumulating", "replacing"):
        raise ValueError(f"trace must be 'accumulating' or 'replacing', got {kind!r}")
    agent._keep(trace=agent._zeros(size), traced=agent._zeros(size, dtype=np.uint32))
    agent._declare_variant("trace", kind, kind == "replacing")


@rule
def visit(me: Learner, index: int) -> None:
    """Apply z(i) ← z(i) + 1, or z(i) ← 1 if traces are replacing."""
    if me.trace[index] == 0:
        me.traced[me.clock.n_traced] = index
        me.clock.n_traced += 1
    me.trace[index] = 1 if me.variant else me.trace[index] + 1


@rule
def decay(me: Learner, factor: float) -> None:
    """Apply z ← factor · z."""
    kept = 0
    for index in me.traced[: me.clock.n_traced]:
        me.trace[index] *= factor
        if me.trace[index] < _NEGLIGIBLE:
            me.trace[index] = 0
        else:
            me.traced[kept] = index
            kept += 1
    me.clock.n_traced = kept


@rule
def clear_traces(me: Learner, last_state: int, terminated: bool) -> None:
    """Apply z ← 0, at the end of an episode."""
    decay(me, 0.0)
