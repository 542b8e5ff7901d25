"""Noticing a plain class whose instances share one table, so that its runs are not independent."""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from agents.core.agent import Agent
from agents.core.settings import describe
from agents.running.tables import table_name


class Succession:
    """Keeps the latest learner, and what its table held at the end of its run."""

    def __init__(self) -> None:
        self._latest: tuple[object, bytes | None] = None, None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Succession, ()

    @contextmanager
    def watching(self, agent: object) -> Iterator[None]:
        """Refuse a run that starts from the last one's table, and changes it."""
        (earlier, left), first = self._latest, _contents(agent)
        yield
        if first and first == left != _contents(earlier):
            raise ValueError(
                f"runs must start afresh, and each {describe(type(agent))} takes over the last "
                f"one's {table_name(agent)}: make that table, or a copy of it, in __init__"
            )
        if first:  # A run that learned nothing leaves what a fresh table holds too.
            self._latest = (None, None) if (last := _contents(agent)) == first else (agent, last)


def _contents(agent: object) -> bytes | None:
    with suppress(Exception):  # It may be no table at all.
        if name := not isinstance(agent, Agent) and table_name(agent):
            table = getattr(agent, name)
            return pickle.dumps([*table.items()] if isinstance(table, Mapping) else table)
    return None
