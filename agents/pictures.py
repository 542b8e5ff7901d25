"""`plot_values`: values and a policy, drawn on the problem itself."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from agents.core.arrays import Flags, Floats
from agents.core.checks import show
from agents.core.outline import Outline
from agents.core.policy import Policy, policy_table

_Moves = Sequence[tuple[int, int]]

_UP, _RIGHT, _DOWN, _LEFT = (-1, 0), (0, 1), (1, 0), (0, -1)
_WIDEST_LABELLED, _WIDEST_WITH_ARROWS = 25, 60  # in cells
# Only the lighter part, on which black numbers and arrows can be read.
_COLOURS = ListedColormap(colormaps["viridis"](np.linspace(0.4, 1, 154)))


class _Map(NamedTuple):
    """A character for each observation, in rows, and each action's rows down and columns right."""

    layout: Sequence[Sequence[str]]
    moves: _Moves
    plain: str = ".#"  # the characters that are not written
    unused: str = "#"  # those of cells that the agent is never in


def plot_values(
    env: object, values: ArrayLike | None = None, policy: Policy = None, ax: Axes | None = None
) -> Axes:
    """Draw values as colours and numbers, and a policy as arrows, on the problem's own cells.

    Args:
        env: A walk, a text grid, FrozenLake or CliffWalking, or an environment whose `metadata`
            has a `layout` and `moves` as a text grid's does.
        values: A value for each observation. Or action values, such as `agent.q`: then the
            greatest of each state is shown and, unless there is a `policy`, the greedy actions.
        policy: As for `state_values`, or a table of bools that marks actions. A likelier action
            gets a longer arrow.
        ax: The axes to draw on. By default, those of a new figure.

    Returns:
        The axes.
    """
    chart, outline = _map_of(env), Outline(getattr(env, "unwrapped", env))
    cells = np.array([list(row) for row in chart.layout])
    height, width = cells.shape
    shown, weights = _read(values, policy, outline)
    unused = np.isin(cells, list(chart.unused))
    shown = np.where(unused.ravel() | ~np.isfinite(shown), np.nan, shown).reshape(cells.shape)
    if ax is None:
        from matplotlib import pyplot

        side = min(0.8, 11 / width, 8 / height)
        size = max(3, side * width) + 1.8, max(0.9, side * height) + 0.8
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]

    longest = max(height, width)
    is_labelled = longest <= _WIDEST_LABELLED
    aspect: Literal["equal", "auto"] = "equal" if is_labelled or height > 1 else "auto"
    ax.imshow(unused, cmap="Greys", vmin=-0.1, vmax=1.3, aspect=aspect, interpolation="nearest")
    image = ax.imshow(shown, cmap=_COLOURS, aspect=aspect, interpolation="nearest")
    if not is_labelled and values is not None:
        ax.figure.colorbar(image, ax=ax, label="value")
    if longest <= _WIDEST_WITH_ARROWS:
        is_idle = (outline.exits | unused.ravel())[:, None]
        gap = 0.25 if is_labelled and values is not None else 0.0
        _draw_arrows(ax, weights * ~is_idle, chart.moves, width, gap)
    if is_labelled:
        _label(ax, np.where(np.isin(cells, list(chart.plain)), "", cells), shown, unused)
    ax.set(xlabel="column" if height > 1 else "observation", ylabel="row" * (height > 1))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    if height == 1:
        ax.set_yticks([])
    return ax


def _map_of(env: object) -> _Map:
    inner: Any = getattr(env, "unwrapped", env)
    metadata, names = getattr(inner, "metadata", {}), {c.__name__ for c in type(inner).__mro__}
    if "layout" in metadata and "moves" in metadata:
        return _Map(metadata["layout"], metadata["moves"])
    if names & {"RandomWalkEnv", "RandomWalkVectorEnv"}:
        row = ["."] * (inner.n_states + 2)
        row[inner.start] = "S"
        return _Map([row], (_LEFT, _RIGHT))
    if "FrozenLakeEnv" in names:
        return _Map(inner.desc.astype(str), (_LEFT, _DOWN, _RIGHT, _UP), plain="F", unused="H")
    if "CliffWalkingEnv" in names:
        return _Map(["." * 12] * 3 + [f"S{'C' * 10}G"], (_UP, _RIGHT, _DOWN, _LEFT), unused="C")
    raise ValueError(
        f"env must be a walk, a text grid, FrozenLake or CliffWalking, or have a layout and moves "
        f"in its metadata, got {inner}"
    )


def _read(values: ArrayLike | None, policy: Policy, outline: Outline) -> tuple[Floats, Floats]:
    """Return a value for each state, and a weight from 0 to 1 for each of its actions."""
    if values is None and policy is None:
        raise ValueError("give values, a policy or both")
    shape = outline.observations.n, outline.actions.n
    try:
        shown = np.full(shape[0], np.nan) if values is None else np.array(values, float)
    except TypeError, ValueError:
        raise ValueError(f"values must be an array of numbers, got {show(values)}") from None
    if shown.shape not in (shape, shape[:1]):
        raise ValueError(f"values must have shape {shape[:1]} or {shape}, got {shown.shape}")
    weights = np.zeros(shape)
    if shown.ndim == 2:
        q, shown = shown, shown.max(axis=1)
        weights = 1.0 * np.isclose(q, shown[:, None], rtol=1e-10, atol=0)
    if getattr(policy, "dtype", None) == np.dtype(bool) and getattr(policy, "shape", ()) == shape:
        weights = np.array(policy, float)
    elif policy is not None:
        weights = policy_table(policy, outline)
        weights /= weights.max(axis=1, keepdims=True)
    # An agent's entry for an exit is never updated, so it may still hold its starting value.
    return np.where(outline.exits & (values is not None), 0.0, shown), weights


def _draw_arrows(ax: Axes, weights: Floats, moves: _Moves, width: int, gap: float) -> None:
    """Draw arrows outward from each cell's middle, where `gap` is left clear for its number."""
    s, a = np.nonzero(weights > 0.05)
    if len(s):
        down, right = np.array(moves, float)[a].T
        length = (0.47 - gap) * weights[s, a]
        tails = s % width + gap * right, s // width + gap * down
        style: dict[str, Any] = {"width": 0.035, "headwidth": 4.5, "headlength": 4}
        style |= {"headaxislength": 4, "units": "xy", "angles": "xy", "scale_units": "xy"}
        ax.quiver(*tails, length * right, length * down, scale=1, **style)


def _label(ax: Axes, marks: NDArray[np.str_], shown: Floats, unused: Flags) -> None:
    height, width = shown.shape
    box = ax.get_position(original=True)
    inches = ax.figure.figure.get_size_inches() * (box.width / width, box.height / height)
    size, top = min(10, 13.5 * inches.min()), np.nanmax(np.abs(shown), initial=0)
    digits = 2 if top < 10 else 1 if top < 100 else 0
    for (r, c), value in np.ndenumerate(shown):
        if np.isfinite(value):
            text = f"{round(value, digits) + 0:g}" if 0.1 <= top < 1e4 else f"{value:.2g}"
            ax.text(c, r, text, ha="center", va="center", size=size)
        if marks[r, c]:
            mark = ax.text(c - 0.45, r - 0.43, str(marks[r, c]), va="top", parse_math=False)
            mark.set(color="white" if unused[r, c] else "black", size=size, weight="bold")
    ax.hlines(np.arange(height - 1) + 0.5, -0.5, width - 0.5, "white", linewidth=1)
    ax.vlines(np.arange(width - 1) + 0.5, -0.5, height - 0.5, "white", linewidth=1)
