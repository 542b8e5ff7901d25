"""Error against step size, in the first episodes of a walk."""

from collections.abc import Sequence

import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.study import Columns, Study

ALPHAS = np.linspace(0.01, 1, 100)
POWERS_OF_TWO = [2**i for i in range(10)]
LAMBDAS = [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]


def draw(data: xarray.Dataset, ax: Axes) -> None:
    """Draw error against α. A setting that diverges stays in the data, and runs off the top."""
    errors = data.rms_error_avg
    top = 1.02 * float(errors.isel(alpha=0).max())
    top = 1.05 * float(errors.max()) if errors.max() < 1.5 * top else top
    # Far off the top, one run dominates, and its band would reach back down across the picture.
    in_view = data.assign(rms_error_avg_sem=data.rms_error_avg_sem.where(errors < 2 * top))
    agents.plot(in_view, "rms_error_avg", x="alpha", ax=ax)
    ax.set(xlim=(0, 1), ylim=(0.9 * float(errors.min()), top))
    ax.set_ylabel(f"RMS error, mean over the first {data.sizes['episode']} episodes")


def summarise(data: xarray.Dataset) -> Columns:
    """Return each curve's lowest point."""
    best = data[["rms_error_avg", "rms_error_avg_sem"]].sel(
        alpha=data.rms_error_avg.idxmin("alpha")
    )
    return {"best alpha": best.alpha, "error": best.rms_error_avg, "+/-": best.rms_error_avg_sem}


def _study(
    name: str, title: str, agent: type, states: int, key: str, values: Sequence[float]
) -> Study:
    env, runs, episodes = (
        ("RandomWalk-v0", 1000, 6) if states == 9 else ("RandomWalk19-v0", 100, 10)
    )

    def compute(runs: int, seed: int) -> xarray.Dataset:
        grid = {key: values, "alpha": ALPHAS}
        return agents.sweep(agent, env, grid, runs=runs, episodes=episodes, seed=seed)

    title = f"{title} on the {states}-state walk"
    return Study(name, title, runs, compute, draw, summarise, ("rms_error_avg",))


STUDIES = [
    _study("n-step-td", "n-step TD", agents.NStepTD, 9, "n", [1, 2, 4, 8]),
    _study("td-lambda", "TD(lambda)", agents.TDLambda, 9, "lambda_", [0, 0.4, 0.8, 0.9]),
    _study("fig-7.2", "n-step TD", agents.NStepTD, 19, "n", POWERS_OF_TWO),
    _study("fig-12.3", "The off-line lambda-return", agents.LambdaReturn, 19, "lambda_", LAMBDAS),
    _study("fig-12.6", "TD(lambda)", agents.TDLambda, 19, "lambda_", LAMBDAS),
    _study("fig-12.8", "True online TD(lambda)", agents.TrueOnlineTDLambda, 19, "lambda_", LAMBDAS),
]
