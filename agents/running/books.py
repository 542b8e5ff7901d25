"""What runs are measured by, and how their points reach the tallies."""

from typing import Any

import numpy as np

from agents.engine.forms import accumulated, each, root, seldom, summed
from agents.engine.layout import aligned, spread, wide
from agents.running.budget import Budget
from agents.running.tally import EPISODE_MEASURES, STEP_MEASURES, Tally
from agents.scoring.scorer import Truth

_BUFFER = 512  # Points wait until there are so many, and are then tallied together.


class Books:
    """The tallies of a block of runs.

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
        self.along, self.width, self.n_entries = along, width, entries
        self.batch = min(_BUFFER, budget.size)
        self.measures = STEP_MEASURES if self.by_step else EPISODE_MEASURES
        points, kept = budget.points + 1, runs * keep
        self.curves = Tally(len(self.measures), points, summed, kept)
        self.errors = Tally(0 if self.by_step else 1, points, summed, kept, width)
        self.tables = Tally(budget.points if along else 1, entries + 1, summed, kept, width)


class Ledger:
    """One run's latest points, which wait here to be tallied together.

    Attributes:
        number: The run's, within its block.
        point: How many steps or episodes it has had.
        pause: The point at which its gauge has next to account for them.
        errors: Those that wait, then room for their mean over the run, and then their sum so far.
    """

    _never_negative = ("waiting",)

    def __init__(self, books: Books) -> None:
        self.books, self.buffer = books, aligned((4, books.batch + 1), float)
        self.rewards, self.seconds, self.totals, self.optimals = self.buffer
        self.errors = aligned((books.batch + 2,), wide(books.width))
        self.error_floats, self.sums = self.errors.view(float), np.zeros(4)  # of each curve, so far
        self.number = self.point = self.waiting = 0
        self.plan_pause()

    def plan_pause(self) -> None:
        """Pause after an episode, at a point whose table is kept, or once the buffer is full."""
        books, point = self.books, self.point
        stride = 1 if not books.by_step else books.every if books.along else books.size
        filing = min(point - self.waiting + books.batch, books.size)
        self.pause = min(filing, point - point % stride + stride)

    def note(self, reward: float, second: float, optimal: bool) -> None:
        """Add a point to the curves. The second is of regret, or of episodes' lengths."""
        i = self.waiting
        self.rewards[i], self.seconds[i], self.optimals[i] = reward, second, optimal
        self.point, self.waiting = self.point + 1, i + 1

    @seldom
    def file(self) -> None:
        """Tally the points that wait and, at the end of the run, each curve's mean after them."""
        books, buffer, errors = self.books, self.buffer, self.errors
        first, n, is_over = self.point - self.waiting, self.waiting, self.point == books.size
        reward, second, total, optimal = self.sums[0], self.sums[1], self.sums[2], self.sums[3]
        for i in each(0, n):
            self.totals[i] = seconds = accumulated(second, self.seconds[i])
            reward, second = summed(reward, self.rewards[i]), summed(second, self.seconds[i])
            total, optimal = summed(total, seconds), summed(optimal, self.optimals[i])
        self.sums[0], self.sums[1], self.sums[2], self.sums[3] = reward, second, total, optimal
        if books.every > 1:
            first, n = first // books.every, self.thin(first)
        errors[n] = errors[-1] / books.size
        for m in range(len(books.curves.sums)):
            buffer[m, n] = self.sums[m] / books.size
            books.curves.add(self.number, m, first, buffer[m, : n + is_over])
        if not books.by_step:
            floats = self.error_floats[: (n + is_over) * books.width]
            books.errors.add(self.number, 0, first, floats)
        self.waiting = 0

    def thin(self, before: int) -> int:
        """Of the waiting points, which follow so many, move up those to keep. Return how many."""
        every, size, n = self.books.every, self.books.size, 0
        point = before - before % every
        while point < size and min(point + every, size) <= self.point:
            point = min(point + every, size)
            self.errors[n] = self.errors[point - 1 - before]
            for m in range(4):
                self.buffer[m, n] = self.buffer[m, point - 1 - before]
            n += 1
        return n


class Gauge:
    """Measures an agent's flat table against the truth, and notes its actions if in doubt.

    A table that is given as a function is kept as `show`, if it is used, for Python to copy from.
    """

    def __init__(self, table: Any, truth: Truth | None, ledger: Ledger) -> None:
        self.ledger, books = ledger, ledger.books
        weights = truth.weights[0] if truth else np.zeros(0)
        self.table: Any = table
        self.show: Any = None
        if callable(table):
            self.table = np.zeros(max(books.n_entries, len(weights)))
            self.show = table if len(self.table) else None
        self.states = np.flatnonzero(weights)
        self.weights = weights[self.states]
        self.exact = truth.values[0][self.states] if truth else weights
        claim = truth and truth.claim
        self.taken = np.zeros((0, 0) if claim is None else claim.shape, np.int64)
        self.entries = aligned((books.n_entries,), wide(books.width))
        self.entry_floats = self.entries.view(float)
        if getattr(table, "ndim", 1) > 1:  # In Python, the step sizes are a last axis.
            ledger.errors, self.entries = spread(ledger.errors), spread(self.entries)
            self.weights, self.exact = self.weights[:, None], self.exact[:, None]

    @seldom
    def account(self) -> None:
        """Measure the table, keep it, and tally the points that wait, as far as each is due."""
        ledger, books = self.ledger, self.ledger.books
        is_over = ledger.point == books.size
        if not books.by_step:
            self.measure()
        if is_over or (books.along and ledger.point % books.every == 0):
            self.keep((ledger.point - 1) // books.every if books.along else 0)
        if is_over or ledger.waiting == books.batch:
            ledger.file()
        ledger.plan_pause()

    def measure(self) -> None:
        """Note √(Σ_s μ(s) [V(s) - v(s)]²), for the latest point."""
        table, ledger, total = self.table, self.ledger, 0.0
        for i in each(0, len(self.states)):
            gap = table[self.states[i]] - self.exact[i]
            total = summed(total, self.weights[i] * gap * gap)
        ledger.errors[ledger.waiting - 1] = error = root(total)
        ledger.errors[-1] = error + (ledger.errors[-1] if ledger.point > 1 else 0.0)

    def keep(self, point: int) -> None:
        """Tally the table itself."""
        for i in each(0, len(self.entries)):
            self.entries[i] = self.table[i]
        self.ledger.books.tables.add(self.ledger.number, point, 0, self.entry_floats)
