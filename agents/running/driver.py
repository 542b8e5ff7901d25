"""Setting the loop up for an agent and an environment, and keeping it going."""

import math
import time
from collections.abc import Callable, Hashable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np

from agents.core import checks
from agents.core.agent import Agent
from agents.core.spaces import Env, Product, SingleEnv, Span, spans
from agents.engine.gate import Gate, gate_for, warn_once
from agents.engine.layout import Packed, spread
from agents.engine.sources import is_ours
from agents.exact.model import list_outcomes
from agents.running import loop
from agents.running.books import Books
from agents.running.budget import Budget, endless, longest_episode, reset_effect
from agents.running.doubts import Doubts
from agents.running.loop import Block, Rules, Run, make_run
from agents.running.tables import Shown, flat_table, table_behind
from agents.running.tally import EPISODE_MEASURES, STEP_MEASURES
from agents.running.worlds import NEVER, FromTable, Shortcut, in_python
from agents.scoring.conduct import Conduct
from agents.scoring.scorer import Truth, Unscored

# Called now and then with the share of the work that is done. It may raise, to stop the work.
Report = Callable[[float], None]

_SECONDS_AWAY = 0.02  # from Python at a time, for Ctrl-C and progress
_LONGEST = 1_000_000


class ByActAndUpdate:
    """Any agent, as the loop sees a `Learner`. Its own methods check their arguments."""

    _lowest, _highest, _may_wait = -math.inf, math.inf, False

    def __init__(self, agent: Any, observations: Span, actions: Span) -> None:
        act, first = agent.act, actions.start
        self._learn = agent.update
        if isinstance(observations, Product) or observations.start or first:

            def obs(s: int) -> object:
                return observations.member(s + observations.start)

            def act(s: int) -> object:
                return agent.act(obs(s))

            self._learn = lambda s, a, r, s2, *ends: agent.update(
                obs(s), a + first, r, obs(s2), *ends
            )
        self._choose = lambda s: act(s) - first  # Even less 0, as that makes a bool a number.


def rules_for(env: SingleEnv, cut: Shortcut | None) -> Rules:
    """Return what the loop has to know of an environment."""
    limit = cut.limit if cut else NEVER
    return Rules(*spans(env), limit, longest_episode(env, _LONGEST), bool(reset_effect(env)))


def gate_of(kind: Hashable, dynamics: Any, by_step: bool, width: int = 1) -> Gate:
    """Return the gate for the whole loop, given the layout of the agent's memory."""
    return gate_for(Block.advance, kind, dynamics.__class__, by_step, width)


class Driver:
    """Takes a block to its end: in Python, and compiled once that is worth it.

    Attributes:
        kernel: The compiled loop, once there is one.
    """

    def __init__(self, block: Block, env: SingleEnv, gate: Gate | None, due: float) -> None:
        self.block, self._env, self._gate, self._due = block, env, gate, due
        self.packed: Any = None
        self.kernel: Callable[[int, int], int] | None = None
        self.fault = ""

    def compile(self) -> bool:
        """Move to compiled code, if there can be any."""
        gate, self._gate = self._gate, None
        if gate:
            self.packed = Packed(self.block)
            found = gate.kernel(Block.advance, self.packed.layout, (0,), releases_gil=True)
            self.kernel, self.fault = found.call, found.fault
        return self.kernel is not None

    def compile_if_due(self) -> None:
        """Move to compiled code, if the work calls for it."""
        agent = self.block.turns[0].agent
        is_due = self._gate and self._gate.is_open(agent.compile_after, self._due)
        if is_due and not agent._is_held(self._due) and not self.compile():
            warn_once(type(agent), self.fault)

    def finish(self, report: Report) -> None:
        """Do all that is left."""
        block, status, steps = self.block, loop.PAUSED, 1024 if self.kernel else 256
        lead = block.turns[0]
        while status != loop.DONE:
            self.compile_if_due()
            began, before = time.perf_counter(), self._gate and lead.agent._steps_learned
            status = self._advance(steps)
            seconds = time.perf_counter() - began
            if self._gate:
                self._gate.count(lead.agent._steps_learned - before, seconds)
            if status == loop.NOT_READY:
                for run in block.turns[: block.active]:
                    run.agent._prepare(1)
            else:
                steps = math.ceil(steps * _SECONDS_AWAY / max(seconds, _SECONDS_AWAY / 32))
            if status != loop.DONE:
                done = lead.ledger.point / lead.ledger.books.size
                report((block.finished + block.active * done) / block.count)

    def _advance(self, steps: int) -> int:
        block = self.block
        advance = partial(self.kernel, self.packed.address) if self.kernel else block.advance
        # As in compiled code, an `Agent` that diverges is no error.
        is_plain = isinstance(block.turns[0].agent, ByActAndUpdate)
        try:
            try:
                with nullcontext() if is_plain else np.errstate(all="ignore"):
                    while (status := advance(steps)) == loop.UNREAD:
                        steps = 0
                        for run in block.turns:
                            run.gauge.table[:] = run.gauge.show()
                return status
            finally:
                if self.kernel:
                    self.packed.unpack()
        except loop.BadRewardError:
            for run in block.turns:
                checks.real("reward", run.refused)
                run.agent._check_rewards(run.refused)
            raise
        except loop.CrossingError:
            books = block.turns[0].ledger.books
            raise Budget("step" if books.by_step else "episode", books.size).crossing(
                self._env
            ) from None
        except loop.EndlessError:
            raise endless(block.turns[0].longest) from None
        except IndexError as error:
            if self.kernel:
                error.add_note("in compiled code: set compile_after = math.inf to see the line")
            raise


class SingleRun:
    """One run of any agent on a single environment, which has been reset to `obs`.

    An agent that holds many step sizes goes by `act` and `update`, which must be compiled for it.
    """

    def __init__(
        self,
        agent: Any,
        env: SingleEnv,
        cut: Shortcut | None,
        obs: Any,
        truth: Truth | None,
        books: Books,
        number: int = 0,
        due: float = 0,
    ) -> None:
        self._env, self._truth, self._cut = env, truth, cut
        rules, gate = rules_for(env, cut), None
        world: Any = cut.dynamics if cut else in_python(env)
        if isinstance(world, FromTable):
            world.s = int(obs)
        if cut and books.width == 1:
            table, gate = (
                flat_table(agent, env),
                gate_of(agent._memory.layout, world, books.by_step),
            )
            gate.notice_changes()
            agent._link()
        else:
            table = (
                Shown(agent, env) if books.width == 1 else spread(agent._cells[table_behind(agent)])
            )
            agent = ByActAndUpdate(agent, rules.observations, rules.actions)
        obs = obs if cut else world.numbered(obs)
        rng = env.unwrapped.np_random if cut else None
        self._run = make_run(agent, world, rng, rules, table, truth, books)
        self._run.ledger.number = number
        self._run.enter(obs)
        block = Block([self._run], 1)
        block.active = 1
        self.driver = Driver(block, env, gate, due)

    def finish(self, report: Report) -> tuple[list[str], Doubts]:
        """Run to the end. Return the measures that there are, and what speaks against them."""
        run, model = self._run, self._model()
        try:
            self.driver.finish(report)
        finally:
            if self._cut:
                self._cut.catch_up(self._env, run.t)
        names, doubts = findings([run], self._truth)
        if self._model() != model:
            doubts = doubts._replace(unscored=Unscored("the model P changed during the run"))
        return names, doubts

    def _model(self) -> bytes | None:
        """Return the outcomes that the truth rests on, if a user's code could change them."""
        env = self._env.unwrapped
        if self._truth and "gamma" in self._truth.basis and not (self._cut or is_ours(type(env))):
            with suppress(AttributeError, ValueError):
                return list_outcomes(env.P, *spans(env))[1].tobytes()  # type: ignore[attr-defined]
        return None


def takes_shortcut(agent: object, env: Env) -> bool:
    """Return whether the loop may do without `act`, `update` and the environment's `step`."""
    return isinstance(agent, Agent) and agent._has_base_calls() and not holds(agent, env)


def holds(agent: object, env: Env) -> bool:
    """Return whether an agent keeps its environment as an attribute."""
    attributes = getattr(agent, "__dict__", {}).values()
    return any(held is env or held is env.unwrapped for held in attributes)


def findings(runs: list[Run], truth: Truth | None) -> tuple[list[str], Doubts]:
    """Return the measures that finished runs have, and what speaks against them."""
    run, conduct = runs[0], None
    if truth and truth.claim is not None:
        conduct = Conduct.of(sum(each.gauge.taken for each in runs), truth.claim)
    if not run.ledger.books.by_step:
        return [*EPISODE_MEASURES, *["rms_error"] * bool(truth)], Doubts(None, conduct)
    reports = not isinstance(run.info, loop.NoRegret)
    has_regret, has_optimal = (
        getattr(run.info, f"has_{m}", reports) for m in ("regret", "optimal")
    )
    present = True, has_regret, has_regret, has_optimal
    names = [name for name, is_there in zip(STEP_MEASURES, present, strict=True) if is_there]
    return names, Doubts(meddler=getattr(run.info, "meddler", None))
