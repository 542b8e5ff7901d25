"""`plot`: a measure from `train` or `sweep`, with its uncertainty."""

import json
from collections.abc import Sequence
from contextlib import suppress

import matplotlib
import numpy as np
import xarray
from matplotlib import cm, colors
from matplotlib.axes import Axes
from matplotlib.typing import ColorType
from numpy.typing import NDArray

from agents.core.arrays import Floats
from agents.running.results import storable

# Okabe and Ito's colour-blind-safe colours, less their pale yellow.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")

_NAMES = {
    "alpha": "step size α",
    "epsilon": "ε",
    "gamma": "γ",
    "lambda_": "λ",
    "length": "episode length",
    "optimal": "share of best actions",
    "rms_error": "RMS error",
    "tau": "τ",
}
_LARGEST_DRAWN = 1e100  # Matplotlib's own arithmetic overflows on values that have diverged.
_MOST_IN_A_LEGEND = 12


def plot(
    result: xarray.Dataset,
    measure: str,
    x: str | None = None,
    hue: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a measure, unsmoothed, with a band of one standard error on each side.

    A `run` dimension is averaged over, unless it is `x` or `hue`. A setting that has diverged runs
    off the axes, and more than 12 lines get a colour bar in place of a legend.

    Args:
        result: From `train` or `sweep`. Pick out other dimensions first, with `result.sel`.
        measure: One of its variables, such as `"reward"` or `"rms_error_avg"`.
        x: The dimension along the x axis. By default the curve's, or else the last.
        hue: The dimension that gets a line for each value. By default, the one left over.
        ax: The axes to draw on. By default, those of a new figure.

    Returns:
        The axes.
    """
    if measure not in result.data_vars:
        raise ValueError(f"measure must be one of {list(result.data_vars)}, got {measure!r}")
    mean, sem = result[measure], result.get(f"{measure}_sem")
    if "run" in mean.dims and "run" not in (x, hue):
        runs = mean.sizes["run"]
        sem = mean.std("run", ddof=1, skipna=False) / np.sqrt(runs) if runs > 1 else None
        mean = mean.mean("run", skipna=False)
    x, hue = _roles(mean, x and storable(x), hue and storable(hue))
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(7.5, 4.4), layout="constrained")[1]

    def rows(data: xarray.DataArray) -> Floats:
        table = data.transpose(..., x).to_numpy().reshape(-1, mean.sizes[x])
        return np.where(np.abs(table) < _LARGEST_DRAWN, table, np.nan)

    places, lines = mean[x].to_numpy(), rows(mean)
    numeric = places.dtype.kind in "iuf"
    errors = np.zeros_like(lines) if sem is None else rows(sem)
    rescales = x == "gamma"
    with suppress(ValueError):  # The user may have put other text there.
        rescales |= x in json.loads(result.attrs.get("settings", "{}")).get("env_grid", ())
    tame = _tame(measure, lines[:, np.argsort(places)] if numeric else lines, rescales)
    # Far off the axes one run dominates, and its band would reach back across the picture.
    errors = np.where((np.abs(lines) > tame) | (errors > tame), np.nan, errors)
    labels = [_label(hue, value) for value in mean[hue].to_numpy()] if hue else [None]
    colours = _colours(len(lines), first=sum(str(line.get_color()) in COLOURS for line in ax.lines))
    for y, error, label, colour in zip(lines, errors, labels, colours, strict=True):
        if numeric and len(places) > 1:
            order = np.argsort(places)
            ax.plot(places[order], y[order], color=colour, label=label, linewidth=1.3)
            if sem is not None:
                low, high = (y - error)[order], (y + error)[order]
                ax.fill_between(places[order], low, high, color=colour, alpha=0.25, linewidth=0)
        else:
            ticks = places if numeric else [_literal(str(place)) for place in places]
            ax.errorbar(ticks, y, error, fmt="o", color=colour, label=label, capsize=3)
    ax.set(xlabel=_name(x), ylabel=_name(measure))
    if tame < np.inf:
        shown = np.abs(lines) <= tame
        ends = np.concatenate([(lines + k * np.nan_to_num(errors))[shown] for k in (-1, 1)])
        ax.set_ylim(ends.min() - 0.05 * tame, ends.max() + 0.05 * tame)
    if hue:
        _add_key(ax, hue, mean[hue].to_numpy(), colours)
    return ax


def _tame(measure: str, lines: Floats, rescales: bool) -> float:
    """Return the size of the values that have not diverged, or infinity if none has.

    With `rescales`, the true values change along each line, so that growth is no sign of it.
    """
    sizes = np.where(np.isnan(lines), np.inf, np.abs(lines))
    peaks = sizes.max(axis=1)
    if measure.startswith("rms_error"):  # A curve that converges starts at its worst.
        usual = max(sizes[:, 0].min(), np.sort(sizes, axis=None)[sizes.size // 4])
    elif measure.startswith("estimate"):
        usual = 20 * max(1, peaks.min())
    else:
        return np.inf
    is_steady = (peaks <= 2 * sizes[:, 0]) | (rescales & (peaks <= 5 * peaks.min()))
    is_steady &= peaks <= 1000 * usual
    if not 0 < 20 * usual < np.nanmax(np.abs(lines[~is_steady]), initial=0):
        return np.inf
    whole = peaks[is_steady | (peaks <= 5 * usual)]
    return float(max(whole.max(initial=0), 2 * usual * measure.startswith("rms_error")) or usual)


def _add_key(ax: Axes, hue: str, values: NDArray[np.generic], colours: Sequence[ColorType]) -> None:
    """Say which line is which, where nothing covers it."""
    figure = ax.figure
    if len(values) > _MOST_IN_A_LEGEND:
        scale = cm.ScalarMappable(colors.NoNorm(), colors.ListedColormap(colours))
        places = np.linspace(0, len(values) - 1, 6).round().astype(int)
        bar = figure.colorbar(scale, ax=ax, label=_name(hue), values=np.arange(len(values)))
        bar.set_ticks(places.tolist(), labels=[_label("agent", value) for value in values[places]])
    elif figure.figure.get_layout_engine():  # That makes room beside the axes.
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    else:
        ax.legend(loc="best")


def _roles(data: xarray.DataArray, x: str | None, hue: str | None) -> tuple[str, str | None]:
    dims = [str(dim) for dim in data.dims]
    for role, dim in ("x", x), ("hue", hue):
        if dim is not None and dim not in dims:
            raise ValueError(f"{role} must be one of {data.name}'s dimensions {dims}, got {dim!r}")
    free = [dim for dim in dims if dim != hue]
    if not free or (x is not None and x == hue):
        raise ValueError(f"{data.name} needs a dimension for x, apart from hue; it has {dims}")
    long = [dim for dim in free if data.sizes[dim] > 1]
    x = x or next((dim for dim in ("episode", "step") if dim in free), (long or free)[-1])
    rest = [dim for dim in long if dim != x]
    if hue is None and rest:
        hue = rest.pop(0)
    if rest:
        raise ValueError(f"{data.name} also varies along {rest}: pick with result.sel(...) first")
    return x, hue


def _colours(count: int, first: int) -> Sequence[ColorType]:
    if count > len(COLOURS):
        return list(matplotlib.colormaps["viridis"](np.linspace(0, 0.92, count)))
    return [COLOURS[(first + i) % len(COLOURS)] for i in range(count)]


def _name(key: str) -> str:
    if key.endswith("_avg"):
        return f"{_name(key.removesuffix('_avg'))}, mean over the run"
    return _NAMES.get(key) or _literal(key.replace("_", " "))


def _label(dim: str, value: object) -> str:
    text = _literal(f"{value:g}" if isinstance(value, float) else str(value))
    return text if dim == "agent" else f"{'α' if dim == 'alpha' else _name(dim)} = {text}"


def _literal(text: str) -> str:
    """Keep Matplotlib from reading a user's text as mathematics, or as a label to hide."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")
