"""Chapter 9 of Sutton and Barto: function approximation on the 1,000-state walk."""

from collections.abc import Callable
from functools import partial

import gymnasium
import xarray
from matplotlib.axes import Axes

import agents
from agents import MonteCarlo, NStepTD, features
from gym_randomwalk.experiments import step_sizes, td_against_mc
from gym_randomwalk.experiments.drawing import curves, reference
from gym_randomwalk.experiments.study import Columns, Rivals, Study

ENV = "RandomWalk1000-v0"


def _ten_groups(agent: type, alpha: float, runs: int, seed: int) -> xarray.Dataset:
    """Return the values that 100,000 episodes give, beside the true ones."""
    env = gymnasium.make(ENV)
    learner = partial(agent, alpha=alpha, features=features.aggregation(env, 10))
    data = agents.sweep(learner, ENV, runs=runs, episodes=100_000, seed=seed, keep_values=True)
    data = data[["estimate", "estimate_sem"]].rename(observation="state")
    data["true_value"] = "state", agents.state_values(env)
    data["distribution"] = "state", agents.state_distribution(env)
    return data.isel(state=slice(1, -1))


def _draw_values(data: xarray.Dataset, ax: Axes) -> None:
    agents.plot(data, "estimate", ax=ax)
    ax.lines[-1].set_label("ten groups")
    reference(ax, data.state, data.true_value, label="true values")
    ax.set_ylabel("value")


def _draw_monte_carlo(data: xarray.Dataset, values: Axes, distribution: Axes) -> None:
    _draw_values(data, values)
    agents.plot(data, "distribution", ax=distribution).set_ylabel("share of steps")


def _summarise_values(data: xarray.Dataset) -> Columns:
    few = data.sel(state=[1, 250, 500, 750, 1000])
    return {"true value": few.true_value, "estimate": few.estimate}


def _bootstrapping(runs: int, seed: int) -> xarray.Dataset:
    learner = partial(NStepTD, features=features.aggregation(gymnasium.make(ENV), 20))
    grid = {"n": step_sizes.POWERS_OF_TWO, "alpha": step_sizes.ALPHAS}
    early = agents.sweep(learner, ENV, grid, runs=runs, episodes=10, seed=seed)
    return early.assign(_ten_groups(NStepTD, 2e-4, 1, seed))


def _draw_bootstrapping(data: xarray.Dataset, values: Axes, errors: Axes) -> None:
    _draw_values(data, values)
    values.set_title("TD(0) after 100,000 episodes")
    step_sizes.draw(data, errors)
    errors.set_title("n-step TD with twenty groups")


def _bases(env: gymnasium.Env[int, int]) -> Rivals:
    kinds = ("polynomial", features.polynomial, 1e-4), ("Fourier", features.fourier, 5e-5)
    return {
        f"{name}, order {order}": partial(MonteCarlo, alpha=alpha, features=basis(env, order))
        for name, basis, alpha in kinds
        for order in (5, 10, 20)
    }


def _tilings(env: gymnasium.Env[int, int]) -> Rivals:
    return {
        label: partial(MonteCarlo, alpha=1e-4 / count, features=features.tiles(env, 200, count))
        for label, count in (("1 tiling", 1), ("50 tilings", 50))
    }


def _feature_race(
    name: str, title: str, rivals: Callable[[gymnasium.Env[int, int]], Rivals]
) -> Study:
    def compute(runs: int, seed: int) -> xarray.Dataset:
        env = gymnasium.make(ENV)
        weights = agents.state_distribution(env)
        return agents.sweep(
            rivals(env), ENV, runs=runs, episodes=5000, seed=seed, error_weights=weights
        )

    def draw(data: xarray.Dataset, ax: Axes) -> None:
        curves(data, {"rms_error": ax})
        ax.set(ylabel="RMS error, weighted by the state distribution", ylim=(0, None))

    return Study(name, title, 30, compute, draw, td_against_mc.summarise, ("rms_error",))


STUDIES = [
    Study(
        "fig-9.1",
        "Gradient Monte Carlo with state aggregation on the 1,000-state walk",
        1,
        partial(_ten_groups, MonteCarlo, 2e-5),
        _draw_monte_carlo,
        _summarise_values,
        ("estimate", "true_value", "distribution"),
        panels=2,
    ),
    Study(
        "fig-9.2",
        "Bootstrapping with state aggregation on the 1,000-state walk",
        100,
        _bootstrapping,
        _draw_bootstrapping,
        step_sizes.summarise,
        ("rms_error_avg", "estimate", "true_value"),
        panels=2,
    ),
    _feature_race("fig-9.5", "Polynomial against Fourier features on the 1,000-state walk", _bases),
    _feature_race("fig-9.10", "One tiling against fifty on the 1,000-state walk", _tilings),
]
