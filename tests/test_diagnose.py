from functools import partial

import pytest
from helpers import CONTROL, DRAW_TO_LEARN, ON_LINE
from students import Averages, HoldingTD, ListMC, OneStepControl, Traces, WindowTD

import agents
from agents import ExpectedSarsa, MonteCarlo, NStepSarsa, NStepTD, QLearning, TDLambda, diagnose
from agents.diagnosis.comparison import Comparison

TD, STEP = {"n": 3, "alpha": 0.5, "gamma": 0.9}, {"alpha": 0.5, "gamma": 0.9}
LAMBDA = STEP | {"lambda_": 0.8}
taken, greatest, expected = (
    partial(OneStepControl, uses=u) for u in ("taken", "greatest", "expected")
)


@pytest.mark.parametrize(
    ("learner", "like", "settings"),
    [
        *[
            (learner, NStepTD, settings)
            for learner in (WindowTD, partial(WindowTD, dtype="float32"), HoldingTD)
            for settings in (TD, TD | {"initial": 5}, {"alpha": 1}, {"n": 40, "alpha": 0.01})
        ],
        (ListMC, MonteCarlo, {}),
        (ListMC, MonteCarlo, STEP | {"first_visit": True}),
        (partial(ListMC, bug="backwards"), MonteCarlo, {"gamma": 0.9}),
        (Traces, TDLambda, LAMBDA),
        (Traces, TDLambda, LAMBDA | {"trace": "replacing"}),
        (taken, NStepSarsa, STEP),
        (greatest, QLearning, STEP),
        (expected, ExpectedSarsa, STEP | {"epsilon": 0.3}),
        *[(Averages, like, {}) for like in (agents.EpsilonGreedy, agents.Softmax, agents.UCB)],
    ],
)
def test_right_learners_pass(learner, like, settings):
    report = diagnose(learner, like, **settings)
    assert report.ok, report
    assert str(report).startswith("OK")


@pytest.mark.parametrize(
    ("learner", "bug", "like", "settings", "name"),
    [
        (WindowTD, "done", NStepTD, TD, "truncation treated as termination"),
        (WindowTD, "done", NStepTD, {"alpha": 0.1}, "truncation treated as termination"),
        (WindowTD, "goes on", NStepTD, TD, "truncation not treated as an episode's end"),
        (Traces, "goes on", TDLambda, LAMBDA, "truncation not treated as an episode's end"),
        (taken, "goes on", NStepSarsa, STEP, "truncation not treated as an episode's end"),
        (WindowTD, "terminal", NStepTD, TD | {"initial": 0.5}, "bootstrapping from a terminal"),
        (WindowTD, "no tail", NStepTD, TD, "the last n-1 updates"),
        (WindowTD, "no tail", NStepTD, TD | {"n": 30}, "the last n-1 updates"),
        (WindowTD, "long", NStepTD, TD, "n off by one"),
        (WindowTD, "long", NStepTD, {"alpha": 0.1}, "n off by one"),
        (WindowTD, "short", NStepTD, TD | {"gamma": 1}, "n off by one"),
        (WindowTD, "once", NStepTD, TD, "gamma applied once"),
        (WindowTD, "undiscounted", NStepTD, TD, "gamma not applied to the rewards"),
        (WindowTD, "carried", NStepTD, TD, "a window carried"),
        (ListMC, "carried", MonteCarlo, STEP, "a window carried"),
        (Traces, "carried", TDLambda, LAMBDA, "a trace carried"),
        (ListMC, "visits", MonteCarlo, {}, "first-visit where every-visit"),
        (ListMC, "visits", MonteCarlo, {"first_visit": True}, "every-visit where first-visit"),
        (Traces, "kind", TDLambda, LAMBDA, "replacing traces where accumulating"),
        (Traces, "kind", TDLambda, LAMBDA | {"trace": "replacing"}, "accumulating traces where"),
        (greatest, None, NStepSarsa, STEP, "the greatest action value where the taken"),
        (greatest, None, ExpectedSarsa, STEP, "the greatest action value where the expected"),
        (taken, None, QLearning, STEP, "the taken action's value where the greatest"),
        (expected, None, QLearning, STEP, "the expected action value where the greatest"),
        (ListMC, "count", MonteCarlo, {}, "a sample average whose count"),
        (Averages, "early", agents.EpsilonGreedy, {}, "a sample average whose count"),
        (Averages, "late", agents.UCB, {}, "a sample average whose count"),
        (WindowTD, "int", NStepTD, TD, "an integer table"),
        (WindowTD, "int", NStepTD, {"alpha": 0.001}, "an integer table"),
    ],
)
def test_each_mistake_is_named(learner, bug, like, settings, name):
    report = diagnose(partial(learner, bug=bug), like, **settings)
    assert not report.ok
    assert [mistake[: len(name)] for mistake in report.mistakes] == [name], report
    assert f"Mistake: {name}" in str(report)
    assert str(report).isascii()


def test_two_mistakes_at_once():
    report = diagnose(partial(WindowTD, bug="once, undiscounted"), NStepTD, **TD)
    assert [name[:11] for name in report.mistakes] == ["gamma appli", "gamma not a"]


@pytest.mark.parametrize(
    ("learner", "like", "settings"),
    [
        *[(partial(WindowTD, bug=b), NStepTD, TD) for b in ("no error", "wrong end", "full power")],
        (lambda env, **kw: WindowTD(env, **kw | {"alpha": 0.49}), NStepTD, TD),
        (lambda env, **kw: WindowTD(env, **kw | {"n": 5}), NStepTD, TD),
        (lambda env, **kw: WindowTD(env, alpha=0), NStepTD, {"n": 10**6, "alpha": 0.001}),
        (partial(Traces, bug="no gamma"), TDLambda, LAMBDA),
        (partial(ListMC, bug="backwards"), MonteCarlo, STEP),
    ],
)
def test_it_never_guesses(learner, like, settings):
    report = diagnose(learner, like, **settings)
    assert (report.ok, report.mistakes) == (False, ())
    assert "No known mistake explains" in str(report)
    assert "should be" in str(report)


def test_the_evidence_is_the_shortest_case_and_its_arithmetic_adds_up():
    lines = str(diagnose(partial(WindowTD, bug="no tail"), NStepTD, **TD)).splitlines()
    assert sum("update(obs=" in line for line in lines) == 1
    working = lines[lines.index("  The expected value comes from:") + 1]
    formula, result = working.split(" = ")
    assert eval(formula.strip()) == float(result)
    assert any(f"should be {result}, but is 0." in line for line in lines)


COVERED = [cls for cls in CONTROL if cls not in (*DRAW_TO_LEARN, agents.MonteCarloControl)]


@pytest.mark.parametrize("like", [*ON_LINE, agents.LambdaReturn, *COVERED, agents.UCB])
@pytest.mark.parametrize(
    "extra", [{}, {"n": 4, "tau": 0.7, "first_visit": True, "trace": "replacing"}]
)
def test_the_sketch_without_mistakes_is_the_real_rule(like, extra):
    settings = {"alpha": 0.3, "gamma": 0.9, "initial": 0.5} | extra
    test = Comparison(like, {k: v for k, v in settings.items() if hasattr(like, k)})
    assert test.explains({}, test.expected)


def test_it_says_what_the_settings_hide():
    hidden = " ".join(diagnose(WindowTD, NStepTD, alpha=0.5).unchecked)
    assert all(
        advice in hidden for advice in ("gamma below 1", "n above 1", "initial other than 0")
    )
    assert diagnose(WindowTD, NStepTD, **TD, initial=1).unchecked == ("act, which is never called",)


def test_an_exception_comes_with_its_transition():
    class Fragile(WindowTD):
        def update(self, *step):
            return 1 / (not step[5])

    report = diagnose(Fragile, NStepTD, alpha=0.5)
    assert not report.ok
    assert all(part in str(report) for part in ("ZeroDivisionError", "truncated=True)", "1 / (not"))
    assert "when it was made" in str(diagnose(Fragile, NStepTD))
    assert "its q was read" in str(diagnose(WindowTD, QLearning, alpha=0.5))


@pytest.mark.parametrize(
    "like", [agents.BatchTD, agents.GradientBandit, agents.NeuralBandit, ListMC]
)
def test_other_agents_are_refused_by_name(like):
    with pytest.raises(ValueError, match=f"does not cover {like.__name__}"):
        diagnose(WindowTD, like)
