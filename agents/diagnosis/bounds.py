"""Checking UCB's `act`. It leaves nothing to chance, so each pull is right or wrong by itself."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from agents.core.arrays import Floats
from agents.diagnosis import report
from agents.diagnosis.comparison import TOLERANCE
from agents.diagnosis.exploration import ARGMIN
from agents.diagnosis.report import Explanation, Failure, Mistake
from agents.diagnosis.rules import Change, make_rule
from agents.diagnosis.scope import Scope
from agents.diagnosis.subject import Run

_COUNTS = {
    0: "t counts the pulls so far, as in UCB1",
    1: "t counts the coming pull too, as in Sutton and Barto",
}
_UNTRIED = Mistake("an untried arm passed over", "Pull each untried arm before any other.")


class Pull(NamedTuple):
    """What our UCB held before one of the learner's pulls, and the arm that it pulled."""

    estimates: Floats
    counts: Floats
    bounds: Floats
    arm: int
    slack: float  # Bounds this close are tied.

    @property
    def t(self) -> int:
        """The number of pulls before this one."""
        return int(self.counts.sum())

    def bonuses(self, extra: int) -> Floats:
        """Return our bonuses, as they would be if t counted `extra` more."""
        factor = np.sqrt(np.log(self.t + extra) / np.log(self.t)) if self.t > 1 else 1.0
        return (self.bounds - self.estimates) * factor

    def follows(self, scores: Floats) -> bool:
        """Return whether the arm is untried or, if none is, has the greatest score."""
        if not self.counts.all():
            return bool(self.counts[self.arm] == 0)
        return bool(scores[self.arm] >= scores.max() - self.slack)


Score = Callable[[Pull, Floats], Floats]  # from a pull and its bonuses


def _right(pull: Pull, bonuses: Floats) -> Floats:
    return pull.estimates + bonuses


def check_bounds(scope: Scope, runs: list[Run]) -> tuple[Failure | None, list[str]]:
    """Return any failure among the pulls of these runs, and the form of t if it shows."""
    fitting = list(_COUNTS)
    for run in runs:
        pulls = list(_pulls(scope, run))
        if not (fitting := [extra for extra in fitting if _fits(pulls, _right, extra)]):
            return partial(_explain, scope, runs), []
    return None, [_COUNTS[fitting[0]]] if len(fitting) == 1 else []


def _pulls(scope: Scope, run: Run) -> Iterator[Pull]:
    rule, largest = make_rule(scope, Change(), run.case.n_actions), scope.get("c")
    for step in (step for episode in run.life.episodes for step in episode):
        estimates, counts, bounds = rule.Q[0].copy(), rule.N[0].copy(), rule.bounds(0).copy()
        yield Pull(estimates, counts, bounds, step.action, TOLERANCE * largest)
        rule.take(step)
        largest = max(largest, abs(step.reward), abs(rule.Q[0, step.action]))


def _fits(pulls: list[Pull], score: Score, extra: int) -> bool:
    return all(pull.follows(score(pull, pull.bonuses(extra))) for pull in pulls)


def _explain(scope: Scope, runs: list[Run]) -> Explanation:
    pulls, c = [pull for run in runs for pull in _pulls(scope, run)], scope.get("c")
    # The best evidence is wrong by both counts. Failing that, the learner mixes them.
    wrongs = ((sum(not _fits([p], _right, extra) for extra in _COUNTS), p) for p in pulls)
    _, pull = min(wrongs, key=lambda pair: (-pair[0], pair[1].t))
    extra = next(extra for extra in _COUNTS if not _fits([pull], _right, extra))
    evidence = [
        f"Before pull {pull.t + 1}, the counts are {report.row(pull.counts)} and the estimates are "
        f"{report.row(pull.estimates)}.",
        f"  With t = {pull.t + extra}, the bounds are "
        f"{report.row(_right(pull, pull.bonuses(extra)))}, but act chose arm {pull.arm}.",
    ]
    tried = [pull for pull in pulls if pull.counts.all()]
    found = [_UNTRIED] * (not _fits([p for p in pulls if not p.counts.all()], _right, 0))
    if not any(_fits(tried, _right, extra) for extra in _COUNTS):
        fits = [m for m, score in _changes(c) if any(_fits(tried, score, e) for e in _COUNTS)]
        found = found + fits if len(fits) == 1 else []
    return Explanation(found, evidence)


def _changes(c: float) -> Iterator[tuple[Mistake, Score]]:
    yield ARGMIN, lambda p, bonus: -_right(p, bonus)
    scores: dict[str, Score] = {
        "the bonus left out": lambda p, bonus: p.estimates,
        "the bonus subtracted": lambda p, bonus: p.estimates - bonus,
        "c left out": lambda p, bonus: p.estimates + bonus / c,
        "c under the square root": lambda p, bonus: p.estimates + bonus / np.sqrt(c),
        "1 added to each count": lambda p, bonus: (
            p.estimates + bonus * np.sqrt(p.counts / (p.counts + 1))
        ),
        "the square root left out": lambda p, bonus: p.estimates + bonus**2 / c,
    }
    for name, score in scores.items():
        yield Mistake(name, "Score each arm by estimate + c * sqrt(log(t) / count)."), score
