"""ε-greedy against softmax on binomial arms."""

from functools import partial

import gymnasium
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments.drawing import curves
from gym_randomwalk.experiments.study import Columns, Rivals, Study

ENV, PULLS = "MultiArmedBandit-v0", 500
AGENTS: Rivals = {
    "greedy": partial(agents.EpsilonGreedy, epsilon=0),
    "epsilon=0.2": partial(agents.EpsilonGreedy, epsilon=0.2),
    "epsilon=0.1": partial(agents.EpsilonGreedy, epsilon=0.1),
    "softmax tau=0.7": partial(agents.Softmax, tau=0.7),
    "softmax tau=1.12": partial(agents.Softmax, tau=1.12),
    "softmax tau=0.5 from 10": partial(agents.Softmax, tau=0.5, initial=10),
}
SHOWN_ALONE = "epsilon=0.2"
BEST_ARM = 10 * 10 / 11  # The greatest of ten uniform numbers averages 10/11.


def compute(runs: int, seed: int) -> xarray.Dataset:
    """Sweep the agents, with new arms for each run, and train one more on its own."""
    data = agents.sweep(
        AGENTS, ENV, runs=runs, steps=PULLS, seed=seed, env_kwargs={"resample": True}
    )
    env = gymnasium.make(ENV, resample=True)
    alone = agents.train(AGENTS[SHOWN_ALONE](env, seed=seed), env, steps=PULLS, seed=seed)
    running_mean = (alone.reward.cumsum() / alone.step).expand_dims(agent=[SHOWN_ALONE])
    return data.assign(one_run_mean_reward=running_mean)


def draw(data: xarray.Dataset, reward: Axes, optimal: Axes, alone: Axes) -> None:
    """Draw the mean curves, and the single run."""
    reward.axhline(BEST_ARM, color="0.25", linestyle="--", linewidth=1)
    curves(data, {"reward": reward, "optimal": optimal})
    reward.annotate("always the best arm", (0, BEST_ARM), xytext=(0, 4), textcoords="offset points")
    reward.margins(y=0.08)
    agents.plot(data.sel(agent=SHOWN_ALONE), "one_run_mean_reward", ax=alone)
    alone.set_ylabel("mean reward so far, in one run of ε=0.2")
    for ax in reward, optimal, alone:
        ax.set_xlabel("pull")


def summarise(data: xarray.Dataset, last: int = 100) -> Columns:
    """Return how each agent does overall, and at the end."""
    end = data[["reward", "optimal"]].tail(step=last).mean("step")
    return {
        "mean reward": data.reward_avg,
        "+/-": data.reward_avg_sem,
        f"reward, last {last}": end.reward,
        f"best arm, last {last}": end.optimal,
    }


STUDIES = [
    Study(
        "bandit",
        "Greedy, epsilon-greedy and softmax on ten binomial arms",
        2000,
        compute,
        draw,
        summarise,
        ("reward", "optimal", "one_run_mean_reward"),
        panels=3,
    )
]
