"""`train`: one agent, one environment."""

import math
from contextlib import nullcontext
from typing import Any

import numpy as np
import xarray
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.checks import whole
from agents.core.global_state import own_generators
from agents.core.progress import progress_bar
from agents.core.settings import describe
from agents.core.spaces import Env, is_next_step, spans
from agents.engine.sources import is_ours
from agents.running.books import Books
from agents.running.budget import Budget
from agents.running.doubts import Doubts, warn
from agents.running.driver import SingleRun, takes_shortcut
from agents.running.lanes import run_lanes
from agents.running.problems import check_same_problem
from agents.running.results import attributes, check_fits
from agents.running.tables import table_axes
from agents.running.tally import MEASURES
from agents.running.worlds import shortcut
from agents.scoring.scorer import Scorer, Truth


def train(
    agent: Any,
    env: Env,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    every: int = 1,
    record: bool = False,
    error_weights: ArrayLike | None = None,
    true_values: object = None,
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
        every: Keep only each so many points of a curve, and its last. Totals cover every step.
        record: Also keep the agent's table at each point, as `estimate`.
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
    budget = Budget.of(episodes, steps, every)
    seed = None if seed is None else whole("seed", seed, 0)
    is_vector = isinstance(env, VectorEnv)
    lanes = env.num_envs if isinstance(env, VectorEnv) else 1
    _check_match(agent, env, lanes)
    budget.check_one_problem(env)
    axes = table_axes(agent, env) if record else {}
    entries = record * math.prod(axis.n for axis in axes.values())
    check_fits(lanes * budget.points * (5 + entries), "use every=, or record=False")
    found = Scorer(error_weights, true_values).truth(env, agent) if episodes else None
    truth = found if isinstance(found, Truth) else None
    check_same_problem(agent, env, seed)
    cut = shortcut(env) if not is_vector and takes_shortcut(agent, env) else None
    if seed is not None and not takes_shortcut(agent, env):
        env.action_space.seed(seed + 1)
    # Any other single learner is told by `truncated`, and may mean something else by this name.
    is_told = isinstance(agent, Agent) or is_vector
    end_episode = getattr(agent if is_told else None, "end_episode", lambda: None)
    end_episode()
    is_all_ours = cut and is_ours(type(agent)) and is_ours(type(cut.dynamics))
    generators = nullcontext() if seed is None or is_all_ours else own_generators(seed)
    with progress_bar(progress, 1, "train") as bar, generators:

        def report(done: float) -> None:
            bar.update(done - bar.n)

        try:
            if isinstance(env, VectorEnv):
                estimate = np.empty((lanes, budget.points, entries))
                curves, doubts = run_lanes(
                    agent, env, budget, seed, truth, report, estimate if record else None
                )
            else:
                books = Books(budget, 1, summed=False, keep=True, entries=entries, along=record)
                obs = env.reset(seed=seed)[0]
                run = SingleRun(agent, env, cut, obs, truth, books, due=budget.size)
                names, doubts = run.finish(report)
                order = (*books.measures, *["rms_error"] * bool(episodes))
                kept = zip(order, [*books.curves.kept[0], *books.errors.kept[0]], strict=True)
                curves = {name: curve for name, curve in kept if name in names}
                estimate = books.tables.kept[..., :-1]
        finally:
            end_episode()

    doubts = doubts.merged(Doubts.about(found))
    warn(doubts.reasons(type(agent)))
    curves = {
        name: curves[name][..., :-1]
        for name in MEASURES
        if name in curves.keys() - doubts.left_out()
    }
    coords = {"run": np.arange(lanes)} if is_vector else {}
    coords |= budget.coordinates()
    data: dict[str, Any] = {measure: (tuple(coords), curve) for measure, curve in curves.items()}
    if record:
        for dim, axis in axes.items():
            coords |= axis.coordinates(dim)
        data["estimate"] = tuple(coords), np.reshape(estimate, [*map(len, coords.values())])
    spec = env.unwrapped.spec
    attrs = attributes(
        seed,
        doubts.basis(found),
        agent=type(agent),
        agent_kwargs=agent._shown_settings() if isinstance(agent, Agent) else {},
        agent_seed=agent._seed if isinstance(agent, Agent) else None,
        env=spec.id if spec else type(env.unwrapped),
        env_kwargs=spec.kwargs if spec else {},
        error_weights=error_weights,
        every=every,
        **{f"{budget.unit}s": budget.size},
    )
    return xarray.Dataset(data, coords, attrs)


def _check_match(agent: object, env: Env, lanes: int) -> None:
    observations, actions = spans(env)
    if isinstance(agent, type) or not (hasattr(agent, "act") and hasattr(agent, "update")):
        raise ValueError(f"agent must be an instance with act and update, got {describe(agent)}")
    if not isinstance(agent, Agent):
        return
    made_for = agent._observations, agent._observations.shape, agent._actions, agent._lanes
    if made_for != (observations, observations.shape, actions, lanes * isinstance(env, VectorEnv)):
        raise ValueError(f"{agent!r} was made for other spaces or lanes than those of {env}")
    if agent._next_step_mode != is_next_step(env):
        raise ValueError(f"{agent!r} was made for another autoreset mode than that of {env}")
