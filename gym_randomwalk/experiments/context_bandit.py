"""A neural contextual bandit beside the tabular agents."""

from functools import partial

import gymnasium
import xarray
from matplotlib.axes import Axes

import agents
from gym_randomwalk.experiments import bandit
from gym_randomwalk.experiments.drawing import curves, reference
from gym_randomwalk.experiments.study import Study

ENV, PULLS = "ContextBandit-v0", 10_000
AGENTS = {
    "network, tau=2": partial(agents.NeuralBandit, tau=2),
    "network, tau=0.5": partial(agents.NeuralBandit, tau=0.5),
    "table, tau=2": partial(agents.Softmax, tau=2),
    "table, tau=0.5 from 10": partial(agents.Softmax, tau=0.5, initial=10),
    "table, epsilon=0.1": partial(agents.EpsilonGreedy, epsilon=0.1),
    "table, Thompson": partial(agents.BetaThompson, trials=10),
}


def compute(runs: int, seed: int) -> xarray.Dataset:
    """Sweep the agents. Three runs are too few to average single pulls, so add running means."""
    data = agents.sweep(
        AGENTS, ENV, runs=runs, steps=PULLS, seed=seed, keep_runs=True, env_kwargs={"arms_seed": 0}
    )
    data["mean_reward_so_far"] = data.reward_runs.cumsum("step") / data.step
    data["best_reward"] = gymnasium.make(ENV).get_wrapper_attr("means").max(axis=1).mean()
    return data


def draw(data: xarray.Dataset, regret: Axes, reward: Axes) -> None:
    """Draw the cost of learning, and the reward."""
    curves(data, {"total_regret": regret, "mean_reward_so_far": reward})
    reference(reward, float(data.best_reward), label="always the best arm")


STUDIES = [
    Study(
        "context-bandit",
        "A network and tables on ten contexts of ten arms",
        3,
        compute,
        draw,
        partial(bandit.summarise, last=1000),
        ("reward", "optimal", "total_regret"),
        panels=2,
        needs_torch=True,
    )
]
