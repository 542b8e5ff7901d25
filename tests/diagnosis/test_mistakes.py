from functools import partial

import pytest
from diagnosis import plain
from diagnosis.mutants import edited
from diagnosis.reports import words
from diagnosis.students import (
    LAMBDA,
    STEP,
    TD,
    Averages,
    ListMC,
    Traces,
    WindowTD,
    expected,
    greatest,
    taken,
)

import agents
from agents import ExpectedSarsa, MonteCarlo, NStepSarsa, NStepTD, QLearning, TDLambda, diagnose


def assert_named(report, *names):
    assert not report.ok
    assert len(report.mistakes) == len(names), report
    assert all(map(str.startswith, report.mistakes, names, strict=True)), report
    assert all(f"Mistake: {name}" in words(report) for name in names)


@pytest.mark.parametrize(
    ("learner", "bug", "like", "settings", "name"),
    [
        (WindowTD, "done", NStepTD, TD, "truncation treated as termination"),
        (WindowTD, "goes on", NStepTD, TD, "truncation not treated as an episode's end"),
        (Traces, "goes on", TDLambda, LAMBDA, "truncation not treated as an episode's end"),
        (taken, "goes on", NStepSarsa, STEP, "truncation not treated as an episode's end"),
        (WindowTD, "terminal", NStepTD, TD | {"initial": 0.5}, "bootstrapping from a terminal"),
        (WindowTD, "no tail", NStepTD, TD | {"n": 30}, "the last n-1 updates"),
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
def test_each_classic_mistake_is_named(learner, bug, like, settings, name):
    assert_named(diagnose(partial(learner, bug=bug), like, **settings), name)


Q, GREEDY = plain.QLearning, plain.EpsilonGreedy
UPDATE, EXPLORE = "        self.q[obs, action] +=", "int(self.rng.random() * self.k)"
TIE, TAIL = "int(self.rng.random() * len(best))", "                self.learn(next_obs, "
OTHER = "self.rng.choice(np.argsort(self.q[obs] + 1e-9 * self.rng.random(self.k))[:-1])"
PLANTED = [
    (Q, UPDATE, UPDATE.replace("self", "if reward: self"), "a reward of 0 skipped"),
    (plain.NStepSarsa, "self.q[pair] +=", "if pair[0]: self.q[pair] +=", "state 0 skipped"),
    (Q, "if terminated else", "if terminated and not truncated else", "bootstrapping when both"),
    (plain.NStepTD, TAIL + "terminated", TAIL + "True", "truncation treated as termination in an"),
    (Q, "self.gamma * future", "future", "gamma left out"),
    (Q, " - self.q[obs, action])", ")", "the old estimate not subtracted"),
    (plain.TrueOnlineTDLambda, "self.z[:], self.old = 0, None", "self.old = 0", "a trace carried"),
    (Q, "np.max(", "np.argmax(", "argmax where max belongs"),
    (
        plain.NStepSarsa,
        "self.expected(next_obs)",
        "max(self.q[next_obs])",
        "the greatest action value where the expected one belongs, at a truncation",
    ),
    (GREEDY, "max(row)", "min(row)", "argmin where argmax belongs"),
    (plain.SarsaLambda, "max(row)", "min(row)", "argmin where argmax belongs"),
    (GREEDY, "< self.epsilon", "> self.epsilon", "epsilon flipped"),
    (Q, TIE, "0", "ties always go to the first action"),
    (GREEDY, "self.k)\n        row", "(self.k - 1))\n        row", "the last action left out"),
    (GREEDY, EXPLORE, OTHER, "the greedy action left out"),
    (plain.Softmax, " - np.max(self.q[obs])", "", "a softmax that overflows"),
    (plain.Softmax, "/ self.tau", "* self.tau", "tau as a factor"),
    (plain.UCB, " + 1)", ")", "log(0)"),
    (plain.UCB, "math.inf", "0", "an untried arm passed over"),
    (plain.UCB, "math.sqrt(", "(", "the square root left out"),
]


@pytest.mark.parametrize(("cls", "old", "new", "name"), PLANTED, ids=[row[3] for row in PLANTED])
def test_each_planted_mistake_is_named(cls, old, new, name):
    settings = {key: value for key, value in plain.SETTINGS[cls].items() if key != "initial"}
    assert_named(diagnose(edited(cls, old, new), plain.ours(cls), **settings), name)


def test_a_choice_made_inside_update_is_tested_too():
    greedier = "self.pick(next_obs) if truncated else self.other.pick(next_obs)"
    cls = edited(plain.SarsaLambda, "self.pick(next_obs)", greedier)

    def learner(env, **settings):
        made = cls(env, **settings, other=cls(env, epsilon=0.05))
        made.other.q = made.q
        return made

    assert "the shares were" in words(diagnose(learner, agents.SarsaLambda, **LAMBDA, epsilon=0.15))


def test_two_mistakes_at_once():
    report = diagnose(partial(WindowTD, bug="once, undiscounted"), NStepTD, **TD)
    assert_named(report, "gamma applied once", "gamma not applied")
    report = diagnose(edited(GREEDY, f"best[{TIE}]", "np.argmin(row)"), agents.EpsilonGreedy)
    assert_named(report, "argmin", "ties always go to the first")


@pytest.mark.parametrize(
    ("learner", "like", "settings"),
    [
        *[(partial(WindowTD, bug=b), NStepTD, TD) for b in ("wrong end", "full power")],
        (lambda env, **kw: WindowTD(env, **kw | {"alpha": 0.49}), NStepTD, TD),
        (lambda env, **kw: WindowTD(env, **kw | {"n": 5}), NStepTD, TD),
        (lambda env, **kw: WindowTD(env, alpha=0), NStepTD, {"n": 10**6, "alpha": 0.001}),
        (partial(Traces, bug="no gamma"), TDLambda, LAMBDA),
        # This one is right for two actions only.
        (edited(plain.ExpectedSarsa, "epsilon / self.k", "epsilon / 2"), ExpectedSarsa, STEP),
        # With two arms, this is the same as leaving the greedy one out of exploring.
        (lambda env: GREEDY(env, epsilon=0.2), agents.EpsilonGreedy, {}),
        (
            edited(GREEDY, "< self.epsilon", "< self.epsilon or not max(self.q[obs])"),
            agents.EpsilonGreedy,
            {},
        ),
        (
            edited(GREEDY, "self.pick(obs)", "self.pick(obs) * self.counts.any()"),
            agents.EpsilonGreedy,
            {},
        ),
        (edited(plain.UCB, " + 1)", " + 2)"), agents.UCB, {"c": 2}),
    ],
)
def test_it_never_guesses(learner, like, settings):
    report = diagnose(learner, like, **settings)
    assert_named(report)
    assert "No known mistake explains" in words(report)
