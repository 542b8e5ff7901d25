"""The one interaction loop, which runs as it stands or compiled.

An `agent` here is a `Learner`, or a stand-in for any other class. A `world` has the `reset` and
`step` of an environment's dynamics.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.core.arrays import Ints
from agents.core.spaces import Span
from agents.engine.forms import accumulated, copy_bytes, each, root, summed
from agents.engine.layout import Several, aligned, spread, wide
from agents.running.budget import Budget
from agents.running.tally import Tally
from agents.scoring.scorer import Truth

DONE, PAUSED, NOT_READY = range(3)
_BUFFER = 512  # Points wait until there are so many, and are then tallied together.


class BadRewardError(Exception):
    """A reward is out of the agent's range."""


class CrossingError(Exception):
    """A reset would change the problem."""


class EndlessError(Exception):
    """An episode with no time limit does not end."""


class Books:
    """What a block of runs is measured by, and the tallies that it all goes into.

    Args:
        budget: The length of a run.
        runs: How many runs there are.
        summed: Whether to sum the runs.
        keep: Whether to keep each run's curves.
        entries: The size of the agent's table, if that is kept too, and otherwise 0.
        along: Whether it is kept at every point, and not just at the end.
        width: The number of step sizes that the table holds at once.
    """

    def __init__(
        self,
        budget: Budget,
        runs: int,
        *,
        summed: bool,
        keep: bool,
        entries: int = 0,
        along: bool = False,
        width: int = 1,
    ) -> None:
        self.by_step, self.size, self.every = budget.unit == "step", budget.size, budget.every
        self.along, self.width = along, width
        points, kept = budget.points + 1, runs * keep
        self.curves = Tally(4 if self.by_step else 2, points, summed, kept)
        self.errors = Tally(0 if self.by_step else 1, points, summed, kept, width)
        self.tables = Tally(budget.points if along else 1, entries + 1, summed, kept, width)
        self.n_entries = entries


class Rules(NamedTuple):
    """What the loop has to know of an environment."""

    observations: Span
    actions: Span
    limit: int  # the step at which the loop itself truncates an episode
    longest: int  # the step at which it gives up on one
    one_episode: bool  # whether a reset changes the problem


class Gauge:
    """Measures an agent's table against the truth, and notes its actions if they are in doubt."""

    def __init__(self, table: Any, truth: Truth | None, books: Books) -> None:
        self.table = table  # flat
        weights = truth.weights[0] if truth else np.zeros(0)
        self.states = np.flatnonzero(weights)
        self.weights = weights[self.states]
        self.exact = truth.values[0][self.states] if truth else weights
        claim = truth and truth.claim
        self.taken = np.zeros((0, 0) if claim is None else claim.shape, np.int64)
        # Those that wait, then room for their mean over the run, and then their sum so far.
        self.errors = aligned((min(_BUFFER, books.size) + 2,), wide(books.width))
        self.entries = aligned((books.n_entries,), wide(books.width))
        self.error_floats, self.entry_floats = self.errors.view(float), self.entries.view(float)
        if getattr(table, "ndim", 1) > 1:  # In Python, the step sizes are a last axis.
            self.errors, self.entries = spread(self.errors), spread(self.entries)
            self.weights, self.exact = self.weights[:, None], self.exact[:, None]

    def error(self) -> float:
        """Return √(Σ_s μ(s) [V(s) - v(s)]²)."""
        table, total = self.table, 0.0
        for i in each(0, len(self.states)):
            gap = table[self.states[i]] - self.exact[i]
            total = summed(total, self.weights[i] * gap * gap)
        return root(total)  # type: ignore[no-any-return]

    def keep(self, books: Books, run: int, point: int) -> None:
        """Tally the table itself."""
        for i in each(0, len(self.entries)):
            self.entries[i] = self.table[i]
        books.tables.add(run, point, 0, self.entry_floats)


class NoRegret:
    """Stands in for a world that has none to report."""

    regret, optimal = 0.0, False


class Run:
    """One agent in one world."""

    def __init__(
        self, agent: Any, world: Any, rng: Any, rules: Rules, gauge: Gauge, books: Books
    ) -> None:
        self.agent, self.world, self.rng, self.gauge, self.books = agent, world, rng, gauge, books
        self.info = world if hasattr(world, "regret") and hasattr(world, "optimal") else NoRegret()
        (self.first_obs, self.n_states), self.first_action = rules.observations, rules.actions.start
        self.limit, self.longest, self.one_episode = rules[2:]
        self.by_step, self.size = books.by_step, books.size
        self.buffer = aligned((4, len(gauge.errors) - 1), float)
        self.number = self.obs = self.t = self.point = self.waiting = 0
        self.reward = self.earned = 0.0
        self.sums = np.zeros(4)  # of each curve, so far

    def step(self) -> None:
        """Choose, step, learn and measure."""
        s = self.obs - self.first_obs
        a = self.agent._choose(s)
        obs, r, terminated, truncated = self.world.step(a + self.first_action, self.rng)
        self.obs, self.reward, self.t = obs, r, self.t + 1
        is_last = self.by_step and self.point + 1 == self.size  # No episode is left open.
        truncated = truncated or self.t == self.limit or (is_last and not terminated)
        if not self.agent._lowest <= r <= self.agent._highest:
            raise BadRewardError
        if not 0 <= obs - self.first_obs < self.n_states:
            raise ValueError("the environment gave an observation that is not in its space")
        self.agent._learn(s, a, r, obs - self.first_obs, terminated, truncated)
        if len(self.gauge.taken) > 0:
            self.gauge.taken[s, a] += 1
        if self.by_step:
            self.note(r, self.info.regret, self.info.optimal)
        else:
            self.earned += r
            if self.t == self.longest and not (terminated or truncated):
                raise EndlessError
        if terminated or truncated:
            self.end_episode()

    def end_episode(self) -> None:
        """Measure an episode, and begin the next."""
        if not self.by_step:
            errors, error = self.gauge.errors, self.gauge.error()
            errors[self.waiting], errors[-1] = error, error + (errors[-1] if self.point else 0.0)
            self.note(self.earned, self.t, False)
        if self.point < self.size:
            if self.one_episode:
                raise CrossingError
            self.obs, self.t, self.earned = self.world.reset(self.rng), 0, 0.0

    def note(self, reward: float, second: float, optimal: bool) -> None:
        """Add a point to the curves. The second is of regret, or of episodes' lengths."""
        buffer, i = self.buffer, self.waiting
        buffer[0, i], buffer[1, i], buffer[3, i] = reward, second, optimal
        self.point, self.waiting = self.point + 1, i + 1

    def file(self) -> None:
        """Tally the points that wait and, at the end of the run, each curve's mean after them."""
        books, buffer, errors, n = self.books, self.buffer, self.gauge.errors, self.waiting
        first, is_over = self.point - n, self.point == self.size
        reward, second, running, optimal = self.sums[0], self.sums[1], self.sums[2], self.sums[3]
        for i in each(0, n):
            buffer[2, i] = seconds = accumulated(second, buffer[1, i])
            reward, second = summed(reward, buffer[0, i]), summed(second, buffer[1, i])
            running, optimal = summed(running, seconds), summed(optimal, buffer[3, i])
        self.sums[0], self.sums[1], self.sums[2], self.sums[3] = reward, second, running, optimal
        if books.every > 1:
            first, n = first // books.every, self.thin(first)
        errors[n] = errors[-1] / self.size
        for m in range(len(books.curves.sums)):
            buffer[m, n] = self.sums[m] / self.size
            books.curves.add(self.number, m, first, buffer[m, : n + is_over])
        if not self.by_step:
            floats = self.gauge.error_floats[: (n + is_over) * books.width]
            books.errors.add(self.number, 0, first, floats)
        self.waiting = 0

    def thin(self, before: int) -> int:
        """Of the waiting points, which follow so many, move up those to keep. Return how many."""
        buffer, errors, every, n = self.buffer, self.gauge.errors, self.books.every, 0
        point = before - before % every
        while point < self.size and min(point + every, self.size) <= self.point:
            point = min(point + every, self.size)
            errors[n] = errors[point - 1 - before]
            for m in range(len(buffer)):
                buffer[m, n] = buffer[m, point - 1 - before]
            n += 1
        return n


class Block:
    """Runs that follow one another. Several take turns, which lets the processor overlap them.

    Attributes:
        fresh: For each of `turns`, the copies that make it a new run: rows of destination, source,
            the source's stride from run to run, and bytes.
    """

    def __init__(self, turns: list[Run], count: int, redraws: bool = False) -> None:
        self.turns, self.count, self.redraws = Several(turns), count, redraws
        self.worlds = Several(t.world if hasattr(t.world, "redraw") else _Fixed() for t in turns)
        self.fresh: Ints = np.zeros((len(turns), 0, 4), np.int64)
        self.along, self.batch = turns[0].books.along, turns[0].buffer.shape[1] - 1
        self.finished = self.active = self.recorded = 0

    def advance(self, steps: int) -> int:
        """Take up to so many steps in each active run."""
        for _ in range(steps):
            if self.active == 0:
                if self.finished == self.count:
                    return DONE
                self.begin()
            for i in range(self.active):
                if not self.turns[i].agent._ready(1):
                    return NOT_READY
            for i in range(self.active):
                self.turns[i].step()
            lead = self.turns[0]
            is_over = lead.point == lead.size
            if is_over or (self.along and lead.point == (self.recorded + 1) * lead.books.every):
                for i in range(self.active):
                    run = self.turns[i]
                    run.gauge.keep(run.books, run.number, self.recorded)
                self.recorded += self.along
            if is_over or lead.waiting == self.batch:
                for i in range(self.active):
                    self.turns[i].file()
            if is_over:
                self.finished, self.active = self.finished + self.active, 0
        return PAUSED

    def begin(self) -> None:
        """Start the next runs, from unused memory and their own seeds."""
        self.active = min(len(self.turns), self.count - self.finished)
        for i in range(self.active):
            run, number, fresh = self.turns[i], self.finished + i, self.fresh
            for j in range(fresh.shape[1]):
                copy_bytes(fresh[i, j, 0], fresh[i, j, 1] + number * fresh[i, j, 2], fresh[i, j, 3])
            if self.redraws:
                self.worlds[i].redraw()
            run.number, run.obs = number, run.world.reset(run.rng)


class _Fixed:
    def redraw(self) -> None:
        pass
