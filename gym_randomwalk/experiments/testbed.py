"""Chapter 2 of Sutton and Barto: the ten-armed testbed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from agents import UCB, EpsilonGreedy, GradientBandit
from gym_randomwalk.experiments import bandit
from gym_randomwalk.experiments.drawing import curves, legend
from gym_randomwalk.experiments.study import Rivals, Study

TESTBED = "TenArmedTestbed-v0"

# label: (agent, the setting that is varied, its lowest and highest power of two)
PARAMETER_STUDY: dict[str, tuple[Callable[..., object], str, int, int]] = {
    "epsilon-greedy (epsilon)": (EpsilonGreedy, "epsilon", -7, -2),
    "gradient (alpha)": (GradientBandit, "alpha", -5, 1),
    "UCB (c)": (UCB, "c", -4, 2),
    "optimistic greedy (initial)": (partial(EpsilonGreedy, epsilon=0, alpha=0.1), "initial", -2, 2),
}


def _race(
    name: str, title: str, rivals: Rivals, env: str = TESTBED, steps: int = 1000, **kw: Any
) -> Study:
    def compute(runs: int, seed: int) -> xarray.Dataset:
        return agents.sweep(rivals, env, runs=runs, steps=steps, seed=seed, env_kwargs=kw)

    def draw(data: xarray.Dataset, reward: Axes, optimal: Axes) -> None:
        curves(data, {"reward": reward, "optimal": optimal})

    summarise = partial(bandit.summarise, last=steps // 10)
    return Study(name, title, 2000, compute, draw, summarise, ("reward", "optimal"), panels=2)


def sample_arms(runs: int, seed: int) -> xarray.Dataset:
    """Pull each arm of one problem `runs` times."""
    env = gymnasium.make(TESTBED, max_episode_steps=-1)
    env.reset(seed=seed)
    means = env.get_wrapper_attr("means")[0]
    rewards = np.array([[env.step(arm)[1] for _ in range(runs)] for arm in range(len(means))])
    data = {"reward": (("arm", "pull"), rewards), "true_mean": ("arm", means)}
    return xarray.Dataset(data, {"arm": range(len(means)), "pull": range(1, runs + 1)})


def draw_arms(data: xarray.Dataset, ax: Axes) -> None:
    """Draw each arm's rewards and its mean."""
    ax.violinplot(data.reward.to_numpy().T, data.arm.to_numpy(), showextrema=False)
    ax.hlines(data.true_mean, data.arm - 0.3, data.arm + 0.3, "black", label="true mean")
    ax.set(xlabel="arm", ylabel="reward", xticks=data.arm.to_numpy())
    legend(ax)


def vary_parameters(runs: int, seed: int) -> xarray.Dataset:
    """Sweep each agent over its own parameter."""
    parts = []
    for label, (agent, key, low, high) in PARAMETER_STUDY.items():
        grid = {key: 2.0 ** np.arange(low, high + 1)}
        part = agents.sweep({label: agent}, TESTBED, grid, runs=runs, steps=1000, seed=seed)
        parts.append(part[["reward_avg", "reward_avg_sem"]].rename({key: "parameter"}))
    return xarray.concat(parts, "agent", join="outer", combine_attrs="drop_conflicts")


def draw_parameters(data: xarray.Dataset, ax: Axes) -> None:
    """Draw mean reward against each agent's parameter."""
    curves(data, {"reward_avg": ax}, x="parameter")
    ax.set_xscale("log", base=2)
    ax.set_ylabel("mean reward over the first 1,000 steps")


STUDIES = [
    Study(
        "fig-2.1",
        "One problem from the ten-armed testbed",
        2000,
        sample_arms,
        draw_arms,
        lambda data: {"true mean": data.true_mean, "sample mean": data.reward.mean("pull")},
        ("reward", "true_mean"),
    ),
    _race(
        "fig-2.2",
        "Greedy and epsilon-greedy on the testbed",
        {f"epsilon={e}": partial(EpsilonGreedy, epsilon=e) for e in (0, 0.01, 0.1)},
    ),
    _race(
        "fig-2.3",
        "Optimistic initial values, with alpha=0.1",
        {
            "from 5, epsilon=0": partial(EpsilonGreedy, initial=5, epsilon=0, alpha=0.1),
            "from 0, epsilon=0.1": partial(EpsilonGreedy, epsilon=0.1, alpha=0.1),
        },
    ),
    _race(
        "fig-2.4",
        "Upper confidence bounds against epsilon-greedy",
        {"UCB c=2": partial(UCB, c=2), "epsilon=0.1": partial(EpsilonGreedy, epsilon=0.1)},
    ),
    _race(
        "fig-2.5",
        "The gradient bandit, on arms whose means are near 4",
        {
            f"alpha={alpha}, {word} baseline": partial(GradientBandit, alpha=alpha, baseline=has)
            for word, has in (("with", True), ("no", False))
            for alpha in (0.1, 0.4)
        },
        center=4,
    ),
    _race(
        "exercise-2.5",
        "Sample averages against a constant step size, on drifting arms",
        {"sample averages": EpsilonGreedy, "alpha=0.1": partial(EpsilonGreedy, alpha=0.1)},
        "DriftingBandit-v0",
        10_000,
    ),
    Study(
        "fig-2.6",
        "A parameter study of four bandit agents",
        2000,
        vary_parameters,
        draw_parameters,
        lambda data: {
            "best parameter": data.reward_avg.idxmax("parameter"),
            "mean reward": data.reward_avg.max("parameter"),
        },
        ("reward_avg",),
    ),
]
