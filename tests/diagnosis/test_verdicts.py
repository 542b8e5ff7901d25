import random
import re
from functools import partial

import numpy as np
import pytest
from diagnosis import plain, students
from diagnosis.mutants import edited
from diagnosis.reports import words
from diagnosis.students import RIGHT, STEP, TD, WindowTD
from helpers import python

import agents
from agents import NStepTD, QLearning, diagnose
from agents.diagnosis import odds, scope
from agents.diagnosis.cases import BOTH, N_STATES, Maker
from agents.diagnosis.report import fill


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_learner_passes_and_its_form_is_told(name):
    learner, like, settings, form = RIGHT[name]
    report = diagnose(learner, like, **settings)
    assert report.ok, report
    assert str(report).startswith("OK")
    assert form in " ".join(report.forms)
    assert all(each in words(report) for each in report.forms)


@pytest.mark.parametrize("cls", plain.SETTINGS, ids=lambda cls: cls.__name__)
def test_the_evidence_is_short_and_its_arithmetic_adds_up(cls):
    wrong = edited(cls, "truncated):\n", "truncated):\n        reward *= 1 + truncated\n")
    failure = diagnose(wrong, plain.ours(cls), **plain.SETTINGS[cls], act=False)
    assert words(failure).count("update(obs=") == 1, failure
    lines = re.sub(r"\n {6}(?=[-+] )", " ", str(failure)).splitlines()
    formula, result = [line for line in lines if " = " in line][-1].split(" = ")
    assert " - " in formula
    assert eval(formula.strip()) == pytest.approx(float(result), rel=1e-4)
    assert any(f"should be {result}, but is" in line for line in lines)


def test_long_lines_hang_and_arithmetic_breaks_before_a_sign():
    item, terms = "  - " + "word " * 13 + "every-visit", " + ".join(["0.333333*(-40)"] * 4)
    assert fill([item, f"    {terms} = -53.3333", "  short"]).splitlines() == [
        "  - " + " ".join(["word"] * 13),
        "    every-visit",
        "    0.333333*(-40) + 0.333333*(-40) + 0.333333*(-40)",
        "      + 0.333333*(-40) = -53.3333",
        "  short",
    ]


def test_the_cases_hold_what_real_episodes_do():
    cases = Maker(N_STATES, (2, 3, 4, 5), seed=0).general(n=20)
    episodes = [episode for case in cases for episode in case.episodes]
    steps = [step for episode in episodes for step in episode]
    assert {0, 120, -80} <= {step.reward for step in steps}
    assert {1, 19, 20, 21} <= set(map(len, episodes))
    assert {step.action for step in steps} == set(range(5))
    assert any(step.obs == step.next_obs == 0 for step in steps)
    assert any(step[4:] == BOTH for step in steps)


def test_a_verdict_repeats_and_leaves_global_generators_alone():
    def wrong(env):
        return students.RememberingBandit(env, epsilon=0.5)

    def states():
        return random.getstate(), students.MODULE_RNG.bit_generator.state

    before, first = states(), diagnose(wrong, agents.EpsilonGreedy)
    assert states() == before
    students.MODULE_RNG.random()
    assert "the shares were" in first.text
    assert diagnose(wrong, agents.EpsilonGreedy) == first
    assert diagnose(wrong, agents.EpsilonGreedy, seed=1) != first


def test_a_given_seed_reaches_a_constructor_that_can_take_it():
    def needs_seed(env, *, seed, **settings):
        return WindowTD(env, **settings)

    assert diagnose(needs_seed, NStepTD, alpha=0.5).ok
    assert diagnose(lambda env, **kw: needs_seed(env, **kw), NStepTD, alpha=0.5, seed=3).ok
    assert diagnose(lambda env, **kw: WindowTD(env, **kw), NStepTD, alpha=0.5, seed=3).ok


def test_a_generator_with_a_fixed_seed_is_found_however_deep():
    class Nesting:
        def __init__(self, env, epsilon):
            self.q, self.epsilon = np.zeros((env.observation_space.n, env.action_space.n)), epsilon
            self.parts = {"noise": [np.random.default_rng(0)]}

        def act(self, obs):
            rng, q = self.parts["noise"][0], self.q[obs]
            explores = rng.random() < self.epsilon
            return rng.choice(len(q) if explores else np.flatnonzero(q == q.max()))

        def update(self, s, a, r, s2, terminated, truncated):
            self.q[s, a] += 0.1 * (r + (0 if terminated else self.q[s2].max()) - self.q[s, a])

    assert diagnose(Nesting, agents.QLearning, epsilon=0.2).ok


def test_a_tally_keeps_to_its_rate_of_false_alarms(monkeypatch):
    def alarms(truth):
        rng, count = np.random.default_rng(0), 0
        for _ in range(100):
            tally = odds.Tally([0, 0], [0.5, 0.5], number=1)
            while not (tally.is_right or tally.is_wrong):
                tally.counts = (tally.counts + rng.multinomial(100, truth)).tolist()
            count += tally.is_wrong
        return count

    assert alarms([0.55, 0.45]) >= 99
    monkeypatch.setattr(odds, "_FALSE_ALARMS", 0.4)  # The first tally's share is half of this.
    assert 0 < alarms([0.5, 0.5]) <= 20


def test_act_can_be_left_out():
    broken = edited(plain.QLearning, "return self.pick(obs)", "raise NotImplementedError")
    assert "NotImplementedError when act(" in str(diagnose(broken, QLearning, **STEP))
    report = diagnose(broken, QLearning, **STEP, act=False)
    assert report.ok
    assert report.unchecked == ("act, which is never called",)


def test_it_says_what_the_settings_hide():
    hidden = " ".join(diagnose(partial(WindowTD, bug="terminal"), NStepTD, alpha=0.5).unchecked)
    assert all(topic in hidden for topic in ("gamma below 1", "n above 1", "initial other than 0"))
    assert diagnose(WindowTD, NStepTD, **TD).unchecked == ("act, which is never called",)


def test_its_advice_can_be_followed():
    def book_td(env, alpha):
        return WindowTD(env, alpha=alpha, bug="terminal")

    def followed(env, alpha, initial):
        return WindowTD(env, alpha=alpha, initial=initial, bug="terminal")

    advice = "what an exit is worth (let your class take initial=, and use an initial other than 0)"
    assert advice in diagnose(book_td, NStepTD, alpha=0.5).unchecked
    assert "terminal state" in diagnose(followed, NStepTD, alpha=0.5, initial=1).mistakes[0]


def test_an_exception_comes_with_its_transition():
    class Fragile(WindowTD):
        def update(self, *step):
            super().update(*step)
            return 1 / (not step[5])

    text = str(diagnose(Fragile, NStepTD, alpha=0.5))
    assert f'\n  File "{__file__}", line ' in text  # A traceback is never wrapped.
    assert all(part in text for part in ("ZeroDivisionError", "truncated=True)", "1 / (not"))
    assert text.count("update(obs=") == 1
    assert "when it was made" in str(diagnose(Fragile, NStepTD))
    assert "its q was read" in str(diagnose(WindowTD, QLearning, alpha=0.5))
    outside = edited(plain.EpsilonGreedy, "return self.pick(obs)", "return self.k")
    assert "the action from act must be" in str(diagnose(outside, agents.EpsilonGreedy))


@pytest.mark.parametrize("like", [agents.BatchTD, agents.GradientBandit, students.ListMC])
def test_other_agents_are_refused_by_name(like):
    with pytest.raises(ValueError, match=f"does not cover {like.__name__}"):
        diagnose(WindowTD, like)


@pytest.mark.parametrize(
    ("name", "value"), [("features", np.eye(7)), ("alpha", agents.Schedule(lambda t: 1 / t))]
)
def test_other_settings_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"does not cover {name}="):
        diagnose(WindowTD, NStepTD, **{name: value})


def test_a_new_setting_is_refused_unless_at_its_default(monkeypatch):
    monkeypatch.setattr(scope, "_SETTINGS", ("alpha",))
    assert diagnose(WindowTD, NStepTD, alpha=0.5, n=1).ok
    with pytest.raises(ValueError, match="does not cover n=2"):
        diagnose(WindowTD, NStepTD, alpha=0.5, n=2)


def test_a_call_never_loads_numba():
    code = """
        import sys, agents
        agents.Agent.compile_after = 10
        print(agents.diagnose(agents.SarsaLambda, agents.SarsaLambda, tau=0.5).ok)
        print("numba" in sys.modules)
    """
    assert python(code).split() == ["True", "False"]


class WithBothTables:
    values = property(lambda self: self.Q.max(axis=1))

    def __init__(self, env, alpha=0.5, gamma=0.9):
        self.Q = np.zeros((env.observation_space.n, env.action_space.n))
        self.alpha, self.gamma = alpha, gamma

    def update(self, s, a, r, s2, terminated, truncated):
        target = r + self.gamma * (0 if terminated else self.Q[s2].max())
        self.Q[s, a] += self.alpha * (target - self.Q[s, a])


def test_a_learner_with_other_defaults_is_told_what_to_pass():
    assert "pass alpha=0.5, gamma=0.9." in words(diagnose(WithBothTables, QLearning))
    assert "pass gamma=0.9." in words(diagnose(WithBothTables, QLearning, alpha=0.5))
    assert diagnose(WithBothTables, QLearning, alpha=0.5, gamma=0.9).ok
