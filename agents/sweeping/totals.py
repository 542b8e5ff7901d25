"""Merging the summaries of blocks into a sweep's variables."""

from typing import Any

import numpy as np

from agents.running.doubts import Doubts
from agents.running.tally import MEASURES, Summary
from agents.sweeping.tasks import Found


class Totals:
    """The running summary of each measure at each setting: NaN where it was not measured."""

    def __init__(self, settings: int, runs: int, keep_runs: bool) -> None:
        self._settings, self._runs, self._keep = settings, runs, keep_runs
        self._measures: dict[str, Summary] = {}
        self.doubts: dict[int, Doubts] = {}  # by a variant's first place

    def add(self, runs: range, found: Found) -> None:
        """Merge in a block, all of whose earlier runs are in already (Chan's formula)."""
        listed, summaries, doubts = found
        self.doubts[listed[0]] = doubts.merged(self.doubts.get(listed[0], Doubts()))
        is_run = listed[-1] - listed[0] + 1 == len(listed)  # A slice spares the copies.
        places = slice(listed[0], listed[-1] + 1) if is_run else listed
        for name, block in summaries.items():
            points = block.mean.shape[1] - 1
            mean, squares, curves = self._measures.get(name) or self._new(name, points)
            if curves is not None:
                curves[places, runs.start : runs.stop] = block.curves
            if runs.start == 0:
                mean[places], squares[places] = block.mean, block.squares
                continue
            with np.errstate(all="ignore"):  # A diverged run stays in the data.
                gap = block.mean - mean[places]
                shift = gap * (len(runs) / runs.stop)
                mean[places] += shift
                gap *= shift
                gap *= runs.start
                gap += block.squares
                squares[places] += gap

    def drop(self, names: list[str], places: list[int]) -> None:
        """Take back these measures at these settings."""
        for name in self._measures.keys() & names:
            for table in self._measures[name]:
                if table is not None:
                    table[places] = np.nan
            if np.isnan(self._measures[name].mean).all():
                del self._measures[name]

    def variables(self, sizes: dict[str, int], unit: str) -> dict[str, Any]:
        """Return xarray variables, with the settings unfolded into dimensions of these sizes."""
        runs, dims, shape = self._runs, tuple(sizes), tuple(sizes.values())
        data: dict[str, Any] = {}
        for name in sorted(self._measures, key=MEASURES.index):
            mean, squares, curves = self._measures[name]
            along = "observation" if name == "estimate" else unit
            squares /= runs * (runs - 1) or np.nan
            sem = np.sqrt(squares, out=squares)
            for suffix, table in ("", mean), ("_sem", sem):
                data[name + suffix] = (*dims, along), table[:, :-1].reshape(*shape, -1)
                if along == unit:
                    data[f"{name}_avg{suffix}"] = dims, table[:, -1].reshape(shape)
            if curves is not None:
                data[f"{name}_runs"] = (*dims, "run", along), curves.reshape(*shape, runs, -1)
        return data

    def _new(self, name: str, points: int) -> Summary:
        mean, squares = np.full((2, self._settings, points + 1), np.nan)
        curves = np.full((self._settings, self._runs, points), np.nan) if self._keep else None
        return self._measures.setdefault(name, Summary(mean, squares, curves))
