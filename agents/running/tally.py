"""Measuring the lanes of a vector environment as they run, without storing every curve.

Lanes drift apart: their episodes differ in length, and an autoreset is not a step. So each lane
has its own position along the curve.
"""

import math
from typing import Any

import numpy as np

from agents.core.compile import kernel, long_kernel, rule, summing_rule
from agents.core.learner import Flags, Floats, Ints
from agents.core.spaces import lane_array
from agents.running.budget import Budget
from agents.running.stepper import Steps, as_dict
from agents.running.summary import Summary

EPISODE_MEASURES = ("reward", "length", "rms_error")
STEP_MEASURES = ("reward", "regret", "total_regret", "optimal")
MEASURES = tuple(dict.fromkeys((*EPISODE_MEASURES, *STEP_MEASURES, "estimate")))

# Sums are taken around the first value seen, which keeps the variance accurate.
_COUNT, _ORIGIN, _SUM, _SQUARES = range(4)

Books = tuple[Flags, Ints, Floats, Floats, Floats, Floats]


class Tally:
    """Call `take` with each step, then `file`."""

    def __init__(self, budget: Budget, lanes: int, keep: bool, scored: bool) -> None:
        self._by_step, self._size, self._lanes = budget.unit == "step", budget.size, lanes
        self._names = STEP_MEASURES if self._by_step else EPISODE_MEASURES
        self._present = {"reward"} if self._by_step else set(self._names[: 2 + scored])
        count = len(self._names)
        self.current = np.zeros((count, lanes))  # each measure's next point, in each lane
        self.due = np.zeros(lanes, bool)  # the lanes whose point is complete
        self.position = np.zeros(lanes, np.int64)
        self.finished = 0
        self._totals = np.zeros((count, lanes))
        self._sums = np.zeros((budget.size, count, 4))
        self._curves = np.zeros((count, budget.size if keep else 0, lanes))
        self._blank = {"regret": np.zeros(lanes), "optimal": np.zeros(lanes, bool)}

    def take(self, steps: Steps) -> int:
        """Note a step. Return how many lanes will have spent their budget once it is filed."""
        counts = steps.real if self._by_step else steps.ended
        self.finished = _find_due(counts, self.position, self._size, self.due)
        if self._by_step:
            self._latest = steps.rewards, *self.regret_and_optimal(steps.info)
        else:
            _add_to_episode(steps.real, steps.rewards, self.current)
        return self.finished

    def file(self) -> None:
        """Add the complete points to the curves."""
        if self._by_step:
            _file_steps(*self._latest, self.books())
        else:
            _file_episodes(self.books())

    @property
    def has_regret(self) -> bool:
        """Whether `info` has held it."""
        return "regret" in self._present

    def books(self) -> Books:
        """Return the arrays that filing works on."""
        return self.due, self.position, self.current, self._totals, self._sums, self._curves

    def regret_and_optimal(self, info: Any) -> tuple[Floats, Flags]:
        """Return those entries of a step's `info`, or zeros where it has none."""
        info = as_dict(info)
        return self._entry(info, "regret"), self._entry(info, "optimal")

    def curves(self) -> dict[str, Floats]:
        """Return each measure's kept curves, of shape (lanes, T)."""
        return {name: self._curves[m].T for m, name in self._measures()}

    def summaries(self) -> dict[str, Summary]:
        """Return each measure's summary over the lanes."""
        found = {}
        with np.errstate(all="ignore"):  # A diverged run stays in the data.
            for m, name in self._measures():
                _, origin, total, squares = self._sums[:, m].T
                averages = self._totals[m] / self._size
                mean = np.append(origin + total / self._lanes, averages.mean())
                spread = np.maximum(squares - total**2 / self._lanes, 0)
                spread = np.append(spread, averages.var() * self._lanes)
                kept = self._curves[m].T[None] if self._curves.size else None
                found[name] = Summary(mean[None], spread[None], kept)
        return found

    def _measures(self) -> list[tuple[int, str]]:
        present = self._present | ({"total_regret"} if "regret" in self._present else set())
        return [(m, name) for m, name in enumerate(self._names) if name in present]

    def _entry(self, info: Any, key: str) -> Any:
        blank = self._blank[key]
        values = info.get(key)
        if key in info.get("final_info", ()):  # Same-step mode keeps a final step's apart.
            final = info["final_info"][key]
            values = final if values is None else np.where(info["_final_info"], final, values)
        if values is None:
            return blank
        self._present.add(key)
        if values.dtype.hasobject:  # Gymnasium's vector classes leave None in the other lanes.
            values = [0 if value is None else value for value in values]
        return lane_array(key, values, self._lanes, blank.dtype)


@kernel
def _find_due(counts: Flags, position: Ints, size: int, due: Flags) -> int:
    finished = 0
    for i in range(len(due)):
        due[i] = counts[i] & (position[i] < size)
        finished += position[i] + due[i] == size
    return finished


@kernel
def _add_to_episode(real: Flags, rewards: Floats, current: Floats) -> None:
    for i in range(len(real)):
        current[0, i] += rewards[i] if real[i] else 0.0
        current[1, i] += real[i]


@summing_rule
def _add(sums: Floats, values: Floats, totals: Floats) -> None:
    if sums[_COUNT] == 0 and math.isfinite(values[0]):
        sums[_ORIGIN] = values[0]
    origin, total, squares = sums[_ORIGIN], 0.0, 0.0
    for i in range(len(values)):
        total += values[i] - origin
        squares += (values[i] - origin) ** 2
        totals[i] += values[i]
    sums[_COUNT] += len(values)
    sums[_SUM] += total
    sums[_SQUARES] += squares


@summing_rule
def _file(books: Books) -> None:
    due, position, current, totals, sums, curves = books
    in_step, first_position = 0, position[0]
    for i in range(len(due)):
        in_step += due[i] & (position[i] == first_position)
    width = len(due) if in_step == len(due) else 1  # Lanes in step are summed all at once.
    for first in range(0, len(due), width):
        if due[first]:
            t, last = position[first], first + width
            for m in range(len(current)):
                _add(sums[t, m], current[m, first:last], totals[m, first:last])
                if curves.size:
                    for i in range(first, last):
                        curves[m, t, i] = current[m, i]
    for i in range(len(due)):
        position[i] += due[i]


@rule
def file_steps(rewards: Floats, regret: Floats, optimal: Flags, books: Books) -> None:
    """File one step of the lanes that are due."""
    current, totals = books[2], books[3]
    for i in range(len(rewards)):
        current[0, i], current[1, i] = rewards[i], regret[i]
    for i in range(len(rewards)):
        current[2, i], current[3, i] = totals[1, i] + regret[i], optimal[i]
    _file(books)


@long_kernel
def _file_steps(rewards: Floats, regret: Floats, optimal: Flags, books: Books) -> None:
    file_steps(rewards, regret, optimal, books)


@kernel
def _file_episodes(books: Books) -> None:
    _file(books)
    due, current = books[0], books[2]
    for i in range(len(due)):
        if due[i]:
            current[0, i] = current[1, i] = 0
