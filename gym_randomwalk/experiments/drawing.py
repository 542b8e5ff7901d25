"""Drawing that several studies share."""

from typing import Any

import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.study import greek


def curves(data: xarray.Dataset, panels: dict[str, Axes], **where: Any) -> None:
    """Draw each measure on its axes, with one legend for all, beside the last."""
    if "agent" in data.dims:
        data = data.assign_coords(agent=[greek(label) for label in data.agent.to_numpy()])
    for measure, ax in panels.items():
        agents.plot(data, measure, ax=ax, **where)
    for ax in list(panels.values())[:-1]:
        if old := ax.get_legend():
            old.remove()


def legend(ax: Axes) -> None:
    """Put the legend beside the axes, clear of the data."""
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def reference(ax: Axes, *line: Any, label: str) -> None:
    """Draw an exact answer as a dashed line: a level, or x and y."""
    style: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 1, "label": label}
    if len(line) == 1:
        ax.axhline(line[0], **style)
    else:
        ax.plot(*line, **style)
    legend(ax)
