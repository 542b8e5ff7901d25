"""Noticing a class whose instances share one table, so that its runs are not independent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from agents.core.agent import Agent
from agents.core.clashes import used_by_rules
from agents.core.reach import LONG
from agents.core.settings import describe
from agents.running.tables import table_behind, table_name


class Succession:
    """Keeps the latest learner, and what its table held at the end of its run."""

    def __init__(self) -> None:
        self._latest: tuple[object, dict[object, object]] = None, {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Succession, ()

    @contextmanager
    def watching(self, agent: object) -> Iterator[None]:
        """Refuse a run that starts from the last one's table, and changes it."""
        (earlier, left), first = self._latest, _entries(agent)
        body = _in_class_body(agent)
        yield
        for name, now in _in_class_body(agent).items():
            # A log only grows, and a memo only gains entries.
            if any(now.get(key, was) != was for key, was in body.get(name, {}).items()):
                raise ValueError(
                    f"runs must start afresh, and every {describe(type(agent))} changes the one "
                    f"{name} in its class body: declare that by agents.table()"
                )
        # Merely reading a `defaultdict` adds entries, so only those that it had count.
        if first and first == left and not left.items() <= _entries(earlier).items():
            raise ValueError(
                f"runs must start afresh, and each {describe(type(agent))} takes over the last "
                f"one's {table_name(agent)}: make that table, or a copy of it, in __init__"
            )
        # A run that learned nothing leaves what a fresh table holds too.
        self._latest = (None, {}) if (last := _entries(agent)) == first else (agent, last)


def _in_class_body(agent: object) -> dict[str, dict[object, object]]:
    """Return the entries of what an `Agent`'s rules use, and all of its instances share."""
    if not isinstance(agent, Agent):
        return {}
    cls: Any = type(agent)
    found, most = {}, LONG + agent.n_states * agent.n_actions  # A log is too dear to read.
    for name in sorted(used_by_rules(cls)[0] - vars(agent).keys()):
        value = getattr(cls, name, None)
        if isinstance(value, np.ndarray) or (isinstance(value, list | dict) and len(value) < most):
            with suppress(Exception):  # It may be no table at all.
                found[name] = dict(_flat(value, ()))
    return found


def _entries(agent: object) -> dict[object, object]:
    with suppress(Exception):  # It may be no table at all.
        is_declared = isinstance(agent, Agent) and table_behind(agent) in agent._cells
        if name := not is_declared and table_name(agent):
            return dict(_flat(getattr(agent, name), ()))
    return {}


def _flat(table: Any, path: tuple[object, ...]) -> Iterator[tuple[object, object]]:
    if not isinstance(table, Mapping):
        array = np.asarray(table, float)
        yield (path, array.shape), array.tobytes()
        return
    for key, entry in table.items():
        if isinstance(entry, float):
            yield (path, key), entry
        else:
            yield from _flat(entry, (path, key))
