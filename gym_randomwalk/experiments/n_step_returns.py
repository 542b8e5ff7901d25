"""A close look at the n-step return: what it changes, and its bias and variance."""

import gymnasium
import numpy as np
import xarray
from matplotlib.axes import Axes

import agents
from agents.plotting import COLOURS
from gym_randomwalk.experiments.drawing import legend
from gym_randomwalk.experiments.study import Columns, Study

ENV, LETTERS = "RandomWalk-v0", list("ABCDEFGHI")
NS, ALPHA = [1, 2, 4, 8], 0.5
WRONG_VALUE, LONGEST = 0.5, 80


def one_episode(runs: int, seed: int) -> xarray.Dataset:
    """Feed one episode to a learner for each n."""
    env = gymnasium.make(ENV)
    learners = [agents.NStepTD(env, n=n, alpha=ALPHA, seed=seed) for n in NS]
    path, ended = [env.reset(seed=seed)[0]], False
    while not ended:
        action = learners[0].act(path[-1])
        after, reward, terminated, truncated, _ = env.step(action)
        for learner in learners:
            learner.update(path[-1], action, reward, after, terminated, truncated)
        path.append(after)
        ended = terminated or truncated
    changes = np.array([learner.values[1:-1] for learner in learners])
    data = {"change": (("n", "state"), changes), "position": ("time", path)}
    return xarray.Dataset(data, {"n": NS, "state": LETTERS, "time": range(len(path))})


def draw_episode(data: xarray.Dataset, path: Axes, changes: Axes) -> None:
    """Draw the path, and what each learner made of it."""
    path.plot(data.position, data.time, "o-", color=COLOURS[0], markersize=4)
    path.set_xticks(range(len(LETTERS) + 2), ["-1", *LETTERS, "+1"])
    path.set(xlabel="state, or the reward of an exit", ylabel="step")
    path.invert_yaxis()
    for i, n in enumerate(NS):
        places = np.arange(len(LETTERS)) + 0.2 * (i - 1.5)
        changes.bar(places, data.change.sel(n=n), 0.2, color=COLOURS[i], label=f"n = {n}")
    changes.axhline(0, color="black", linewidth=0.8)
    changes.set_xticks(range(len(LETTERS)), LETTERS)
    changes.set(xlabel="state", ylabel="change in value")
    legend(changes)


def bias_and_variance(runs: int, seed: int) -> xarray.Dataset:
    """Find the moments of the return from the start, exactly and from `runs` walks."""
    env, lanes = gymnasium.make(ENV), gymnasium.make_vec(ENV, runs)
    start, values = env.reset()[0], np.full(len(LETTERS) + 2, WRONG_VALUE)
    mean, variance = agents.n_step_return_moments(env, values, LONGEST)
    walker, (obs, _) = agents.NStepTD(lanes, seed=seed), lanes.reset(seed=seed)
    rewards, going, sampled = np.zeros(runs), np.ones(runs, bool), []
    for _ in range(LONGEST):
        obs, reward, terminated, _, _ = lanes.step(walker.act(obs))
        rewards += going * reward
        going &= ~terminated
        sampled.append(rewards + going * values[obs])
    returns, truth = np.array(sampled), agents.state_values(env)[start]
    squares = (returns - returns.mean(axis=1, keepdims=True)) ** 2
    data = {"bias": mean[:, start] - truth, "variance": variance[:, start]}
    for name, samples in ("sampled_bias", returns - truth), ("sampled_variance", squares):
        data |= {name: samples.mean(axis=1), f"{name}_sem": samples.std(axis=1) / np.sqrt(runs)}
    return xarray.Dataset({k: ("n", v) for k, v in data.items()}, {"n": range(1, LONGEST + 1)})


def draw_moments(data: xarray.Dataset, bias: Axes, variance: Axes) -> None:
    """Draw the samples over the exact curves."""
    for name, ax in ("bias", bias), ("variance", variance):
        ax.plot(data.n, data[name], color=COLOURS[0], label="exact")
        sampled, sem = data[f"sampled_{name}"], data[f"sampled_{name}_sem"]
        ax.errorbar(data.n, sampled, sem, fmt=".", color=COLOURS[1], label="sampled")
        ax.set(xlabel="n", ylabel=f"{name} of the n-step return from E")
    legend(variance)


def summarise_moments(data: xarray.Dataset) -> Columns:
    """Return the moments at a few n."""
    few = data.sel(n=[1, 5, 10, 20, 40, 80])
    return {name: few[name] for name in ("bias", "sampled_bias", "variance", "sampled_variance")}


STUDIES = [
    Study(
        "n-step-updates",
        "What one episode teaches n-step TD, at alpha=0.5",
        1,
        one_episode,
        draw_episode,
        lambda data: {letter: data.change.sel(state=letter) for letter in LETTERS},
        ("change", "position"),
        panels=2,
    ),
    Study(
        "n-step-bias-variance",
        "Bias falls and variance grows with n, when every value is wrongly 0.5",
        10_000,
        bias_and_variance,
        draw_moments,
        summarise_moments,
        ("bias", "variance", "sampled_bias", "sampled_variance"),
        panels=2,
    ),
]
