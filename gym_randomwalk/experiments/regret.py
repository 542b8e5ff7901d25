"""Regret on Bernoulli arms: over a long run, and where the arms switch."""

from functools import partial

import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.drawing import curves, reference
from gym_randomwalk.experiments.study import Columns, Rivals, Study

ENV = "BernoulliBandit-v0"
PROBS, PULLS, EVERY = [0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01], 100_000, 10
_UCB = {"UCB c=0.71": partial(agents.UCB, c=0.5**0.5)}  # Hoeffding's bound for rewards in [0, 1]
AGENTS: Rivals = _UCB | {
    "KL-UCB": agents.KLUCB,
    "Thompson": agents.BetaThompson,
    "epsilon=0.1": agents.EpsilonGreedy,
    "commit after 300 each": partial(agents.ExploreThenCommit, pulls=300),
}
CHANGE_EVERY, STRETCHES = 1000, 5
TRACKERS: Rivals = {
    "epsilon=0.1, averages": agents.EpsilonGreedy,
    "epsilon=0.1, alpha=0.1": partial(agents.EpsilonGreedy, alpha=0.1),
    **_UCB,
    "Exp3": agents.Exp3,
}


def long_run(runs: int, seed: int) -> xarray.Dataset:
    """Sweep the agents, and keep points that are evenly spread on a log axis."""
    arms = {"probs": PROBS, "max_episode_steps": PULLS}
    data = agents.sweep(
        AGENTS, ENV, runs=runs, steps=PULLS, every=EVERY, seed=seed, env_kwargs=arms
    )
    data = data.sel(
        step=EVERY * np.unique(np.geomspace(1, PULLS // EVERY, 201).round().astype(int))
    )
    return data.assign(lai_robbins=agents.lai_robbins(PROBS) * np.log(data.step))


def draw_long_run(data: xarray.Dataset, ax: Axes) -> None:
    """Draw total regret on a log axis of pulls, where the bound is a straight line."""
    curves(data, {"total_regret": ax})
    reference(ax, data.step, data.lai_robbins, label="Lai-Robbins rate")
    ax.set(xscale="log", xlabel="pull")


def switching(runs: int, seed: int) -> xarray.Dataset:
    """Sweep the agents, with new arms for each run and each stretch."""
    pulls = CHANGE_EVERY * STRETCHES
    arms = {"resample": True, "change_every": CHANGE_EVERY, "max_episode_steps": pulls}
    return agents.sweep(TRACKERS, ENV, runs=runs, steps=pulls, seed=seed, env_kwargs=arms)


def draw_switching(data: xarray.Dataset, each: Axes, total: Axes) -> None:
    """Draw the regret of each pull, and its total."""
    curves(data, {"regret": each, "total_regret": total})
    for ax in each, total:
        ax.set_xlabel("pull")


def summarise(data: xarray.Dataset) -> Columns:
    """Return the regret at the end."""
    end = data.isel(step=-1)
    return {"total regret": end.total_regret, "+/-": end.total_regret_sem}


STUDIES = [
    Study(
        "regret",
        "Regret on ten Bernoulli arms that seldom pay",
        50,
        long_run,
        draw_long_run,
        summarise,
        ("total_regret", "lai_robbins"),
    ),
    Study(
        "switching",
        "Ten Bernoulli arms that change every 1,000 pulls",
        1000,
        switching,
        draw_switching,
        summarise,
        ("regret", "total_regret"),
        panels=2,
    ),
]
