"""The three ways to run a block of runs: by replay, on lanes, or one run at a time."""

from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from agents.bandits.neural import NeuralBandit
from agents.core.agent import Agent
from agents.core.checks import seed_sequence
from agents.core.global_state import own_generators
from agents.core.spaces import spans
from agents.prediction.base import Actor
from agents.running.budget import Budget
from agents.running.doubts import Doubts
from agents.running.loops import Report, run_lanes, run_single
from agents.running.summary import Summary, summarise
from agents.running.tables import read_table
from agents.scoring.scorer import Scorer, Truth, Unscored
from agents.sweeping.replay import Replayer
from agents.sweeping.source import EnvSource
from agents.sweeping.variants import Variant
from agents.sweeping.walks import SharedWalks, Walks, collect

_MOST_LANES_TO_COLLECT = 2048

# The places in the grid, and each measure's summary there.
Found = list[tuple[list[int], dict[str, Summary], Doubts]]


class Job(NamedTuple):
    """What all the tasks of a sweep share."""

    source: EnvSource
    budget: Budget
    seed: int
    keep_runs: bool
    keep_values: bool
    error_weights: Any
    true_values: Any
    independent_episodes: bool  # as they are where native lanes share one published model

    def seeds(self, first_run: int) -> list[int]:
        """Return a seed for the environment and one for the agent, alike for every setting."""
        state = seed_sequence(self.seed, first_run).generate_state(2, np.uint64)
        # The agent's has 32 bits, as a user's class may hand it to a generator that takes no more.
        return [int(state[0]) >> 1, int(state[1]) >> 32]

    def summarise(self, curves: dict[str, Any]) -> dict[str, Summary]:
        """Return the summary of each measure's curves, of shape (runs, points, K)."""
        return {name: summarise(each, self.keep_runs) for name, each in curves.items()}

    def truth(
        self, variant: Variant, env: Any, agent: Any, scorer: Scorer
    ) -> tuple[Truth | None, Doubts]:
        """Return the truth for this environment, which may differ from the others."""
        found = variant.truth
        if isinstance(found, Truth) and (self.source.options or not self.source.is_native):
            found = scorer.truth(env, agent, variant.passed(), tried=False)
        return (None, Doubts(found)) if isinstance(found, Unscored) else (found, Doubts())


class Task(NamedTuple):
    """Some variants, and a block of runs."""

    variants: list[Variant]
    runs: range
    episodes_at_once: int = 0  # for a replay
    shared: SharedWalks | None = None


def run_task(job: Job, task: Task, report: Report) -> Found:
    """Return the summaries of a task's runs."""
    variant = task.variants[0]
    if variant.replays:
        return _replay(job, task, report)
    run = _on_lanes if takes_lanes(variant, job.source) else _one_by_one
    with variant.blamed():
        return [(variant.places, *run(job, variant, task.runs, report))]


def takes_lanes(variant: Variant, source: EnvSource) -> bool:
    """Return whether this agent is run on a vector environment."""
    # On lanes even the neural agent meets the same drawn arms as our others.
    if source.options and variant.truth:
        return False  # Each run has a model of its own.
    paired = (source.changes_at_reset or bool(source.options)) and variant.cls is NeuralBandit
    return paired or bool(getattr(variant.cls, "vectorized", False))


def _on_lanes(
    job: Job, variant: Variant, runs: range, report: Report
) -> tuple[dict[str, Summary], Doubts]:
    env_seed, agent_seed = job.seeds(runs.start)
    with closing(job.source.vector(len(runs))) as env:
        agent: Any
        if variant.cls is NeuralBandit:
            with closing(job.source.single()) as one:
                agent = _SideBySide([variant.make(one, job.seeds(run)[1]) for run in runs])
        else:
            agent = variant.make(env, agent_seed)
        truth, doubts = job.truth(variant, env, agent, Scorer(job.error_weights, job.true_values))
        tally, more = run_lanes(
            agent, env, job.budget, env_seed, truth, report, job.keep_runs, None, job.source.options
        )
    found = tally.summaries()
    if job.keep_values and variant.has_values:
        found |= job.summarise({"estimate": np.array(agent.values, float)[..., None]})
    return found, doubts.merged(more)


def _one_by_one(
    job: Job, variant: Variant, runs: range, report: Report
) -> tuple[dict[str, Summary], Doubts]:
    curves: list[dict[str, Any]] = []
    doubts = Doubts()
    scorer = Scorer(job.error_weights, job.true_values)

    def report_run(done: float) -> None:
        report((len(curves) + done) / len(runs))

    for run in runs:
        report_run(0)
        env_seed, agent_seed = job.seeds(run)
        with own_generators(agent_seed), closing(job.source.single()) as env:
            env.action_space.seed(agent_seed + 1)
            if job.source.options:
                env.reset(seed=env_seed + 1, options=job.source.options)
            agent = variant.make(env, agent_seed)
            truth, before = job.truth(variant, env, agent, scorer)
            curve, after = run_single(agent, env, job.budget, env_seed, truth, report_run)
            curves.append(curve)
            doubts = doubts.merged(before).merged(after)
            if job.keep_values and variant.has_values:
                curves[-1]["estimate"] = read_table(agent.values, spans(env)[:1])
    blank = np.zeros(job.budget.size)
    names = dict.fromkeys(name for curve in curves for name in curve)
    stacked = {name: np.array([c.get(name, blank) for c in curves])[..., None] for name in names}
    return job.summarise(stacked), doubts


def _replay(job: Job, task: Task, report: Report) -> Found:
    runs, episodes, variants = len(task.runs), job.budget.size, task.variants
    total, found = runs * episodes, []
    rewards, lengths = np.empty((2, runs, episodes, 1))
    replayers: dict[int, Replayer] = {}
    scorer = Scorer(job.error_weights, job.true_values)
    with closing(_Walker(job, task)) as walker, closing(job.source.single()) as one:
        for first in range(0, total, task.episodes_at_once):
            count = min(task.episodes_at_once, total - first)
            get = partial(walker.collect, first, count, partial(report, first / total))
            walks = task.shared.get(get) if task.shared and count == total else get()
            rewards.flat[first : first + count] = walks.rewards
            lengths.flat[first : first + count] = walks.lengths
            share = count / total / len(variants)
            for i, variant in enumerate(variants):
                if not isinstance(variant.truth, Truth) and not job.keep_values:
                    continue
                with variant.blamed():
                    if first == 0:
                        agent = variant.make(one, 0)
                        env = one if job.source.is_native else walker.env
                        truth, _ = job.truth(variant, env, agent, scorer)
                        sizes = runs, episodes, job.keep_values
                        replayers[i] = Replayer(agent, variant.alphas, truth, *sizes)
                    replayers[i].learn(walks, _part_of(report, first / total + i * share, share))
                if first + count == total:  # At once, so that few variants' curves are ever held.
                    found.append(
                        (variant.places, job.summarise(replayers.pop(i).measures()), Doubts())
                    )
    everywhere = [place for variant in variants for place in variant.places]
    return [*found, (everywhere, job.summarise({"reward": rewards, "length": lengths}), Doubts())]


class _Walker:
    """A block's environment and policy, made on first use: another thread may do the collecting."""

    def __init__(self, job: Job, task: Task) -> None:
        self._job, self._task = job, task
        self._env_seed, self._agent_seed = job.seeds(task.runs.start)

    @cached_property
    def env(self) -> Any:
        lanes = len(self._task.runs)
        if self._job.independent_episodes:  # Then a long run can draw on many lanes.
            episodes = min(lanes * self._job.budget.size, self._task.episodes_at_once)
            lanes = min(episodes, _MOST_LANES_TO_COLLECT)
        return self._job.source.vector(lanes)

    def collect(self, first: int, count: int, poll: Callable[[], None]) -> Walks:
        if first == 0:
            self._actor = Actor(self.env, self._task.variants[0].policy, self._agent_seed)
        seed = None if first else self._env_seed
        return collect(self._actor, self.env, seed, count, self._job.independent_episodes, poll)

    def close(self) -> None:
        if "env" in vars(self):
            self.env.close()


def _part_of(report: Report, start: float, share: float) -> Report:
    return lambda done: report(start + done * share)


class _SideBySide:
    """Single agents as one vector agent, for one episode."""

    def __init__(self, agents: list[Agent]) -> None:
        self._agents = agents

    def act(self, obs: Any) -> Any:
        return np.array([agent.act(o) for agent, o in zip(self._agents, obs, strict=True)])

    def update(self, *transitions: Any) -> None:
        for agent, *transition in zip(self._agents, *transitions, strict=True):
            agent.update(*transition)
