"""What a study is."""

import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import xarray
from matplotlib.figure import Figure

from gym_randomwalk._checks import whole

Columns = Mapping[str, xarray.DataArray]  # of a short table
Rivals = dict[str, Callable[..., object]]  # agent classes, by label


class _Figure(Figure):
    """A figure that a notebook shows even before pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


class Result(NamedTuple):
    """A study's numbers and its figure."""

    data: xarray.Dataset
    figure: Figure


@dataclass(frozen=True)
class Study:
    """One experiment, with its running, drawing and summing-up kept apart.

    Attributes:
        name: As given to `randomwalk run`.
        title: One line, in ASCII so that any console can print it.
        runs: The full size.
        compute: Takes `runs` and `seed`, and returns the data.
        draw: Takes the data and a Matplotlib axes for each panel.
        summarise: Takes the data, and returns the columns of a short table.
        exported: The variables that go into the CSV file, with their standard errors.
        panels: The number of axes, side by side.
        needs_torch: Whether it needs PyTorch.
    """

    name: str
    title: str
    runs: int
    compute: Callable[[int, int], xarray.Dataset]
    draw: Callable[..., None]
    summarise: Callable[[xarray.Dataset], Columns]
    exported: tuple[str, ...]
    panels: int = 1
    needs_torch: bool = False

    @property
    def section(self) -> tuple[int, ...]:
        """The number of the textbook's figure or example, if this is one."""
        return tuple(map(int, re.findall(r"\d+", self.name)))

    def run(self, runs: int | None = None, seed: int = 0) -> Result:
        """Return the data and the figure. No display is needed."""
        runs = self.runs if runs is None else whole("runs", runs, 1, math.inf)
        data = self.compute(runs, whole("seed", seed, 0, math.inf))
        figure = _Figure(figsize=(2 + 5.5 * self.panels, 4.6), layout="constrained")
        self.draw(data, *figure.subplots(1, self.panels, squeeze=False)[0])
        figure.suptitle(greek(self.title))
        return Result(data, figure)


def greek(text: str) -> str:
    """Spell the hyperparameters as a figure should."""
    for word, letter in ("alpha", "α"), ("epsilon", "ε"), ("lambda", "λ"), ("tau", "τ"):
        text = text.replace(word, letter)
    return text
