"""The one interaction loop, which runs as it stands or compiled.

An `agent` here is a `Learner`, or a stand-in for any other class. A `world` has the `reset` and
`step` of an environment's dynamics.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from agents.core.arrays import Ints
from agents.core.spaces import Span
from agents.engine.forms import copy_bytes, seldom
from agents.engine.layout import Several
from agents.running.books import Books, Gauge, Ledger
from agents.scoring.scorer import Truth

DONE, PAUSED, NOT_READY, UNREAD = range(4)


class BadRewardError(Exception):
    """A reward is out of the agent's range."""


class CrossingError(Exception):
    """A reset would change the problem."""


class EndlessError(Exception):
    """An episode with no time limit does not end."""


class Rules(NamedTuple):
    """What the loop has to know of an environment."""

    observations: Span
    actions: Span
    limit: int  # the step at which the loop itself truncates an episode
    longest: int  # the step at which it gives up on one
    one_episode: bool  # whether a reset changes the problem


class NoRegret:
    """Stands in for a world that has none to report."""

    regret, optimal = 0.0, False


class Run:
    """One agent in one world. A subclass says what a point of its curves is."""

    _never_negative = ("s", "a")

    def __init__(
        self, agent: Any, world: Any, rng: Generator | None, rules: Rules, gauge: Gauge
    ) -> None:
        self.agent, self.world, self.rng = agent, world, rng
        self.gauge, self.ledger = gauge, gauge.ledger
        self.info = world if hasattr(world, "regret") and hasattr(world, "optimal") else NoRegret()
        (self.first_obs, self.n_states), self.first_action = rules.observations, rules.actions.start
        self.limit, self.longest, self.one_episode = rules[2:]
        self.s = self.a = self.t = self.stop = 0
        self.earned, self.refused = 0.0, agent._lowest

    def enter(self, obs: int) -> None:
        """Begin an episode, which is cut short at step `stop`."""
        self.s, self.t, self.stop, self.earned = self.state(obs), 0, self.last_step(), 0.0

    def state(self, obs: int) -> int:
        """Return an observation's place in its space."""
        if not 0 <= obs - self.first_obs < self.n_states:
            raise ValueError("the environment gave an observation that is not in its space")
        return obs - self.first_obs

    def step(self) -> None:
        """Take the action that was chosen, learn and measure."""
        agent, s, a = self.agent, self.s, self.a
        obs, r, terminated, truncated = self.world.step(a + self.first_action, self.rng)
        self.t += 1
        if self.t == self.stop:
            truncated = truncated or self.t == self.limit or not terminated
        if not agent._lowest <= r <= agent._highest:
            self.refused = r
            raise BadRewardError
        self.s = s2 = self.state(obs)
        agent._learn(s, a, r, s2, terminated, truncated)
        self.measure(s, a, r, terminated or truncated)
        if (terminated or truncated) and self.ledger.point < self.ledger.books.size:
            self.restart()

    @seldom
    def restart(self) -> None:
        """Begin the next episode."""
        if self.one_episode and self.ledger.point > 0:
            raise CrossingError
        self.enter(self.world.reset(self.rng))

    def last_step(self) -> int:
        """Return the step at which the coming episode is truncated."""
        return self.limit

    def measure(self, s: int, a: int, r: float, has_ended: bool) -> None:
        """Account for a step."""
        raise NotImplementedError


class StepRun(Run):
    """A run whose points are steps."""

    def last_step(self) -> int:
        """Return the time limit or, as no episode is left open, the end of the run."""
        return min(self.limit, self.ledger.books.size - self.ledger.point)

    def measure(self, s: int, a: int, r: float, has_ended: bool) -> None:
        """Note a step."""
        self.ledger.note(r, self.info.regret, self.info.optimal)


class EpisodeRun(Run):
    """A run whose points are episodes."""

    def measure(self, s: int, a: int, r: float, has_ended: bool) -> None:
        """Add a step to its episode, and note that once it ends."""
        self.earned += r
        if len(self.gauge.taken) > 0:
            self.gauge.taken[s, a] += 1
        if has_ended:
            self.ledger.note(self.earned, self.t, False)
        elif self.t == self.longest:
            raise EndlessError


def make_run(
    agent: Any,
    world: Any,
    rng: Generator | None,
    rules: Rules,
    table: Any,
    truth: Truth | None,
    books: Books,
) -> Run:
    """Return a run that is measured into these books."""
    cls = StepRun if books.by_step else EpisodeRun
    return cls(agent, world, rng, rules, Gauge(table, truth, Ledger(books)))


class Block:
    """Runs that follow one another. Several take turns, which lets the processor overlap them.

    Attributes:
        fresh: For each of `turns`, the copies that make it a new run: rows of destination, source,
            the source's stride from run to run, and bytes.
        is_shown: Whether Python has to fill each gauge's table before that is used.
    """

    def __init__(self, turns: list[Run], count: int, redraws: bool = False) -> None:
        self.turns, self.count, self.redraws = Several(turns), count, redraws
        self.worlds = Several(t.world if hasattr(t.world, "redraw") else _Fixed() for t in turns)
        self.fresh: Ints = np.zeros((len(turns), 0, 4), np.int64)
        self.is_shown, self.is_read = turns[0].gauge.show is not None, False
        self.finished = self.active = self.allowed = 0

    def advance(self, steps: int) -> int:
        """Take up to so many steps in each active run, or with 0 go on after `UNREAD`."""
        lead, steps = self.turns[0].ledger, steps or self.allowed
        while self.finished < self.count:
            if self.active == 0:
                self.begin()
            playing, pause, agent = self.turns[: self.active], lead.pause, self.turns[0].agent
            while lead.point < pause:
                if steps == 0:
                    return PAUSED
                if agent._may_wait:
                    for run in playing:
                        if not run.agent._ready(1):
                            return NOT_READY
                # All choose before any steps, so that no run waits for its own last result.
                for run in playing:
                    run.a = run.agent._choose(run.s)
                for run in playing:
                    run.step()
                steps -= 1
            self.is_read = self.is_shown and not self.is_read
            if self.is_read:
                self.allowed = steps
                return UNREAD
            for run in playing:
                run.gauge.account()
            if lead.point == lead.books.size:
                self.finished, self.active = self.finished + self.active, 0
        return DONE

    def begin(self) -> None:
        """Start the next runs, from unused memory and their own seeds."""
        self.active = min(len(self.turns), self.count - self.finished)
        for i in range(self.active):
            run, number, fresh = self.turns[i], self.finished + i, self.fresh
            for j in range(fresh.shape[1]):
                copy_bytes(fresh[i, j, 0], fresh[i, j, 1] + number * fresh[i, j, 2], fresh[i, j, 3])
            if self.redraws:
                self.worlds[i].redraw()
            run.ledger.number = number
            run.restart()


class _Fixed:
    def redraw(self) -> None:
        pass
