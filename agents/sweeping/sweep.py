"""`sweep`: many agents, settings and runs."""

import itertools
import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from numbers import Integral
from typing import Any

import numpy as np
import xarray
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike

from agents.core.checks import flag, seed_sequence, show, whole
from agents.core.global_state import own_generators
from agents.core.progress import progress_bar
from agents.core.spaces import SingleEnv, Span
from agents.running.budget import Budget
from agents.running.doubts import warn
from agents.running.results import attributes, check_fits, storable
from agents.scoring.scorer import Scorer
from agents.sweeping.grid import grid_axes, make_axis
from agents.sweeping.plan import Plan
from agents.sweeping.source import EnvSource
from agents.sweeping.succession import Succession
from agents.sweeping.tasks import Job
from agents.sweeping.totals import Totals
from agents.sweeping.variants import Variant, make_variants
from agents.sweeping.workers import run_plan


def sweep(
    agent: Any,
    env: str | EnvSpec | Callable[..., SingleEnv],
    grid: Mapping[str, object] | None = None,
    *,
    runs: int,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    agent_kwargs: Mapping[str, object] | None = None,
    env_kwargs: Mapping[str, object] | None = None,
    env_grid: Mapping[str, object] | None = None,
    every: int = 1,
    error_weights: ArrayLike | None = None,
    true_values: object = None,
    keep_runs: bool = False,
    keep_values: bool = False,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> xarray.Dataset:
    """Train new agents at every setting, many times over, and return the mean curves.

    Args:
        agent: A class or a `functools.partial` of one, or a dict of those by label, which adds an
            `agent` dimension. A class is called as `cls(env, **settings)`, with `seed=` too if
            it takes one.
        env: An id, or a function that makes a new environment.
        grid: The values to try for each setting. Each key adds a dimension.
        runs: The number of independent runs at each setting.
        episodes: The length of a run, with the measures of `train`.
        steps: Or its length in steps.
        seed: Fixes the result, whatever the workers. By default one is drawn, and recorded.
        agent_kwargs: Settings for every agent.
        env_kwargs: Keywords for `gymnasium.make`, or for the function.
        env_grid: The values to try for each of those keywords. Each key adds a dimension.
        every: Keep only each so many points of a curve, and its last. Totals and means over the
            curve cover every step.
        error_weights: As for `train`.
        true_values: As for `train`.
        keep_runs: Also keep each run's own curve.
        keep_values: Also measure each agent's `values` at the end of its run, as `estimate`.
        n_jobs: The number of workers, as joblib counts them. By default, every core.
        progress: Whether to show a bar. By default, only for long work.

    Returns:
        For each measure `m`: `m`, its mean over runs; `m_avg`, its mean over the curve too; their
        standard errors across runs, `m_sem` and `m_avg_sem`; and, if kept, `m_runs`.

    Example:
        >>> from agents import NStepTD
        >>> result = sweep(NStepTD, "FrozenLake-v1", {"n": [1, 4]}, runs=8, episodes=5, seed=0)
        >>> dict(result.rms_error.sizes)
        {'n': 2, 'episode': 5}
    """
    budget, runs = Budget.of(episodes, steps, every), whole("runs", runs)
    seed = whole("seed", seed_sequence(seed).entropy, 0)
    keep_runs, keep_values = flag("keep_runs", keep_runs), flag("keep_values", keep_values)
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a whole number other than 0, got {show(n_jobs)}")
    agents, (axes, env_axes), fixed = [agent], grid_axes(grid, env_grid), dict(env_kwargs or {})
    if twice := [axis.name for axis in env_axes if axis.name in fixed]:
        raise ValueError(f"{twice[0]} is given twice, in env_kwargs and env_grid")
    dims = [*axes, *env_axes]
    if isinstance(agent, Mapping):
        if not agent:
            raise ValueError("agent must be a class, or a dict with at least one, got {}")
        agents, dims = list(agent.values()), [make_axis("agent", agent), *dims]
    coords = {storable(axis.name): axis.coordinates for axis in dims}
    settings = math.prod(map(len, coords.values()))
    problems = list(itertools.product(*(axis.values for axis in env_axes)))

    with ExitStack() as probes:
        work: list[tuple[Job, Variant]] = []
        succession = Succession()
        for number, values in enumerate(problems):
            keywords = fixed | dict(zip((axis.name for axis in env_axes), values, strict=True))
            with own_generators(0):
                source = EnvSource(env, keywords, budget)
            probes.callback(source.probe.close)
            budget.check_one_problem(source.probe)
            points = (3 if episodes else 4) * budget.points
            points += keep_values * source.rules.observations.n
            # Beside the result, each worker holds two sums for each point.
            advice = "use every=, fewer settings, or keep_runs=False"
            check_fits(points * (settings * (2 + keep_runs * runs) + 2), advice)
            scorer = Scorer(error_weights, true_values) if episodes else None
            job = Job(
                source, budget, seed, keep_runs, keep_values, error_weights, true_values, succession
            )
            for variant in make_variants(agents, axes, dict(agent_kwargs or {}), source, scorer):
                places = [place * len(problems) + number for place in variant.places]
                work.append((job, variant._replace(places=places)))
        if keep_values and not any(variant.has_values for _, variant in work):
            raise ValueError("keep_values needs an agent that has values")
        observations = _widest([job.source.rules.observations for job, _ in work], keep_values)
        for source in dict.fromkeys(job.source for job, _ in work):
            source.survey(runs)
        plan = Plan(work, runs)
        totals = Totals(settings, runs, keep_runs, budget.points, observations.n)
        with progress_bar(progress, plan.total_runs, "sweep") as bar:
            run_plan(plan, n_jobs, bar, totals.add)

    bases, reasons = totals.settle([variant for _, variant in work])
    warn(reasons)
    table = observations.coordinates("observation") if keep_values else {}
    data = totals.variables(coords, budget.coordinates(), table)
    coords |= budget.coordinates() | table | ({"run": np.arange(runs)} if keep_runs else {})
    attrs = attributes(
        seed,
        bases,
        agent=dict(agent) if isinstance(agent, Mapping) else agent,
        agent_kwargs=dict(agent_kwargs or {}),
        env=getattr(env, "id", env),
        env_kwargs=fixed,
        env_grid={axis.name: axis.values for axis in env_axes},
        every=every,
        grid={axis.name: axis.values for axis in axes},
        runs=runs,
        error_weights=error_weights,
        **{f"{budget.unit}s": budget.size},
    )
    return xarray.Dataset(data, coords, attrs)


def _widest(spaces: list[Span], must_nest: bool) -> Span:
    """Return the largest space. A table of any other is kept as its first entries."""
    if must_nest and len({(space.start, space.shape[1:]) for space in spaces}) > 1:
        raise ValueError("keep_values needs observations that env_grid changes only in number")
    return max(spaces, key=lambda space: space.n)
