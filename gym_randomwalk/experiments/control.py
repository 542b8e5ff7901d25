"""Chapters 6 and 8 of Sutton and Barto: control on problems that are tables."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import xarray
from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter

import agents
from gym_randomwalk.experiments.drawing import curves, reference
from gym_randomwalk.experiments.study import Columns, Study

EPSILON, LAST = 0.1, 100
MOVES = {"four moves": False, "king's moves": True}


def _shortest(env_id: str, **keywords: Any) -> float:
    """Return the fewest steps from a grid's start to its goal."""
    env: Any = gymnasium.make(env_id, step_reward=-1, rewards={}, **keywords)
    return float(-agents.optimal_values(env) @ env.unwrapped.initial_state_distrib)


def _ticks(ax: Axes, scale: str, ticks: list[int]) -> None:
    """Use a logarithmic scale, as the first episodes dwarf the rest."""
    ax.set_yscale(scale)
    ax.set_yticks(ticks)
    ax.yaxis.set_major_formatter(ScalarFormatter())


def windy(runs: int, seed: int) -> xarray.Dataset:
    """Run Sarsa with each set of moves."""
    work: dict[str, Any] = {"runs": runs, "episodes": 500, "seed": seed}
    work["agent_kwargs"] = {"alpha": 0.5, "epsilon": EPSILON}
    parts = [
        agents.sweep(agents.NStepSarsa, "WindyGrid-v0", env_kwargs={"king_moves": king}, **work)
        .assign(shortest=_shortest("WindyGrid-v0", king_moves=king))
        .expand_dims(agent=[label])
        for label, king in MOVES.items()
    ]
    return xarray.concat(parts, "agent", combine_attrs="drop_conflicts")


def draw_windy(data: xarray.Dataset, grid: Axes, lengths: Axes) -> None:
    """Draw the exact answer for four moves, and the learning curves."""
    env = gymnasium.make("WindyGrid-v0")
    agents.plot_values(env, agents.action_values(env, agents.optimal_policy(env)), ax=grid)
    grid.set_title("optimal values and actions, with four moves")
    grid.set_xticks(range(10), gymnasium.spec("WindyGrid-v0").kwargs["wind"])
    grid.set_xlabel("upward wind in each column")
    curves(data, {"length": lengths})
    lengths.axhline(float(data.shortest[1]), color="0.25", linestyle="--", linewidth=1)
    reference(lengths, float(data.shortest[0]), label="shortest paths")
    _ticks(lengths, "log", [7, 15, 30, 100, 300, 1000])


def cliff(runs: int, seed: int) -> xarray.Dataset:
    """Run Sarsa and Q-learning, and average the end of each run."""
    env = next(name for name in gymnasium.registry if name.startswith("CliffWalking-"))
    rivals = {"Sarsa": agents.NStepSarsa, "Q-learning": agents.QLearning}
    settings = {"alpha": 0.5, "epsilon": EPSILON}
    data = agents.sweep(
        rivals, env, runs=runs, episodes=500, seed=seed, agent_kwargs=settings, keep_runs=True
    )
    late = data.reward_runs.tail(episode=LAST).mean("episode")
    sem = late.std("run", ddof=1) / np.sqrt(runs) if runs > 1 else np.nan * late.mean("run")
    return data.drop_dims("run").assign(late_reward=late.mean("run"), late_reward_sem=sem)


def draw_cliff(data: xarray.Dataset, ax: Axes) -> None:
    """Draw the reward of each episode."""
    curves(data, {"reward": ax})
    _ticks(ax, "symlog", [-1000, -300, -100, -50, -25])
    ax.set_ylabel("reward in the episode")


def bias(runs: int, seed: int) -> xarray.Dataset:
    """Measure how often each agent goes left from A."""
    rivals = {"Q-learning": agents.QLearning, "Double Q-learning": agents.DoubleQLearning}
    settings = {"alpha": 0.1, "epsilon": EPSILON}
    data = agents.sweep(
        rivals, "MaximizationBias-v0", runs=runs, episodes=300, seed=seed, agent_kwargs=settings
    )
    # An episode takes two steps if it goes left, and otherwise one.
    data = data.assign(left=data.length - 1, left_avg=data.length_avg - 1)
    return data.assign(left_sem=data.length_sem, left_avg_sem=data.length_avg_sem)


def draw_bias(data: xarray.Dataset, ax: Axes) -> None:
    """Draw the shares, and the least that exploration allows."""
    curves(data, {"left": ax})
    reference(ax, EPSILON / 2, label="best ε-greedy policy")
    ax.set_ylabel("share of episodes that go left from A")


def maze(runs: int, seed: int) -> xarray.Dataset:
    """Run Dyna-Q with more and more planning."""
    settings, grid = {"alpha": 0.1, "epsilon": EPSILON, "gamma": 0.95}, {"planning": [0, 5, 50]}
    data = agents.sweep(
        agents.DynaQ, "DynaGrid-v0", grid, runs=runs, episodes=50, seed=seed, agent_kwargs=settings
    )
    return data.assign(shortest=_shortest("DynaGrid-v0"))


def draw_maze(data: xarray.Dataset, ax: Axes) -> None:
    """Draw the length of each episode."""
    curves(data, {"length": ax})
    reference(ax, float(data.shortest), label="shortest path")
    _ticks(ax, "log", [14, 30, 100, 300, 1000])


def _length_of(episode: int) -> Callable[[xarray.Dataset], Columns]:
    def summarise(data: xarray.Dataset) -> Columns:
        then = data.sel(episode=episode)
        shortest = then.shortest.broadcast_like(then.length)
        return {
            f"steps in episode {episode}": then.length,
            "+/-": then.length_sem,
            "shortest": shortest,
        }

    return summarise


STUDIES = [
    Study(
        "example-6.5",
        "Sarsa on the windy grid",
        1000,
        windy,
        draw_windy,
        _length_of(500),
        ("length",),
        panels=2,
    ),
    Study(
        "example-6.6",
        "Sarsa against Q-learning on the cliff",
        1000,
        cliff,
        draw_cliff,
        lambda data: {f"reward, last {LAST}": data.late_reward, "+/-": data.late_reward_sem},
        ("reward",),
    ),
    Study(
        "fig-6.5",
        "Maximization bias: Q-learning against Double Q-learning",
        10_000,
        bias,
        draw_bias,
        lambda d: {"peak share": d.left.max("episode"), "mean": d.left_avg, "+/-": d.left_avg_sem},
        ("left",),
    ),
    Study("fig-8.2", "Dyna-Q in the maze", 1000, maze, draw_maze, _length_of(3), ("length",)),
]
