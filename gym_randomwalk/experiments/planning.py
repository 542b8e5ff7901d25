"""Chapter 4 of Sutton and Barto: dynamic programming. Nothing here is random."""

from typing import Any

import gymnasium
import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.study import Study

CORNERS = ["G...", "....", "....", "...G"]
GRID_SWEEPS, GAMBLER_SWEEPS = [0, 1, 2, 3, 10], [1, 2, 3, 4]


def _some(steps: xarray.Dataset, sweeps: list[int]) -> xarray.Dataset:
    """Keep a few iterates, and the last."""
    kept = steps.isel(iteration=[*sweeps, -1]).rename(iteration="sweeps")
    return kept.assign_coords(sweeps=[*map(str, sweeps), "limit"])


def evaluate(runs: int, seed: int) -> xarray.Dataset:
    """Evaluate the uniform policy on the grid."""
    return _some(
        agents.policy_evaluation(gymnasium.make("TextGrid-v0", layout=CORNERS)), GRID_SWEEPS
    )


def draw_grids(data: xarray.Dataset, whole: Axes) -> None:
    """Draw each iterate with its greedy actions, in two rows."""
    figure: Any = whole.figure
    whole.remove()
    figure.set_size_inches(10, 7.6)
    env = gymnasium.make("TextGrid-v0", layout=CORNERS)
    for ax, k in zip(figure.subplots(2, 3).flat, data.sweeps.to_numpy(), strict=True):
        agents.plot_values(env, data.value.sel(sweeps=k), data.greedy.sel(sweeps=k), ax)
        ax.images[-1].set_clim(float(data.value.min()), 0)
        ax.set_title("the limit" if k == "limit" else f"k = {k}")


def gamble(runs: int, seed: int) -> xarray.Dataset:
    """Solve the gambler's problem by value iteration."""
    steps = agents.value_iteration(gymnasium.make("Gambler-v0")).isel(observation=slice(1, -1))
    data = _some(steps, GAMBLER_SWEEPS).rename(observation="capital", action="stake")
    return data.assign(is_optimal=data.greedy.isel(sweeps=-1, drop=True)).drop_vars("greedy")


def draw_gambler(data: xarray.Dataset, values: Axes, stakes: Axes) -> None:
    """Draw the iterates, and every optimal stake."""
    agents.plot(data, "value", x="capital", ax=values).set_ylabel("chance of reaching 100")
    capital, stake = np.nonzero(data.is_optimal.to_numpy())
    stakes.plot(data.capital[capital], data.stake[stake], "o", color="black", markersize=3)
    stakes.set(xlabel="capital", ylabel="every optimal stake")


STUDIES = [
    Study(
        "fig-4.1",
        "Policy evaluation on the 4 by 4 grid, and the greedy policies",
        1,
        evaluate,
        draw_grids,
        lambda data: {f"top row, column {c}": data.value.sel(observation=c) for c in range(4)},
        ("value", "greedy"),
    ),
    Study(
        "fig-4.3",
        "Value iteration on the gambler's problem",
        1,
        gamble,
        draw_gambler,
        lambda data: {f"V({c})": data.value.sel(capital=c) for c in (25, 50, 75)},
        ("value", "is_optimal"),
        panels=2,
    ),
]
