"""Replaying recorded episodes through a prediction rule, for many step sizes at once."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from agents.core.compile import long_kernel, one_learner, rule
from agents.core.learner import Floats, Learner, make_step
from agents.core.loops import OnEnd, OnStep, learn
from agents.core.settings import scheduled
from agents.prediction.base import Predictor
from agents.prediction.estimates import value
from agents.running.errors import rms_error
from agents.scoring.scorer import Truth
from agents.sweeping.walks import Walks


@rule
def _zero(array: Any) -> None:
    if array is not None:
        for i in range(array.size):
            array.flat[i] = 0


@rule
def _forget(me: Learner, initial: Floats) -> None:
    """Start a new run. Traces and windows are already clear, as an episode has ended."""
    for row in range(len(initial)):
        for k in range(me.v.shape[1]):
            me.v[row, k] = initial[row]
    _zero(me.counts)
    _zero(me.equations)


@cache
def replay_kernel(on_step: OnStep, on_end: OnEnd) -> Any:
    """Return the kernel that takes one learner through a stretch of moves, run after run.

    It writes `errors[run, episode, k]` and `finals[run, state, k]`. The clock holds its place, so
    it can be called again with the next stretch. `alphas` is empty, or holds a scheduled step size
    for each move.
    """

    def replay(
        learners: Learner,
        initial: Floats,
        moves: Any,
        alphas: Floats,
        exact: Floats,
        weights: Floats,
        errors: Floats,
        finals: Floats,
    ) -> None:
        me = one_learner(learners, 0)
        for i in range(len(moves)):
            move = moves[i]
            if len(alphas):
                me.alpha[0] = alphas[i]
            state, after = move.state, move.next_state
            step = make_step(state, 0, move.reward, after, move.terminated, move.ended)
            learn(on_step, on_end, me, step)
            if move.ended:
                run, episode = divmod(me.clock.episodes - 1, errors.shape[1])
                row = run % len(exact)
                rms_error(me.v, me.features, exact[row], weights[row], errors[run, episode])
                if episode == errors.shape[1] - 1:
                    for s, k in np.ndindex(finals.shape[1:]):
                        finals[run, s, k] = value(me.v, me.features, s, k)
                    _forget(me, initial)

    return long_kernel(replay)


class Replayer:
    """An unused prediction agent, made to learn a block of runs with each of `alphas`."""

    def __init__(
        self,
        agent: Predictor,
        alphas: Floats | None,
        truth: Truth | None,
        runs: int,
        episodes: int,
        keep_values: bool,
    ) -> None:
        self._agent, self._truth, self._initial = agent, truth, agent._me.v[0, :, 0].copy()
        if alphas is not None:
            agent._use_step_sizes(alphas)
        elif agent._me.alpha is None:
            agent._keep(alpha=np.zeros((1, 1)))  # The kernel needs one, though the rule does not.
        states, width = agent._observations.n, agent._me.v.shape[2]
        self._errors = np.empty((runs, episodes, width))
        self._finals = np.empty((runs, states * keep_values, width))
        # Compiled code ignores Ctrl-C, so calls start short and grow only while they are quick.
        self._stretch = max(64, 2**28 // (states * max(states, width)))

    def learn(self, walks: Walks, report: Callable[[float], None]) -> None:
        """Go through the next episodes."""
        agent, done = self._agent, 0
        agent._make_room(int(walks.lengths.max()))
        replay = replay_kernel(agent._rules.on_step, agent._rules.on_end)
        alphas, truth = self._scheduled_alphas(walks), self._truth or np.zeros((2, 1, 0))
        while done < len(walks.moves):
            part, began = slice(done, done + self._stretch), time.perf_counter()
            moves = walks.moves[part]
            replay(
                agent._me,
                self._initial,
                moves,
                alphas[part],
                *truth[:2],
                self._errors,
                self._finals,
            )
            done += len(moves)
            if time.perf_counter() - began < 0.03:
                self._stretch = min(4 * self._stretch, 2**24)
            report(done / len(walks.moves))

    def measures(self) -> dict[str, Floats]:
        """Return what was measured, each of shape (runs, points, K)."""
        found = {"rms_error": self._errors} if self._truth else {}
        return found | ({"estimate": self._finals} if self._finals.size else {})

    def _scheduled_alphas(self, walks: Walks) -> Floats:
        schedule, clock = self._agent._schedules.get("alpha"), self._agent._me.clock[0]
        if schedule is None:
            return np.empty(0)
        # Walks hold either whole runs, or the next part of a single run.
        if schedule.per == "episode":
            episodes = (clock["episodes"] + np.arange(len(walks.lengths))) % self._errors.shape[1]
            counts = np.repeat(episodes + 1, walks.lengths)
        else:
            sizes = walks.lengths.reshape(len(self._errors), -1).sum(axis=1)
            counts = clock["earlier_steps"] + np.concatenate([np.arange(n) + 1 for n in sizes])
        return np.zeros(len(counts)) + scheduled("alpha", schedule, counts)  # type: ignore
