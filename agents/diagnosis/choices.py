"""Checking an `act` that explores by ε-greedy or by softmax.

The learner runs in an ordinary loop. An action's first reward brings its estimate to a chosen
value, and each later reward equals that estimate, so it stays there while choices are counted.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from agents.diagnosis import report
from agents.diagnosis.cases import EXIT, Maker, Step
from agents.diagnosis.crashes import OVERFLOW, explain_crash, has_fault
from agents.diagnosis.exploration import Exploration, name_mistakes
from agents.diagnosis.odds import Tally
from agents.diagnosis.report import Explanation, Failure
from agents.diagnosis.scope import SARSAS, Scope
from agents.diagnosis.subject import Life, Subject

_MOST_CHOICES = 9000  # in one situation
_TO_NAME = 1200  # choices in each situation, once one has failed
_BATCH = 50
_ASIDE, _CUT_OFF = 1, 2  # the states of the steps between choices


class _Situation(NamedTuple):
    offsets: tuple[float, ...]  # of the estimates from their start, in units of τ if there is one
    state: int = 3
    lives: int = 1  # With more than one, each is short, and still has untried actions.
    midway: bool = False  # Sarsa may make a choice in the update before it, by other code.


_MODERATE = (
    _Situation((-1, -3)),
    _Situation((0, 0, 0, 0), state=0),
    _Situation((-2, -0.5, -0.5, -1, -0.5), midway=True),
    _Situation((0.25, -0.5, 2, 0.125), midway=True),
    _Situation((-2, -2, -2, 0, -2)),
    _Situation((-2.0625, -2.125, -2.03125), state=0),
    _Situation((2, 2, 2, 2), lives=200),
)
_EXTREME = (
    _Situation((1e5, 3e5, 2e5)),
    _Situation((-2002, -2000, -3e5, -2004)),
    _Situation((-2e5, -1e5), midway=True),
)


class Choices:
    """The tallies of one learner's choices."""

    def __init__(self, scope: Scope, subject: Subject, maker: Maker) -> None:
        self._scope, self._subject, self._maker = scope, subject, maker
        self._right = Exploration(scope.get("epsilon"), scope.get("tau"))
        self._tallies: dict[tuple[_Situation, tuple[float, ...]], Tally] = {}

    @property
    def count(self) -> int:
        """The number of choices so far."""
        return sum(sum(tally.counts) for tally in self._tallies.values())

    def search(self) -> Failure | None:
        """Try each situation until its chances are shown to be right or wrong."""
        for situation in _MODERATE + _EXTREME:
            life = self._observe(situation, _MOST_CHOICES, stops=True)
            if life.error:
                return partial(explain_crash, self._scope, life)
            if wrong := next((tally for tally in self._tallies.values() if tally.is_wrong), None):
                return partial(self._explain, wrong, life)
        return None

    def _explain(self, wrong: Tally, life: Life) -> Explanation:
        total = sum(wrong.counts)
        evidence = [
            f"With the estimates {report.row(wrong.estimates)}, act was called {total} times.",
            f"  The chances should be {report.row(wrong.chances, 3)},",
            f"  but the shares were   {report.row((n / total for n in wrong.counts), 3)}.",
        ]
        tau = self._right.tau
        is_extreme = tau and max(map(abs, wrong.estimates)) > 700 * tau
        if is_extreme and has_fault(life, "flow encountered in exp"):
            return Explanation([OVERFLOW], evidence)
        self._tallies = {}
        for situation in _MODERATE:
            self._observe(situation, _TO_NAME, stops=False)
        return Explanation(name_mistakes(self._right, list(self._tallies.values())), evidence)

    def _observe(self, situation: _Situation, choices: int, stops: bool) -> Life:
        sizes = self._scope.envs
        n_actions = len(situation.offsets) if len(situation.offsets) in sizes else max(sizes)
        hold = partial(self._hold, situation, choices if situation.lives == 1 else n_actions, stops)
        for _ in range(situation.lives):
            life = self._subject.live(n_actions, self._maker.seed(), hold)
            if life.error:
                break
        return life

    def _hold(self, situation: _Situation, choices: int, stops: bool, life: Life) -> None:
        scope = self._scope
        s, end = (0, 0) if scope.is_bandit else (situation.state, EXIT)
        shape = scope.n_states, life.n_actions
        start = np.broadcast_to(scope.ours.initial, shape)[s]
        moves = np.resize(situation.offsets, life.n_actions) * (self._right.tau or 1)
        first_rewards = dict(enumerate((start + moves / (scope.get("alpha") or 1)).tolist()))
        # A table need not exist before the first update, and only many lives can test that choice.
        estimates: list[float] = []
        tally = self._tally(situation, start.tolist()) if situation.lives > 1 else None
        watches, midway = False, situation.midway and scope.like in SARSAS
        for t in range(choices + 1):
            if not scope.is_bandit and (midway or t % 5 == 4):
                cut = t % 10 == 9  # A choice could be left over from a truncation.
                life.update(Step(_ASIDE, life.act(_ASIDE), 0.0, _CUT_OFF if cut else s, False, cut))
            a = life.act(s)
            if tally:
                tally.counts[a] += 1
                if stops and t % _BATCH == 0 and (tally.is_wrong or tally.is_right):
                    return
            is_new = a in first_rewards
            reward = first_rewards.pop(a) if is_new else estimates[a]
            life.update(Step(s, a, reward, end, not scope.is_bandit, False))
            if (is_new or watches) and (now := life.read()[s].tolist()) != estimates:
                # Rounding can break a tie, and whether it is then still one is anyone's choice.
                estimates, best = now, max(now)
                close = [] if self._right.tau else [x for x in now if best - x < 1e-4 * abs(best)]
                watches = len(close) > 1
                tally = None if len(set(close)) > 1 else self._tally(situation, now)
                if tally is None and not first_rewards:
                    return

    def _tally(self, situation: _Situation, estimates: list[float]) -> Tally:
        key = situation, tuple(estimates)
        if key not in self._tallies:
            chances = self._right.chances(estimates)
            self._tallies[key] = Tally(estimates, chances, len(self._tallies) + 1)
        return self._tallies[key]
