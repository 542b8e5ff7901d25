"""The three ways to run a block of runs: by replay, on lanes, or one run at a time."""

from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from agents.bandits.neural import NeuralBandit
from agents.core.agent import Agent
from agents.core.checks import seed_sequence
from agents.prediction.base import Actor
from agents.running.budget import Budget
from agents.running.loops import Report, run_lanes, run_single
from agents.running.scoring import Scorer, Truth
from agents.running.summary import Summary, summarise
from agents.sweeping.replay import Replayer
from agents.sweeping.source import EnvSource
from agents.sweeping.variants import Variant
from agents.sweeping.walks import collect

_MOST_LANES_TO_COLLECT = 1024

# The places in the grid, and each measure's summary there.
Found = list[tuple[list[int], dict[str, Summary]]]


class Job(NamedTuple):
    """What all the tasks of a sweep share."""

    source: EnvSource
    budget: Budget
    seed: int
    keep_runs: bool
    error_weights: Any

    def seeds(self, first_run: int) -> list[int]:
        """Return a seed for the environment and one for the agent, alike for every setting."""
        state = seed_sequence(self.seed, first_run).generate_state(2, np.uint64)
        # The agent's has 32 bits, as a user's class may hand it to a generator that takes no more.
        return [int(state[0]) >> 1, int(state[1]) >> 32]

    def truth(self, variant: Variant, env: Any, agent: Any, scorer: Scorer) -> Truth | None:
        """Return the truth for this environment. Outside ones may differ each time."""
        if variant.truth is None or self.source.is_native:
            return variant.truth
        return scorer.truth(env, agent)


class Task(NamedTuple):
    """Some variants, and a block of runs."""

    variants: list[Variant]
    runs: range
    episodes_at_once: int = 0  # for a replay


def run_task(job: Job, task: Task, report: Report) -> Found:
    """Return the summaries of a task's runs."""
    variant = task.variants[0]
    if variant.replays:
        return _replay(job, task, report)
    run = _on_lanes if takes_lanes(variant, job.source) else _one_by_one
    with variant.blamed():
        return [(variant.places, run(job, variant, task.runs, report))]


def takes_lanes(variant: Variant, source: EnvSource) -> bool:
    """Return whether this agent is run on a vector environment."""
    # On lanes even the neural agent meets the same drawn arms as our others.
    paired = source.changes_at_reset and variant.cls is NeuralBandit
    return paired or bool(getattr(variant.cls, "vectorized", False))


def _on_lanes(job: Job, variant: Variant, runs: range, report: Report) -> dict[str, Summary]:
    env_seed, agent_seed = job.seeds(runs.start)
    with closing(job.source.vector(len(runs))) as env:
        if variant.cls is NeuralBandit:
            with closing(job.source.single()) as one:
                agent = _SideBySide([variant.make(one, job.seeds(run)[1]) for run in runs])
        else:
            agent = variant.make(env, agent_seed)
        truth = job.truth(variant, env, agent, Scorer(job.error_weights))
        return run_lanes(agent, env, job.budget, env_seed, truth, report, job.keep_runs).summaries()


def _one_by_one(job: Job, variant: Variant, runs: range, report: Report) -> dict[str, Summary]:
    curves: list[dict[str, Any]] = []
    scorer = Scorer(job.error_weights)

    def report_run(done: float) -> None:
        report((len(curves) + done) / len(runs))

    for run in runs:
        report_run(0)
        env_seed, agent_seed = job.seeds(run)
        with closing(job.source.single()) as env:
            agent = variant.make(env, agent_seed)
            truth = job.truth(variant, env, agent, scorer)
            curves.append(run_single(agent, env, job.budget, env_seed, truth, report_run))
    blank = np.zeros(job.budget.size)
    return {
        name: summarise(np.array([c.get(name, blank) for c in curves])[..., None], job.keep_runs)
        for name in dict.fromkeys(name for curve in curves for name in curve)
    }


def _replay(job: Job, task: Task, report: Report) -> Found:
    runs, episodes = len(task.runs), job.budget.size
    total, (env_seed, agent_seed) = runs * episodes, job.seeds(task.runs.start)
    # With one published model for all lanes, episodes are independent: a run can draw on many.
    spread = job.source.is_native and task.variants[0].truth is not None
    lanes = min(total, task.episodes_at_once, _MOST_LANES_TO_COLLECT) if spread else runs
    rewards, lengths = np.empty((2, total))
    with closing(job.source.vector(lanes)) as env, closing(job.source.single()) as one:
        actor = Actor(env, task.variants[0].policy, agent_seed)
        replayers, scorer = {}, Scorer(job.error_weights)
        for i, variant in enumerate(task.variants):
            agent = variant.make(one, 0)
            if truth := job.truth(variant, env, agent, scorer):
                replayers[i] = Replayer(agent, variant.alphas, truth, runs, episodes)
        for first in range(0, total, task.episodes_at_once):
            count = min(task.episodes_at_once, total - first)
            seed = None if first else env_seed
            walks = collect(actor, env, seed, count, partial(report, first / total))
            rewards[first : first + count] = walks.rewards
            lengths[first : first + count] = walks.lengths
            for i, replayer in replayers.items():
                share = count / total / len(task.variants)
                with task.variants[i].blamed():
                    replayer.learn(walks, _part_of(report, first / total + i * share, share))

    def summary(curves: Any) -> Summary:
        return summarise(curves.reshape(runs, episodes, -1), job.keep_runs)

    shared = {"reward": summary(rewards), "length": summary(lengths)}
    found: Found = [([place for variant in task.variants for place in variant.places], shared)]
    for i, replayer in replayers.items():
        found.append((task.variants[i].places, {"rms_error": summary(replayer.errors)}))
    return found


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
