"""Cutting a sweep into tasks, and choosing which of them are compiled.

Sums are merged block by block, so the blocks depend on the size of the work alone: never on the
workers, on what else is in the sweep, or on whether anything is compiled.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from agents.core.reach import homes_of
from agents.engine.gate import warn_once
from agents.engine.sources import is_ours
from agents.running.budget import Budget
from agents.running.driver import gate_of
from agents.sweeping.parcels import Shared
from agents.sweeping.tasks import Job, Task, compiled_calls
from agents.sweeping.variants import Variant

_STEPS_IN_AN_EPISODE = 25  # a guess
_STEPS_TO_SET_UP = 30  # Making a run's agent and environment takes as long as so many steps.
_LEAST_STEPS, _MOST_STEPS = 500_000, 16_000_000  # in a block that can be compiled
_MOST_RUNS = 2**13
_MOST_LANES, _MOST_ENTRIES = 4096, 2**22  # in a vector environment, and in its curves or tables


class Plan:
    """The tasks of a sweep, made as they are needed, and a rough idea of their cost."""

    def __init__(self, work: list[tuple[Job, Variant]], runs: int) -> None:
        self._runs, budget = runs, work[0][0].budget
        self._steps = runs * budget.size * (1 if budget.unit == "step" else _STEPS_IN_AN_EPISODE)
        self.total_runs = runs * sum(len(variant.places) for _, variant in work)
        self.compiled_seconds = self.python_seconds = 0.0
        self._due: Counter[object] = Counter()
        for _, variant in work:
            self._due[variant.cls] += len(variant.places) * (self._steps + _STEPS_TO_SET_UP * runs)
        self._work = work
        self._compiles: dict[object, bool] = {}
        self._chosen = [chosen for job, variant in work for chosen in self._choose(job, variant)]

    def shared(self) -> Shared | None:
        """Return what workers need, or None if the runs share a state and must follow in turn."""
        sources = list(dict.fromkeys(job.source for job, _ in self._work))
        given = [x for _, variant in self._work for x in (variant.cls, *variant.settings.values())]
        homes = homes_of(*{id(x): x for x in given if callable(x)}.values())
        homes = homes.union(*(source.homes for source in sources))
        given += [x for source in sources for x in source.roots]
        roots = {id(x): x for x in given if not isinstance(x, int | float | str | None)}
        shared = Shared(sources, [*roots.values()], homes)
        # Each worker's copy of such a state would repeat the others', and threads would race.
        is_serial = shared.reach.has_hidden_state() or any(x.remembers() for x in sources)
        return None if is_serial else shared

    def _choose(self, job: Job, variant: Variant) -> Iterator[tuple[Job, Variant, bool]]:
        """Yield the variant, or one for each of its step sizes, and whether it runs in bulk."""
        if _can_bulk(job, variant) and self._is_compiled(job, variant):
            self.compiled_seconds += 2e-8 * self._steps * (1 + variant.width / 64)
            reads = variant.is_shown and variant.is_scored
            self.python_seconds += 1e-5 * self._steps / _STEPS_IN_AN_EPISODE * reads
            yield job, variant, True
        elif variant.width > 1 and (_can_bulk(job, variant) or not self._is_compiled(job, variant)):
            for single in variant.apart():
                yield from self._choose(job, single)
        else:
            self.python_seconds += getattr(variant.cls, "seconds_per_step", 1e-5) * self._steps
            yield job, variant, False

    def _is_compiled(self, job: Job, variant: Variant) -> bool:
        """Compile now if the work calls for it, so that any warning or Ctrl-C is the caller's."""
        if variant.kind is None or (variant.is_shown and variant.width > 1):
            return False
        dynamics = job.source.dynamics if _can_bulk(job, variant) else None
        by_step, due = job.budget.unit == "step", self._due[variant.cls]
        gate = gate_of(variant.kind, dynamics, by_step, variant.width)
        if gate not in self._compiles:
            gate.notice_changes()
            agent = variant.example or variant.make(job.source.probe, 0)
            self._compiles[gate] = False
            done = gate_of(variant.kind, dynamics, by_step).done * (variant.width > 1)
            if not gate.is_open(agent.compile_after, due + done) or agent._is_held(due):
                return False
            if gate.has_code and is_ours(variant.cls) and is_ours(type(dynamics)):
                self._compiles[gate] = True
            elif dynamics is None:
                self._compiles[gate] = compiled_calls(variant, agent) is not None
            else:
                driver = job._replace(budget=Budget(job.budget.unit, 1)).in_bulk(variant, range(1))
                self._compiles[gate] = driver.kernel is not None
                warn_once(variant.cls, driver.fault * (variant.width == 1))
        return self._compiles[gate]

    def tasks(self) -> Iterator[Task]:
        """Yield the tasks. Each variant's blocks come in order."""
        for job, variant, in_bulk in self._chosen:
            blocks = min(self._runs, self._blocks(job, variant))
            for first, last in pairwise(self._runs * i // blocks for i in range(blocks + 1)):
                yield Task(job, variant, range(first, last), in_bulk, self._due[variant.cls])

    def _blocks(self, job: Job, variant: Variant) -> int:
        runs, rules = self._runs, job.source.rules
        if variant.takes_lanes:
            entries = max(job.budget.points, rules.observations.n * rules.actions.n)
            most = _MOST_LANES if job.source.is_native else 32
            return -(-runs // max(1, min(most, _MOST_ENTRIES // entries)))
        if not _can_bulk(job, variant):
            return max(16, runs // 32)
        # A power of two is shared evenly among the usual numbers of cores.
        # Their number grows as the root of the work, so that setting them up costs ever less of it.
        few = 1 << min(5, ((self._steps // _LEAST_STEPS).bit_length() + 1) // 2)
        return max(few, self._steps // _MOST_STEPS, runs // _MOST_RUNS)


def _can_bulk(job: Job, variant: Variant) -> bool:
    is_alike = job.source.has_one_model or (job.source.redraws and not variant.is_scored)
    return variant.kind is not None and job.source.dynamics is not None and is_alike
