"""Merging the summaries of blocks into a sweep's variables."""

import json
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from agents.core.arrays import Floats
from agents.running.doubts import Doubts
from agents.running.results import plain
from agents.running.tally import MEASURES, Summary
from agents.sweeping.tasks import Found
from agents.sweeping.variants import Variant

Axes = Mapping[str, Sized]


class Totals:
    """The running summary of each measure at each setting: NaN where it was not measured."""

    def __init__(
        self, settings: int, runs: int, keep_runs: bool, points: int, entries: int
    ) -> None:
        self._points, self._entries = points, entries
        self._settings, self._runs, self._keep = settings, runs, keep_runs
        self._measures: dict[str, Summary] = {}
        self._doubts: dict[int, Doubts] = {}  # by a variant's first place

    def add(self, runs: range, found: Found) -> None:
        """Merge in a block, all of whose earlier runs are in already (Chan's formula)."""
        listed, summaries, doubts = found
        self._doubts[listed[0]] = doubts.merged(self._doubts.get(listed[0], Doubts()))
        is_run = listed[-1] - listed[0] + 1 == len(listed)  # A slice spares the copies.
        places = slice(listed[0], listed[-1] + 1) if is_run else listed
        for name, block in summaries.items():
            mean, squares, curves = self._measures.get(name) or self._new(name)
            if name == "estimate":  # A smaller problem's table fills only its first entries.
                n = block.mean.shape[1] - 1
                block = Summary(block.mean[:, :n], block.squares[:, :n], block.curves)
                mean, squares, curves = (
                    mean[:, :n],
                    squares[:, :n],
                    None if curves is None else curves[..., :n],
                )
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

    def settle(self, variants: list[Variant]) -> tuple[list[dict[str, object]], list[str]]:
        """Take back what cannot be trusted. Return what the rest was scored against, and why."""
        bases: dict[str, dict[str, Any]] = {}
        reasons = []
        for variant in variants:
            # Step sizes that ran apart had the same seeds, so their evidence must not add up.
            before, places = Doubts.about(variant.truth), self._doubts.keys() & variant.places
            each = [before.merged(self._doubts[place]) for place in sorted(places)]
            doubts = next((doubts for doubts in each if doubts.left_out()), before)
            self._drop(doubts.left_out(), variant.places)
            reasons += doubts.reasons(variant.cls)
            if basis := doubts.basis(variant.truth):
                found = bases.setdefault(json.dumps(plain(basis)), basis | {"settings": []})
                found["settings"] += variant.places
        return list(bases.values()), reasons

    def _drop(self, names: list[str], places: list[int]) -> None:
        for name in self._measures.keys() & names:
            for table in self._measures[name]:
                if table is not None:
                    table[places] = np.nan
            if np.isnan(self._measures[name].mean).all():
                del self._measures[name]

    def variables(
        self, settings: Axes, curve: Axes, table: Axes
    ) -> dict[str, tuple[tuple[str, ...], Floats]]:
        """Return xarray variables over the settings, and over a curve's or a table's axes."""
        runs, data = self._runs, {}

        def over(values: Floats, *axes: Axes) -> tuple[tuple[str, ...], Floats]:
            sizes = {dim: len(labels) for each in (settings, *axes) for dim, labels in each.items()}
            return tuple(sizes), values.reshape(tuple(sizes.values()))

        for name in sorted(self._measures, key=MEASURES.index):
            mean, squares, curves = self._measures[name]
            along = table if name == "estimate" else curve
            squares /= runs * (runs - 1) or np.nan
            for suffix, values in ("", mean), ("_sem", np.sqrt(squares, out=squares)):
                data[name + suffix] = over(values[:, :-1], along)
                if along is curve:
                    data[f"{name}_avg{suffix}"] = over(values[:, -1])
            if curves is not None:
                data[f"{name}_runs"] = over(curves, {"run": range(runs)}, along)
        return data

    def _new(self, name: str) -> Summary:
        points = self._entries if name == "estimate" else self._points
        mean, squares = np.full((2, self._settings, points + 1), np.nan)
        curves = np.full((self._settings, self._runs, points), np.nan) if self._keep else None
        return self._measures.setdefault(name, Summary(mean, squares, curves))
