"""Running a block of runs: all at once in compiled code, one by one, or as lanes."""

from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.arrays import Floats
from agents.core.global_state import own_generators, seed_generators
from agents.core.spaces import Env
from agents.engine.layout import addresses_of
from agents.running.books import Books
from agents.running.budget import Budget
from agents.running.doubts import Doubts
from agents.running.driver import Driver, Report, SingleRun, findings, holds
from agents.running.lanes import run_lanes
from agents.running.tables import table_behind
from agents.running.tally import Summary
from agents.scoring.scorer import Scorer, Truth, Unscored
from agents.sweeping.bulk import bulk_driver
from agents.sweeping.source import EnvSource
from agents.sweeping.streams import AGENT, PROBLEM, Streams
from agents.sweeping.succession import Succession
from agents.sweeping.variants import Variant

# Some places in the grid, each measure's summary there, and what speaks against those.
Found = tuple[list[int], dict[str, Summary], Doubts]


class Job(NamedTuple):
    """What all the tasks on one problem share."""

    source: EnvSource
    budget: Budget
    seed: int
    keep_runs: bool
    keep_values: bool
    error_weights: ArrayLike | None
    true_values: object
    succession: Succession

    def books(self, variant: Variant, runs: int) -> Books:
        """Return empty books for a block of runs."""
        entries = self.source.rules.observations.n * (self.keep_values and variant.has_values)
        return Books(
            self.budget,
            runs,
            summed=True,
            keep=self.keep_runs,
            entries=entries,
            width=variant.width,
        )

    def truth(
        self, variant: Variant, env: Env, agent: object, scorer: Scorer
    ) -> tuple[Truth | None, Doubts]:
        """Return the truth for this environment, which may differ from the others."""
        found = variant.truth
        if isinstance(found, Truth) and not self.source.has_one_model:
            found = scorer.truth(env, agent, variant.passed(), tried=False)
        return (None, Doubts(found)) if isinstance(found, Unscored) else (found, Doubts())

    def in_bulk(self, variant: Variant, runs: range) -> Driver:
        """Return the driver of a block of runs, all at once."""
        books, streams = self.books(variant, len(runs)), Streams(self.seed, runs)
        driver = bulk_driver(variant, self.source, books, streams, len(runs))
        driver.packed.kept.append(streams)
        return driver


class Task(NamedTuple):
    """A variant, and a block of its runs."""

    job: Job
    variant: Variant
    runs: range
    in_bulk: bool
    due: float  # the steps of all the work like this


def run_task(task: Task, report: Report) -> Found:
    """Return the summaries of a task's runs."""
    job, variant, runs = task.job, task.variant, task.runs
    with variant.blamed():
        if task.in_bulk and (driver := job.in_bulk(variant, runs)).kernel:
            driver.finish(report)
            turns, truth = driver.block.turns, variant.truth
            names, doubts = findings(turns, truth if isinstance(truth, Truth) else None)
            return (
                variant.places,
                _summaries(turns[0].ledger.books, names, variant, len(runs)),
                doubts,
            )
        run = _on_lanes if variant.takes_lanes else _one_by_one
        return variant.places, *run(job, task, report)


def _summaries(books: Books, names: list[str], variant: Variant, runs: int) -> dict[str, Summary]:
    order, settings = books.measures, len(variant.places)
    found = {name: books.curves.summary(m, runs) for m, name in enumerate(order) if name in names}
    if "rms_error" in names:
        found["rms_error"] = books.errors.summary(0, runs, settings)
    if books.n_entries:
        found["estimate"] = books.tables.summary(0, runs, settings)
    return found


def _one_by_one(job: Job, task: Task, report: Report) -> tuple[dict[str, Summary], Doubts]:
    variant, source, count = task.variant, job.source, len(task.runs)
    streams, books = Streams(job.seed, task.runs), job.books(variant, count)
    scorer, doubts = Scorer(job.error_weights, job.true_values), Doubts()
    names: list[str] = []
    is_untouched = None  # whether the last run's agent had no way to change its environment
    with closing(source.supply()) as supply, ExitStack() as python:
        are_ours = False  # Saving the global generators takes as long as a short run.
        for number in range(count):
            report(number / count)
            env_seed, agent_seed = streams.seeds(number)
            if are_ours:
                seed_generators(agent_seed)
            else:
                python.enter_context(own_generators(agent_seed))
            env = supply.send(is_untouched)
            if variant.kind is None:
                env.action_space.seed(env_seed + 1)
            if hasattr(env.unwrapped, "draw_from"):
                env.unwrapped.draw_from(streams.seeded(number, PROBLEM), source.redraws)
            agent = variant.make(env, agent_seed)
            truth, before = job.truth(variant, env, agent, scorer)
            cut, obs = source.begin(env, agent, streams, number)
            if variant.width > 1 and not (agent := compiled_calls(variant, agent)):
                raise RuntimeError("a worker cannot compile what the caller did")
            if isinstance(agent, Agent) and addresses_of(agent.rng)[1]:  # unless it made its own
                streams.seeded(number, AGENT, agent.rng)
            run = SingleRun(agent, env, cut, obs, truth, books, number, task.due)
            run.driver.compile_if_due()
            are_ours = run.driver.kernel is None
            if not are_ours:
                python.close()  # Compiled code draws from none of them, so other threads may.
            with job.succession.watching(agent):
                found, after = run.finish(lambda done, n=number: report((n + done) / count))  # type: ignore[misc]
            is_untouched = not holds(agent, env)
            names, doubts = [*{*names, *found}], doubts.merged(before).merged(after)
    return _summaries(books, names, variant, count), doubts


def compiled_calls(variant: Variant, pattern: Agent) -> Agent | None:
    """Return an agent that holds all of a variant's step sizes, if its calls compile for that."""
    if not (
        variant.has_values and isinstance(pattern._cells.get(table_behind(pattern)), np.ndarray)
    ):
        return None
    agent = variant.fresh(pattern)
    return agent if agent._compile_calls() else None


def _on_lanes(job: Job, task: Task, report: Report) -> tuple[dict[str, Summary], Doubts]:
    variant, count, streams = task.variant, len(task.runs), Streams(job.seed, task.runs)
    env_seed, agent_seed = streams.seeds(0)
    with (
        own_generators(agent_seed),
        closing(job.source.vector(streams, count, variant.is_scored)) as env,
    ):
        env.action_space.seed(env_seed + 1)
        agent = variant.make(env, agent_seed)
        truth, before = job.truth(variant, env, agent, Scorer(job.error_weights, job.true_values))
        shape = count, 1, job.source.rules.observations.n
        tables = np.empty(shape) if job.keep_values and variant.has_values else None
        curves, after = run_lanes(agent, env, job.budget, env_seed, truth, report, tables)
    if tables is not None:
        curves["estimate"] = np.column_stack([tables[:, 0], np.zeros(count)])
    found = {name: _summarised(each, job.keep_runs) for name, each in curves.items()}
    return found, before.merged(after)


def _summarised(curves: Floats, keep: bool) -> Summary:
    with np.errstate(all="ignore"):  # A diverged run stays in the data.
        mean, squares = curves.mean(axis=0), curves.var(axis=0) * len(curves)
    return Summary(mean[None], squares[None], curves[None, :, :-1] if keep else None)
