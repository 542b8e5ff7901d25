"""Chapter 6 of Sutton and Barto: TD(0) against Monte Carlo on the 5-state walk."""

from collections.abc import Mapping
from functools import partial

import gymnasium
import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.drawing import curves, reference
from gym_randomwalk.experiments.study import Columns, Study

ENV, EPISODES, INITIAL = "RandomWalk5-v0", 100, 0.5
SNAPSHOTS = [0, 1, 10, 100]
ON_LINE = {f"TD alpha={a}": partial(agents.NStepTD, alpha=a) for a in (0.05, 0.1, 0.15)} | {
    f"MC alpha={a}": partial(agents.MonteCarlo, alpha=a) for a in (0.01, 0.02, 0.03, 0.04)
}
BATCH = {"batch TD": agents.BatchTD, "batch MC": agents.BatchMonteCarlo}


def _errors(rivals: Mapping[str, object], runs: int, seed: int) -> xarray.Dataset:
    start = {"initial": INITIAL}
    return agents.sweep(rivals, ENV, runs=runs, episodes=EPISODES, seed=seed, agent_kwargs=start)


def on_line(runs: int, seed: int) -> xarray.Dataset:
    """Sweep both methods, and follow the estimates of one TD run."""
    env = gymnasium.make(ENV)
    agent = agents.NStepTD(env, alpha=0.1, initial=INITIAL, seed=seed)
    first = agent.values
    history = agents.train(agent, env, episodes=EPISODES, seed=seed, record=True)
    tables = np.vstack([first, history.estimate])[SNAPSHOTS, 1:-1]
    data = _errors(ON_LINE, runs, seed).assign_coords(episodes=SNAPSHOTS, state=list("ABCDE"))
    truth = agents.state_values(env)[1:-1]
    return data.assign(estimate=(("episodes", "state"), tables), true_value=("state", truth))


def draw_on_line(data: xarray.Dataset, estimates: Axes, errors: Axes) -> None:
    """Draw the estimates of one run, and the mean errors."""
    agents.plot(data.assign_coords(state=range(5)), "estimate", x="state", ax=estimates)
    reference(estimates, range(5), data.true_value, label="true values")
    estimates.set_xticks(range(5), data.state.to_numpy())
    estimates.set_ylabel("estimate in one run of TD at α=0.1")
    curves(data, {"rms_error": errors})


def summarise(data: xarray.Dataset) -> Columns:
    """Return the errors over the run, and at its end."""
    end = data.isel(episode=-1)
    return {"mean error": data.rms_error_avg, "last error": end.rms_error, "+/-": end.rms_error_sem}


STUDIES = [
    Study(
        "example-6.2",
        "TD(0) against constant-alpha Monte Carlo on the 5-state walk",
        100,
        on_line,
        draw_on_line,
        summarise,
        ("rms_error", "estimate", "true_value"),
        panels=2,
    ),
    Study(
        "fig-6.2",
        "Batch TD(0) against batch Monte Carlo on the 5-state walk",
        100,
        partial(_errors, BATCH),
        lambda data, ax: curves(data, {"rms_error": ax}),
        summarise,
        ("rms_error",),
    ),
]
