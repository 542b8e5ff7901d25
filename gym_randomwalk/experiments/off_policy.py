"""Learning the values of one policy while following another."""

from functools import partial
from typing import Any

import gymnasium
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.drawing import curves, reference
from gym_randomwalk.experiments.study import Columns, Rivals, Study

ENV, EPISODES, POLICY = "RandomWalk5-v0", 1000, [[0.1, 0.9]] * 7
AGENTS: Rivals = {
    "ordinary sampling": partial(agents.MonteCarlo, first_visit=True),
    "weighted sampling": partial(agents.MonteCarlo, first_visit=True, weighted=True),
    "TD(0) alpha=0.05": partial(agents.NStepTD, alpha=0.05),
}


def compute(runs: int, seed: int) -> xarray.Dataset:
    """Sweep the agents, which all behave uniformly."""
    settings = {"policy": POLICY, "behavior": "uniform"}
    work: dict[str, Any] = {"runs": runs, "episodes": EPISODES, "seed": seed}
    data = agents.sweep(AGENTS, ENV, agent_kwargs=settings, keep_values=True, **work)
    truth = agents.state_values(gymnasium.make(ENV), POLICY)
    return data.assign(true_value=("observation", truth)).isel(observation=slice(1, -1))


def draw(data: xarray.Dataset, errors: Axes, estimates: Axes) -> None:
    """Draw the errors, and the mean estimates at the end."""
    curves(data, {"rms_error": errors, "estimate": estimates})
    errors.set(xscale="log", yscale="log")
    reference(estimates, data.observation, data.true_value, label="true values")
    estimates.set_xticks(data.observation, list("ABCDE"))
    estimates.set(xlabel="state", ylabel=f"mean estimate after {EPISODES:,} episodes")


def summarise(data: xarray.Dataset) -> Columns:
    """Return the errors early on, and at the end."""
    errors = {f"error at {n}": data.rms_error.sel(episode=n) for n in (10, 100, EPISODES)}
    return errors | {"+/-": data.rms_error_sem.sel(episode=EPISODES)}


STUDIES = [
    Study(
        "off-policy",
        "Learning to value a policy that goes right, from uniform steps",
        1000,
        compute,
        draw,
        summarise,
        ("rms_error", "estimate", "true_value"),
        panels=2,
    )
]
