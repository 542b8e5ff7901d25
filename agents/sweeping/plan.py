"""Cutting a sweep into tasks.

Random numbers follow the blocks of runs, so the blocks never depend on the workers, nor on which
other agents and settings are in the sweep.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

from agents.bandits.neural import NeuralBandit
from agents.prediction.base import Actor
from agents.sweeping.tasks import Job, Task, takes_lanes
from agents.sweeping.variants import Variant
from agents.sweeping.walks import SharedWalks, collect

_MOST_LANES = 8192  # of a native vector environment
_MOST_COPIES = 32  # of any other
_MOST_ENTRIES = 2**22  # in a block's tables, or its collected episodes
_MOST_EPISODES = 32_768  # collected at once
_MOST_REPLAYED_RUNS = 1024


class Plan:
    """The tasks of a sweep, made as they are needed, and a rough idea of their cost."""

    def __init__(self, job: Job, variants: list[Variant], runs: int, table_size: int) -> None:
        self._runs, self._native = runs, job.source.is_native
        self._groups: list[tuple[list[Variant], int, int]] = []
        self.total_runs = runs * sum(len(variant.places) for variant in variants)
        self.compiled_seconds = self.python_seconds = 0.0
        native, size = self._native, job.budget.size
        by_policy: dict[Any, list[Variant]] = {}
        for variant in variants:
            if variant.replays:
                key = None if variant.policy is None else variant.policy.tobytes()
                by_policy.setdefault(key, []).append(variant)
                continue
            steps = runs * size * (1 if job.budget.unit == "step" else 25)
            if takes_lanes(variant, job.source):
                block = min(_MOST_LANES if native else _MOST_COPIES, _MOST_ENTRIES // table_size)
            else:
                block = min(runs // 16, _MOST_COPIES, _MOST_ENTRIES // size)
            if native and getattr(variant.cls, "vectorized", False):
                self.compiled_seconds += 5e-8 * steps
            else:
                self.python_seconds += (3e-4 if variant.cls is NeuralBandit else 1e-5) * steps
            self._groups.append(([variant], max(1, block), 0))
        for family in by_policy.values():
            length = _episode_length(job, family[0]) if runs * size > 16 else 1
            at_once = max(1, min(_MOST_EPISODES, int(_MOST_ENTRIES / length)))
            block = min(_MOST_REPLAYED_RUNS if native else _MOST_COPIES, at_once // size)
            steps = runs * size * int(length)
            self.compiled_seconds += 5e-8 * steps * len(family)
            self.python_seconds += 0 if native else 1e-5 * steps
            self._groups.append((family, max(1, block), at_once))

    def tasks(self, workers: int) -> Iterator[Task]:
        """Yield the tasks. Each variant's blocks come in order."""
        for variants, block, at_once in self._groups:
            blocks = -(-self._runs // block)
            bounds = (self._runs * i // blocks for i in range(blocks + 1))
            # Workers left over share a block's variants.
            parts = min(len(variants), -(-workers // blocks))
            for first, last in pairwise(bounds):
                shared = SharedWalks() if self._native else None
                for part in range(parts):
                    yield Task(variants[part::parts], range(first, last), at_once, shared)


def _episode_length(job: Job, variant: Variant) -> float:
    """Return the mean length of a few trial episodes, which only decides how many to collect."""
    with closing(job.source.vector(4)) as env:
        walks = collect(Actor(env, variant.policy, 0), env, 0, 4, False, lambda: None)
    return float(walks.lengths.mean())
