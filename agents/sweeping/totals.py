"""Merging the summaries of blocks into a sweep's variables."""

from typing import Any

import numpy as np

from agents.running.summary import Summary
from agents.running.tally import EPISODE_MEASURES, STEP_MEASURES
from agents.sweeping.tasks import Found


class Totals:
    """The running summary of each measure at each setting: NaN where it was not measured."""

    def __init__(self, settings: int, runs: int, points: int, keep_runs: bool) -> None:
        self._shape, self._keep = (settings, runs, points), keep_runs
        self._measures: dict[str, Summary] = {}

    def add(self, runs: range, found: Found) -> None:
        """Merge in a block, all of whose earlier runs are in already (Chan's formula)."""
        share = len(runs) / runs.stop
        with np.errstate(all="ignore"):  # A diverged run stays in the data.
            for listed, summaries in found:
                places = np.array(listed)
                for name, block in summaries.items():
                    mean, squares, curves = self._measures.get(name) or self._new(name)
                    if runs.start == 0:
                        mean[places], squares[places] = block.mean, block.squares
                    else:
                        so_far = mean[places]
                        gap = block.mean - so_far
                        squares[places] += block.squares + gap**2 * runs.start * share
                        mean[places] = np.where(
                            np.isfinite(gap), so_far + gap * share, so_far + block.mean
                        )
                    if curves is not None:
                        curves[places, runs.start : runs.stop] = block.curves

    def variables(self, sizes: dict[str, int], unit: str) -> dict[str, Any]:
        """Return xarray variables, with the settings unfolded into dimensions of these sizes."""
        (_, runs, points), dims, shape = self._shape, tuple(sizes), tuple(sizes.values())
        data: dict[str, Any] = {}
        for name in dict.fromkeys(EPISODE_MEASURES + STEP_MEASURES):
            if name not in self._measures:
                continue
            mean, squares, curves = self._measures[name]
            sem = np.sqrt(squares / (runs * (runs - 1) or np.nan))
            for suffix, table in ("", mean), ("_sem", sem):
                data[name + suffix] = (*dims, unit), table[:, :-1].reshape(*shape, points)
            for suffix, table in ("_avg", mean), ("_avg_sem", sem):
                data[name + suffix] = dims, table[:, -1].reshape(shape)
            if curves is not None:
                data[f"{name}_runs"] = (*dims, "run", unit), curves.reshape(*shape, runs, points)
        return data

    def _new(self, name: str) -> Summary:
        mean, squares = np.full((2, self._shape[0], self._shape[2] + 1), np.nan)
        curves = np.full(self._shape, np.nan) if self._keep else None
        return self._measures.setdefault(name, Summary(mean, squares, curves))
