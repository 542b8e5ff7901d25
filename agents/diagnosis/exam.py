"""The checks of one learner, in order: its tables, its endings, and then its choices."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

import agents
from agents.core.global_state import own_generators
from agents.diagnosis import odds
from agents.diagnosis.bounds import check_bounds
from agents.diagnosis.cases import BOTH, EXIT, TERMINATED, Case, Maker, Step
from agents.diagnosis.choices import Choices
from agents.diagnosis.comparison import Comparison
from agents.diagnosis.forms import WALK_EXITS, Form, right_forms
from agents.diagnosis.report import Explanation, Failure
from agents.diagnosis.scope import SARSAS, Scope
from agents.diagnosis.subject import Subject, can_act


class Exam:
    """One learner's examination.

    Attributes:
        forms: The words for each right form that it was found to have.
        unlike: Its settings that ours, by default, does not share.
        episodes: The number of episodes after which its table was right.
        choices: The number of its choices that were tested.
    """

    def __init__(
        self, make_agent: Callable[..., object], scope: Scope, act: bool, seed: int | None
    ) -> None:
        self._scope, self._subject = scope, Subject(make_agent, scope, seed is not None)
        self._seed, self._may_act = seed or 0, act
        self._maker = Maker(scope.n_states, list(scope.envs), self._seed)
        self._hidden = list(scope.hidden())
        self.forms: list[str] = []
        self.unlike: list[str] = []
        self.episodes = self.choices = 0

    def run(self, explains: bool = True) -> tuple[bool, Explanation | None]:
        """Return whether the learner is right and, if it is not and `explains` is set, why."""
        with own_generators(self._seed), np.errstate(all="ignore"):  # Some mistakes divide by 0.
            failure = self._search()
            return failure is None, failure() if failure and explains else None

    def unchecked(self) -> list[str]:
        """Return what was not checked, with advice that the learner's constructor allows."""
        topics, known = [], {*self._subject.parameters, *self._scope.settings}
        for topic, wanted in self._hidden:
            missing = " and ".join(f"{name}=" for name in wanted if name not in known)
            first = f"let your class take {missing}, and " if missing else ""
            advice = f" ({first}use {' and '.join(wanted.values())})" if wanted else ""
            topics.append(topic + advice)
        return topics

    def _search(self) -> Failure | None:
        scope = self._scope
        acts, forms = self._first_look()
        checks_act = acts and not scope.predicts
        cases = self._maker.general(scope.get("n") or 1)
        if scope.like in SARSAS:
            cases.append(self._maker.truncations())
        is_ucb = scope.like is agents.UCB
        pulls = self._maker.close_arms(scope.get("c") or 1) if is_ucb and acts else []
        driven = [case._replace(driven=True) for case in cases + pulls]
        # A Sarsa that picks its next action in `update` can look as if it needs no `act`.
        needs_act = checks_act and (scope.like in SARSAS or self._needs_act(driven))
        plan = driven if needs_act else cases + driven[:: 1 if is_ucb else 3] * checks_act
        tables = Comparison(scope, self._subject, forms)
        failure = tables.search(plan)
        if failure and acts and scope.predicts and self._needs_act(driven):
            needs_act, tables = True, Comparison(scope, self._subject, forms)
            failure = tables.search(driven)
        failure = failure or self._check_endings(tables, needs_act)
        if not checks_act:
            how = "whose choices are not tested" if needs_act else "which is never called"
            self._hidden.append((f"act, {how}", {}))
        elif failure:
            self._hidden.append(("the choices of act, until that is put right", {}))
        else:
            failure = self._check_choices(tables)
        self.forms[:0] = tables.form.words
        self.episodes = sum(len(run.life.tables) for run in tables.runs)
        return failure or self._check_samples(tables, forms)

    def _first_look(self) -> tuple[bool, list[Form]]:
        """Return whether `act` may be called, and the right forms that the learner may have."""
        scope, forms = self._scope, right_forms(self._scope)
        learner = self._subject.live(min(scope.envs), self._seed).learner
        acts = self._may_act and can_act(learner)
        with suppress(Exception):  # A user's property may fail in any way.
            self.unlike = scope.unlike(learner, self._subject.parameters)
        if scope.is_bandit:
            return acts, forms
        step = Step(3, 0, 1.0, EXIT, True, False)
        case = Case([[step]], min(scope.envs), self._seed, acts and not scope.predicts)
        life = self._subject.play(case).life
        if life.error and acts:
            life = self._subject.play(case._replace(driven=True)).life
        for table in life.tables:
            if table[1].any() and not table[[0, EXIT]].any():
                forms = [form.over(WALK_EXITS) for form in forms]
        return acts, forms

    def _needs_act(self, cases: list[Case]) -> bool:
        """Return whether the same transitions give other tables when `act` is not called."""
        for case in cases[:48:6]:
            played = self._subject.play(case).life
            if not played.tables:
                return not self._scope.predicts
            given = case._replace(episodes=played.episodes[: len(played.tables)], driven=False)
            if not np.array_equal(self._subject.play(given).life.tables, played.tables, True):
                return True
        return False

    def _check_endings(self, tables: Comparison, driven: bool) -> Failure | None:
        """End episodes in states that have values, if the learner goes by `terminated` there.

        One that does not is the book's form, which is right wherever exits have entries of 0.
        """
        if self._scope.is_bandit:
            return None
        plain, both = (
            [case._replace(driven=driven) for case in self._maker.without_exits(ending)]
            for ending in (TERMINATED, BOTH)
        )
        if tables.passes(plain):
            return tables.search(both + plain)
        self.forms.append("it relies on a terminal state's entry staying 0, as the book does")
        if not np.any(self._scope.ours.initial):
            wanted = {"initial": "an initial other than 0"}
            self._hidden.insert(0, ("what an exit is worth", wanted))
        return None

    def _check_choices(self, tables: Comparison) -> Failure | None:
        if self._scope.like is agents.UCB:
            runs = [run for run in tables.runs if run.case.driven]
            failure, self.forms = check_bounds(self._scope, runs)
            self.choices = sum(run.case.size for run in runs)
        else:
            choices = Choices(self._scope, self._subject, self._maker)
            failure, self.choices = choices.search(), choices.count
        return failure

    def _check_samples(self, tables: Comparison, forms: list[Form]) -> Failure | None:
        """Refuse actions at truncations that only pass for samples, such as the greedy one."""
        if not tables.form.samples:
            return None
        if odds.are_wrong(tables.draws):
            others = [form for form in forms if not form.samples]
            cases = [run.case for run in tables.runs]
            return Comparison(self._scope, self._subject, others).search(cases)
        if all(is_greedy for _, is_greedy in tables.draws):
            name = "tau" if self._scope.get("tau") else "epsilon"
            topic = "whether the action at a truncation is sampled, or always greedy"
            self._hidden.append((topic, {name: f"a greater {name}"}))
        return None
