"""Sutton (1988), "Learning to predict by the methods of temporal differences", figures 3 to 5."""

import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.study import Columns, Study

ENV, SETS, EPISODES, INITIAL = "RandomWalk5-v0", 6000, 10, 0.5
LAMBDAS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
ALPHAS = np.arange(13) / 20


def _after_a_set(
    agent: type, grid: dict[str, object], runs: int, seed: int, **settings: object
) -> xarray.Dataset:
    settings["initial"] = INITIAL
    data = agents.sweep(
        agent, ENV, grid, runs=runs, episodes=EPISODES, seed=seed, agent_kwargs=settings
    )
    return data[["rms_error", "rms_error_sem"]].isel(episode=-1, drop=True)


def repeated(runs: int, seed: int) -> xarray.Dataset:
    """Present each training set again and again, until nothing moves."""
    return _after_a_set(agents.BatchTD, {"lambda_": LAMBDAS}, runs, seed)


def once(runs: int, seed: int) -> xarray.Dataset:
    """Present each training set once, and change the values after each episode."""
    grid = {"lambda_": LAMBDAS, "alpha": ALPHAS}
    return _after_a_set(agents.TDLambda, grid, runs, seed, updates="episode")


def _at_best_alpha(data: xarray.Dataset) -> xarray.Dataset:
    best = data.sel(alpha=data.rms_error.idxmin("alpha"))
    return best.reset_coords("alpha").rename(alpha="best_alpha")


def _draw(data: xarray.Dataset, ax: Axes) -> None:
    agents.plot(data, "rms_error", ax=ax)
    ax.set_ylabel(f"RMS error after a set of {EPISODES} episodes")
    if "alpha" in data.dims:
        ax.set_ylim(0, 0.75)  # Large λ and α run off the top.
    else:
        ax.lines[0].set_marker("o")


def _summarise(data: xarray.Dataset) -> Columns:
    data = _at_best_alpha(data) if "alpha" in data.dims else data
    alpha = {"best alpha": data.best_alpha} if "best_alpha" in data else {}
    return alpha | {"error": data.rms_error, "+/-": data.rms_error_sem}


STUDIES = [
    Study(
        "sutton-1988-3",
        "TD(lambda) with each training set repeated to convergence",
        SETS,
        repeated,
        _draw,
        _summarise,
        ("rms_error",),
    ),
    Study(
        "sutton-1988-4",
        "TD(lambda) with each training set shown once",
        SETS,
        once,
        _draw,
        _summarise,
        ("rms_error",),
    ),
    Study(
        "sutton-1988-5",
        "TD(lambda) with each training set shown once, at the best alpha",
        SETS,
        lambda runs, seed: _at_best_alpha(once(runs, seed)),
        _draw,
        _summarise,
        ("rms_error", "best_alpha"),
    ),
]
