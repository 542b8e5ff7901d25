"""`train`: one agent, one environment."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import xarray
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.checks import whole
from agents.core.global_state import own_generators
from agents.core.settings import describe
from agents.core.spaces import is_next_step, spans
from agents.running.budget import Budget
from agents.running.doubts import Doubts, warn
from agents.running.loops import lane_tables, run_lanes, run_single
from agents.running.problems import check_same_problem
from agents.running.progress import progress_bar
from agents.running.results import attributes, check_fits
from agents.running.tables import read_table, table_axes, table_name
from agents.scoring.scorer import Scorer, Truth


def train(
    agent: Any,
    env: Any,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    record: bool = False,
    error_weights: ArrayLike | None = None,
    true_values: Any = None,
    progress: bool | None = None,
) -> xarray.Dataset:
    """Reset the environment, let the agent learn, and return its learning curves.

    Args:
        agent: Anything with `act` and `update`. It is left with no episode open.
        env: A single environment, or a vector one, which adds a `run` dimension.
        episodes: Run so many episodes, measuring `reward`, `length` and, for an agent with
            `values` where a model is published, `rms_error`.
        steps: Or run so many steps, measuring `reward` and, where `info` has them, `regret`,
            `total_regret` and `optimal`.
        seed: Seeds the environment and, meanwhile, the global generators. The agent has its own.
        record: Also keep the agent's table after each episode or step, as `estimate`.
        error_weights: A weight for each observation in `rms_error`. By default the states that
            can be reached without terminating count equally.
        true_values: What `rms_error` is measured against, where that cannot be known: a value for
            each observation, or NaN for one that does not count.
        progress: Whether to show a bar. By default, only for long work.

    Example:
        >>> import gymnasium
        >>> from agents import NStepTD
        >>> env = gymnasium.make("FrozenLake-v1")
        >>> list(train(NStepTD(env, seed=0), env, episodes=10, seed=0))
        ['reward', 'length', 'rms_error']
    """
    budget = Budget.of(episodes, steps)
    seed = None if seed is None else whole("seed", seed, 0)
    is_vector = isinstance(env, VectorEnv)
    lanes = env.num_envs if is_vector else 1
    _check_match(agent, env, lanes)
    budget.check_one_problem(env)
    name, dims = table_name(agent) or "", table_axes(agent, env) if record else {}
    axes = tuple(dims.values())
    entries = record * int(np.prod([axis.n for axis in axes]))
    check_fits(lanes * budget.size * (4 + entries), f"use fewer {budget.unit}s, or record=False")
    scorer = Scorer(error_weights, true_values)
    found = scorer.truth(env, agent) if episodes else None
    truth = found if isinstance(found, Truth) else None
    check_same_problem(agent, env, seed)
    if seed is not None and not isinstance(agent, Agent):
        env.action_space.seed(seed + 1)
    estimate = np.empty((lanes, budget.size, *(axis.n for axis in axes)) if record else 0)

    def keep_table(due: Any, positions: Any) -> None:
        table = lane_tables(agent, due) if is_vector else read_table(getattr(agent, name), axes)
        estimate[due, positions] = table

    recorder = keep_table if record else None
    end_episode = getattr(agent, "end_episode", lambda: None)
    end_episode()
    with (
        progress_bar(progress, 1, "train") as bar,
        nullcontext() if seed is None else own_generators(seed),
    ):

        def report(done: float) -> None:
            bar.update(done - bar.n)

        try:
            if is_vector:
                tally, doubts = run_lanes(agent, env, budget, seed, truth, report, True, recorder)
                curves = tally.curves()
            else:
                curves, doubts = run_single(agent, env, budget, seed, truth, report, recorder)
        finally:
            end_episode()

    doubts = doubts.merged(Doubts.about(found))
    warn(doubts.reasons(type(agent)))
    curves = {name: curves[name] for name in curves if name not in doubts.left_out()}
    coords = {"run": np.arange(lanes)} if is_vector else {}
    coords[budget.unit] = np.arange(1, budget.size + 1)
    data: dict[str, Any] = {measure: (tuple(coords), curve) for measure, curve in curves.items()}
    if record:
        for dim, axis in dims.items():
            coords[dim] = axis.start + np.arange(axis.n)
        data["estimate"] = tuple(coords), estimate if is_vector else estimate[0]
    spec = env.unwrapped.spec
    attrs = attributes(
        seed,
        doubts.basis(found),
        agent=type(agent),
        agent_kwargs=agent._settings if isinstance(agent, Agent) else {},
        agent_seed=agent._seed if isinstance(agent, Agent) else None,
        env=spec.id if spec else type(env.unwrapped),
        env_kwargs=spec.kwargs if spec else {},
        error_weights=error_weights,
        **{f"{budget.unit}s": budget.size},
    )
    return xarray.Dataset(data, coords, attrs)


def _check_match(agent: Any, env: Any, lanes: int) -> None:
    observations, actions = spans(env)
    if isinstance(agent, type) or not (hasattr(agent, "act") and hasattr(agent, "update")):
        raise ValueError(f"agent must be an instance with act and update, got {describe(agent)}")
    if not isinstance(agent, Agent):
        return
    made_for = agent._observations, agent._actions, agent._is_vector, agent._lanes
    if made_for != (observations, actions, isinstance(env, VectorEnv), lanes):
        raise ValueError(f"{agent!r} was made for other spaces or lanes than those of {env}")
    if agent._next_step_mode != is_next_step(env):
        raise ValueError(f"{agent!r} was made for another autoreset mode than that of {env}")
