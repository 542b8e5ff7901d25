"""The right forms of a rule that give other tables than ours, each as a small change to it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import ClassVar, NamedTuple, Self

import numpy as np

import agents
from agents.blocks.estimates import step_size
from agents.core.arrays import Floats
from agents.diagnosis.cases import EXIT, Episode, Step
from agents.diagnosis.rules import Change, Place, Rule, Watching, change, variant
from agents.diagnosis.scope import SARSAS, Scope

_MOST_SAMPLES = 4  # at one truncation, as every combination of them may have to be tried


class Form(NamedTuple):
    """A right form, and the words for what sets it apart."""

    words: tuple[str, ...] = ()
    change: Change = Change()

    @property
    def samples(self) -> bool:
        """Whether it bootstraps from sampled actions at a truncation."""
        return any(issubclass(cls, _Sampling) for cls in self.change.classes)

    def over(self, inner: Form) -> Form:
        """Return a form with the traits of both."""
        return Form(inner.words + self.words, self.change.over(inner.change))


class TargetsFirst(Watching):
    """Finds the targets of an episode's last updates from one table, and only then makes them."""

    order: ClassVar[int] = 1
    summed: ClassVar[bool] = False  # The errors too are those of that table.
    _targets: list[tuple[Place, float]] | None = None

    def finish(self, s: int, terminated: bool) -> None:
        """Hold back the rule's updates."""
        with self.holding():
            super().finish(s, terminated)

    def store(self, place: Place, value: float) -> None:
        """Note the target that an update was moving toward."""
        if self._targets is None:
            super().store(place, value)
        else:
            old = self.table[place]
            self._targets.append((place, old + (value - old) / (self._rate(place) or 1)))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Hold back updates, and then make them."""
        if self._targets is not None:
            yield
            return
        before, counts, self._targets = self.table.copy(), self.N.copy(), []
        yield
        targets, self._targets, self.N[...] = self._targets, None, counts
        for place, target in targets[:: self.order]:
            self.N[place] += 1
            error = target - (before if self.summed else self.table)[place]
            self.store(place, self.recall(place) + self._rate(place) * error)

    def _rate(self, place: Place) -> float:
        return step_size(self.alpha, self.N[place])


class TargetsFirstFromLastStep(TargetsFirst):
    """Counts the update that the last step completes among the last updates."""

    def take(self, step: Step) -> None:
        """Hold back from the start of an episode's last step."""
        with self.holding() if step.ends else nullcontext():
            super().take(step)


class _Sampling(Rule):
    """At a truncation, bootstraps from the actions that best explain the user's table."""

    def note_draw(self, s: int, action: int) -> None:
        """Note a draw, if a table would show through any rounding whether it was greedy."""
        row = self.table[s]
        is_greedy = row == row.max()
        gap = (row.max() - row[~is_greedy]).min(initial=np.inf)
        effect = gap * self.gamma * step_size(self.alpha, self.N.max() + 1)
        if 1e-5 * np.abs(self.table).max() < effect < np.inf:
            draw = self.chances(s)[is_greedy].sum(), is_greedy[action]
            vars(self)["draws"] = (*self.draws, draw)


class Sampled(_Sampling):
    """Samples one action at a truncation."""

    _action = 0

    def follow(self, episode: Episode, seen: Floats) -> Self:
        """Try each action on a copy."""
        *steps, last = episode
        if last.terminated:
            return super().follow(episode, seen)
        super().follow(steps, seen)
        tried: list[tuple[float, Self]] = []
        for action in np.argsort(-self.table[last.next_obs]):
            twin = copy.copy(self)
            twin._action = action
            twin.take(last)
            tried.append((np.abs(twin.table - seen)[:EXIT].max(), twin))
            if tried[-1][0] <= 1e-12 * np.abs(seen).max():
                break
        return min(tried, key=lambda pair: pair[0])[1]

    def finish(self, s: int, terminated: bool) -> None:
        """Note the draw."""
        if not terminated:
            self.note_draw(s, self._action)
        super().finish(s, terminated)

    def expected_value(self, s: int) -> float:
        """Return the sampled action's value instead."""
        return self.Q[s, self._action]  # type: ignore[no-any-return]


class SampledEach(_Sampling):
    """Samples an action for each of the updates that a truncation leaves waiting."""

    def follow(self, episode: Episode, seen: Floats) -> Self:
        """Keep the table to explain."""
        self._seen = seen
        return super().follow(episode, seen)

    def finish(self, s: int, terminated: bool) -> None:
        """Make the updates with the best actions."""
        actions = () if terminated else self._best(s, self.waiting())[1]
        if len(actions) == 1:  # Several draws may leave the same table in another order.
            self.note_draw(s, actions[0])
        for action in actions:
            self.update_oldest(self.Q[s, action])
        super().finish(s, terminated)

    def _best(self, s: int, steps: list[tuple[int, int, float]]) -> tuple[float, tuple[int, ...]]:
        """Return the least error that the waiting steps can leave, and the actions for it."""
        if not steps:
            return np.abs(self.table - self._seen)[:EXIT].max(), ()
        table, counts, options = self.table.copy(), self.N.copy(), []
        for action in np.unique(table[s], return_index=True)[1].tolist():
            self.update_oldest(table[s, action])
            error, later = self._best(s, steps[1:])
            options.append((error, (action, *later)))
            self.table[...], self.N[...] = table, counts
            self.window.clear()
            for step in steps:
                self.window.add(*step)
        return min(options)


class ClearsOtherActions(Rule):
    """Replacing traces that also clear those of the state's other actions."""

    def update_previous(self, future: float) -> None:
        """Keep the traces of every other state."""
        s, _, _ = self.window[0]
        kept = {i: self.z[i] for i in self.z.active().tolist() if i // self.n_actions != s}
        self.z.decay(0.0)
        level = 1.0  # Traces are only visited and decayed, so rebuild them, the weakest first.
        for i in sorted(kept, key=kept.__getitem__):
            self.z.decay(level / kept[i])
            self.z.visit(i)
            level = kept[i]
        self.z.decay(level)
        super().update_previous(future)


class WalkExits(Rule):
    """Starts the first and last states at 0, as the exits of a walk."""

    def begin(self) -> None:
        """Zero them."""
        self.table[[0, -1]] = 0
        super().begin()


WALK_EXITS = Form(("the first and last states start at 0, as a walk's exits",), change(WalkExits))


def right_forms(scope: Scope) -> list[Form]:
    """Return every right form, ours first."""
    forms = _orders(scope)
    if scope.like is agents.SarsaLambda and scope.get("trace") == "replacing":
        words = "a visit clears the traces of the state's other actions"
        forms.append(Form((words,), change(ClearsOtherActions)))
    if scope.like in SARSAS:
        expected = Form(("a truncation bootstraps from the expected action value",))
        sampled = Form(("a truncation bootstraps from a sampled action",), change(Sampled))
        forms = [form.over(end) for form in forms for end in (expected, sampled)]
        if 1 < (scope.get("n") or 1) <= _MOST_SAMPLES:
            words = "a truncation bootstraps from a sampled action, a new one for each update"
            forms.append(Form((words,), change(SampledEach)))
    return forms


def _orders(scope: Scope) -> list[Form]:
    """Return the ways to make the updates that are left at an episode's end."""
    is_off_line = scope.like in (agents.MonteCarlo, agents.LambdaReturn)
    if not (is_off_line or (scope.get("n") or 1) > 1):
        return [Form()]
    updates = "an episode's updates" if is_off_line else "an episode's last updates"
    shows_order = scope.get("alpha") is not None and not scope.get("first_visit")
    forward = (f"{updates} are made oldest first",) * shows_order
    forms = [Form(forward)]
    for cls in (TargetsFirst, TargetsFirstFromLastStep)[: 1 + (scope.like is agents.NStepTD)]:
        if scope.like is not agents.LambdaReturn:
            forms.append(Form((*forward, "the value at a truncation is read once"), change(cls)))
        if shows_order:
            backward = change(variant(cls, order=-1))
            forms.append(Form((f"{updates} are made newest first",), backward))
    if scope.like is agents.LambdaReturn and shows_order:
        forms.append(Form((f"{updates} are summed",), change(variant(TargetsFirst, summed=True))))
    return forms
