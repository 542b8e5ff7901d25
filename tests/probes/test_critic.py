from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from probes.learners import CRITIC_BUGS, folding_critic, names, q_learner, table_critic, words

from gym_randomwalk.probes import check_critic

GAMMA = 0.7
B = -1 + GAMMA * 1
A = 1 + GAMMA * B
F, H = 0.2 + GAMMA * B, 0.6 + GAMMA * A
EXACT = np.array([A, B, 1, 1, 1 + GAMMA * F, F, GAMMA * H, H])
TRUNCATED = np.array([A, B, 1, 1, 1 + GAMMA * 0.2, 0.2, GAMMA * 0.6, 0.6])
both_lambdas = pytest.mark.parametrize("lambda_", [0, 0.95])


def giving(values):
    """Return a `train` whose critic has `values(steps)`."""
    return lambda env_id, gamma, steps, seed: lambda obs: obs @ values(steps)


@pytest.mark.parametrize(
    ("train", "lambda_"),
    [(table_critic(lambda_=x), x) for x in (0, 0.5, 1)]
    + [(folding_critic(), 0.9), (q_learner(), 0), (q_learner(target_every=1000), 0)],
)
def test_right_learners_pass(train, lambda_):
    report = check_critic(train, lambda_)
    assert report, report
    assert report.mistakes == ()
    assert_allclose(report.columns["exact"], EXACT)
    assert "normalisation and entropy bonuses, which must be off" in words(report)


@both_lambdas
@pytest.mark.parametrize("bug", CRITIC_BUGS)
def test_each_mistake_is_named(bug, lambda_):
    report = check_critic(table_critic(bug, lambda_=lambda_), lambda_)
    assert not report
    assert report.mistakes == names(bug), report
    assert f"Mistake: {CRITIC_BUGS[bug]}." in words(report)
    assert str(report).isascii()
    assert np.abs(report.columns["predicted"] - EXACT).max() > 0.35


# These cannot both be in one learner, or one leaves no trace of the other, or the values have
# nowhere to settle. A broadcast leaves one number, too little to show a second mistake.
APART = [
    {"no mask", "early mask", "late mask"},
    {"truncation", "reset obs", "previous obs"},
    {"autoreset", "reset obs"},
    {"no gamma", "no mask"},
    {"no gamma", "reset obs", "previous obs"},
]
PAIRS = [
    pair
    for pair in combinations(CRITIC_BUGS, 2)
    if "broadcast" not in pair and not any(set(pair) <= group for group in APART)
]


@both_lambdas
@pytest.mark.parametrize("bugs", PAIRS, ids=" + ".join)
def test_pairs_are_named(bugs, lambda_):
    report = check_critic(table_critic(*bugs, lambda_=lambda_), lambda_)
    assert report.mistakes == names(*bugs), report


@pytest.mark.parametrize("bugs", [("truncation", "reset obs"), ("broadcast", "late reward")])
def test_a_mistake_that_leaves_no_trace_is_not_named(bugs):
    report = check_critic(table_critic(*bugs))
    assert report.mistakes == names(bugs[0])
    assert "may hide" in report.unchecked[0]


@pytest.mark.parametrize(
    ("learner", "lambda_", "bugs"),
    [
        *((folding_critic, 0.9, [b]) for b in ("truncation", "no mask", "late mask", "reset obs")),
        (folding_critic, 0.9, ["truncation", "late mask"]),
        *((q_learner, 0, [bug]) for bug in ("truncation", "autoreset", "no gamma")),
        (q_learner, 0, ["truncation", "autoreset"]),
    ],
)
def test_mistakes_are_named_in_code_of_other_styles(learner, lambda_, bugs):
    assert check_critic(learner(*bugs), lambda_).mistakes == names(*bugs)


def test_rivals_that_look_alike_are_listed_and_not_named():
    report = check_critic(table_critic("no mask", "reset obs", lambda_=0.5), 0.5)
    assert report.mistakes == names("no mask")
    assert f"- {CRITIC_BUGS['reset obs']}" in str(report).split("look alike:")[1]


def test_a_prediction_is_the_fixed_point_worked_out_here():
    assert_allclose(
        check_critic(giving(lambda _: TRUNCATED + 0.05)).columns["predicted"], TRUNCATED
    )


def test_the_budget_doubles_with_new_seeds_until_two_runs_are_right():
    calls = []

    def train(*arguments):
        calls.append(arguments)
        return lambda obs: obs @ (EXACT + 300 / arguments[2])

    assert check_critic(train, continuous=True)
    env_id = "gym_randomwalk:ProbeCriticContinuous-v0"
    assert calls == [(env_id, GAMMA, 1000 * 2**seed, seed) for seed in range(4)]


def test_a_pass_at_the_last_budget_is_confirmed():
    assert "64,000 and 128,000" in str(check_critic(giving(lambda n: EXACT * (n >= 64_000))))


def test_values_that_pass_through_the_right_ones_do_not_pass():
    report = check_critic(giving(lambda steps: EXACT if steps == 1000 else TRUNCATED))
    assert report.mistakes == names("truncation")


def test_a_slow_start_at_the_mean_is_not_called_a_broadcast():
    mean = np.full(8, 3.8 / (8 - GAMMA * 6))  # The rewards add up to 3.8, and six steps bootstrap.
    assert check_critic(giving(lambda steps: mean if steps < 16_000 else EXACT))
    assert check_critic(giving(lambda steps: mean)).mistakes == names("broadcast")


@pytest.mark.parametrize(
    ("train", "reason"),
    [
        (table_critic(rate=1e-5), "hardly left zero"),
        (table_critic(rate=0.004), "still differ"),
        (table_critic("no mask", "no gamma"), "still differ"),
        (giving(lambda steps: np.full(8, 1 - np.exp(-steps / 12_000))), "not yet told apart"),
        (giving(lambda steps: EXACT + 0.15), "near the exact ones"),
        (giving(lambda steps: EXACT * (0.4 + steps / 5e5)), "still moving"),
    ],
)
def test_values_that_do_not_settle_get_advice_and_no_name(train, reason):
    report = check_critic(train)
    assert (report.ok, report.verdict, report.mistakes) == (False, "unsettled", ())
    assert reason in words(report)
    assert "learning rate" in words(report)


@pytest.mark.parametrize("values", [1.5 * EXACT, -EXACT, EXACT + 0.5, EXACT[::-1]])
def test_an_unknown_mistake_fails_with_no_name(values):
    report = check_critic(giving(lambda steps: values))
    assert (report.verdict, report.mistakes) == ("failed", ())
    assert "No known mistake" in words(report)


def test_the_greatest_action_value_counts():
    assert check_critic(giving(lambda steps: np.stack([EXACT - 1, EXACT], axis=1)))
