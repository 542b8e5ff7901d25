"""Searching for a case on which a learner's table is that of no right form, and explaining it."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from agents.core.arrays import Floats
from agents.diagnosis import report
from agents.diagnosis.cases import EXIT, Case, shrink
from agents.diagnosis.crashes import OVERFLOW, explain_crash, made_nan_by_exp
from agents.diagnosis.forms import Form
from agents.diagnosis.mistakes import INTEGERS, Suspect, suspects
from agents.diagnosis.report import Explanation, Failure, Mistake
from agents.diagnosis.rules import Change, Draw, Place, Rule, Watching, make_rule
from agents.diagnosis.scope import Scope
from agents.diagnosis.subject import Run, Subject
from agents.diagnosis.working import WORKING

TOLERANCE = 1e-5  # of the largest entry so far, which lets float32 pass
_LONGEST_FOR_PAIRS = 30  # steps in the shortest failure, as every pair has to go through it


class Replay(NamedTuple):
    """A rule after it has followed a run, up to the first episode and entry that differ."""

    rule: Rule
    episode: int = -1
    place: Place = ()


def replay(scope: Scope, changed: Change, run: Run) -> Replay:
    """Give a changed rule the transitions of a run, and compare tables after each episode."""
    rule = make_rule(scope, changed, run.case.n_actions)
    scale, rate = _largest(rule.table), min(1, scope.get("alpha") or 1)
    for i, (episode, seen) in enumerate(zip(run.life.episodes, run.life.tables, strict=False)):
        rule = rule.follow(episode, seen)
        table = rule.table
        # Rewards that cancel leave their rounding behind.
        moved = max(abs(step.reward) for step in episode) * rate
        scale = max(scale, moved, _largest(table))
        same = np.abs(table - seen) <= TOLERANCE * scale
        same[EXIT:] = True
        if same.all():
            continue
        same |= ~np.isfinite(table) & ~np.isfinite(seen)
        if not same.all():
            return Replay(rule, i, tuple(np.argwhere(~same)[0].tolist()))
    return Replay(rule)


def _with(form: Form, mistake: Change) -> Change:
    """Return a form with a mistake in it. A mistake in storing acts last, and any other first."""
    stores = Change(tuple(cls for cls in mistake.classes if issubclass(cls, Watching)))
    others = mistake._replace(classes=tuple(c for c in mistake.classes if c not in stores.classes))
    return others.over(form.change).over(stores)


def _largest(table: Floats) -> float:
    return max(filter(math.isfinite, map(abs, table.ravel().tolist())), default=0.0)


class Comparison:
    """The runs so far, and the first right form that gives all their tables.

    Attributes:
        runs: The runs so far.
        form: That form.
        draws: The actions that it has had to sample for them.
    """

    def __init__(self, scope: Scope, subject: Subject, forms: list[Form]) -> None:
        self._scope, self._subject, self._forms = scope, subject, forms
        self.form = forms[0]
        self.runs: list[Run] = []
        self.draws: list[Draw] = []

    def search(self, cases: list[Case]) -> Failure | None:
        """Run the cases in turn, up to the first that fails."""
        for i, case in enumerate(cases):
            run = self._subject.play(case)
            if not self._admit(run):
                return partial(self._explain, run, cases[i + 1 :])
            if run.life.error:
                return partial(self._explain_crash, run)
        return None

    def passes(self, cases: list[Case]) -> bool:
        """Return whether these cases go as the form says, without keeping them."""
        runs = map(self._subject.play, cases)
        return all(not run.life.error and self._gives(self.form.change, [run]) for run in runs)

    def _admit(self, run: Run) -> bool:
        """Add a run, if this form or a later one gives all the tables."""
        result = replay(self._scope, self.form.change, run)
        if not result.place:
            self.draws += result.rule.draws
        else:
            runs = [*self.runs, run]
            later = self._forms[self._forms.index(self.form) + 1 :]
            form = next((form for form in later if self._gives(form.change, runs[::-1])), None)
            if form is None:
                return False
            self.form = form
            self.draws = [d for r in runs for d in replay(self._scope, form.change, r).rule.draws]
        self.runs.append(run)
        return True

    def _gives(self, changed: Change, runs: Iterable[Run]) -> bool:
        return not any(replay(self._scope, changed, run).place for run in runs)

    def _explain_crash(self, run: Run) -> Explanation:
        play, kind = self._subject.play, type(run.life.error)
        small = play(shrink(run.case, lambda case: type(play(case).life.error) is kind))
        return explain_crash(self._scope, (small if small.life.error else run).life)

    def _explain(self, run: Run, rest: list[Case]) -> Explanation:
        play = self._subject.play
        # The best evidence fits no right form. Failing that, it breaks with the form so far.
        is_mixed = any(self._gives(form.change, [run]) for form in self._forms)
        forms = [self.form] if is_mixed else self._forms

        def fails(run: Run) -> bool:
            return not any(self._gives(form.change, [run]) for form in forms)

        small = play(shrink(run.case, lambda case: fails(play(case))))
        small = small if fails(small) else run  # Its randomness may be beyond our seeds.
        evidence = self._evidence(small, forms[0])
        if is_mixed:
            evidence.append("  Another right form gives that, but not its tables elsewhere.")
        if self._scope.get("tau") and made_nan_by_exp(small.life):
            return Explanation([OVERFLOW], evidence)
        mistakes, remarks = self._name([small, run, *map(play, rest), *self.runs])
        return Explanation(mistakes, evidence, remarks)

    def _evidence(self, run: Run, form: Form) -> list[str]:
        rule, i, place = replay(self._scope, form.change.over(WORKING), run)
        seen = run.life.tables[i][place]
        working = [f"    {text}" for *where, text in rule.lines if where == [i, place]]
        entry = f"{run.life.table_name}{list(place[self._scope.is_bandit :])}"
        actions = "" if self._scope.predicts else f" with {run.case.n_actions} actions"
        title = "The expected value comes from:" if working else "That episode must not move it."
        return [
            f"The shortest case that goes wrong, for a new learner{actions}:",
            *report.episodes(run.life.episodes[: i + 1]),
            f"  {entry} should be {rule.table[place] + 0.0:.6g}, but is {seen + 0.0:.6g}.",
            f"  {title}",
            *report.shortened(working),
        ]

    def _name(self, runs: list[Run]) -> tuple[list[Mistake], list[str]]:
        """Return the one mistake or pair that gives every table, and otherwise remarks."""
        candidates = list(suspects(self._scope))
        remarks = [report.UNKNOWN]
        tables = [table for run in runs for table in run.life.tables]
        if all((table == tables[0].flat[0]).all() for table in tables):
            # Several mistakes could stop all learning, so that alone is evidence of none of them.
            has_integers = runs[0].life.has_integers
            candidates = [each for each in candidates if each.mistake == INTEGERS and has_integers]
            remarks.append("Its table never changes.")
        fits = [each.mistake for each in candidates if self._fits([each], self._forms, runs)]
        if len(fits) > 1:
            options = [f"{mistake.name}. {mistake.fix}" for mistake in fits]
            title = "At these settings, each of these would give the same tables:"
            return [], report.listed(title, options)
        if fits or runs[0].case.size > _LONGEST_FOR_PAIRS:
            return fits, remarks
        pairs = list(self._pairs(candidates, runs))
        return (pairs[0] if len(pairs) == 1 else []), remarks

    def _pairs(self, candidates: list[Suspect], runs: list[Run]) -> Iterator[list[Mistake]]:
        # There are many pairs, so leave out any mistake that spoils a run which the learner got
        # right, and try only two forms.
        right = [run for run in runs[2:50] if self._gives(self.form.change, [run])][-6:]
        left = []
        for mistake, changes in candidates:
            kept = [c for c in changes if self._gives(_with(self.form, c), right)]
            left.append(Suspect(mistake, tuple(kept[:2])))
        forms = list(dict.fromkeys([self.form, *self._forms]))[:2]
        for pair in combinations(left, 2):
            if self._fits(pair, forms, runs):
                yield [each.mistake for each in pair]

    def _fits(self, group: Iterable[Suspect], forms: list[Form], runs: list[Run]) -> bool:
        for form, changes in product(forms, product(*(each.changes for each in group))):
            if self._gives(_with(form, changes[0].over(changes[-1])), runs):
                return True
        return False
