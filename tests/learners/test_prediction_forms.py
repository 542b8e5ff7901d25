"""Sutton's 1988 forms, linear TD(λ) and off-policy prediction, against plain loops."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
import reference
from helpers import WIN, assert_near, compiling, feed, modes, random_episodes, walk5
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import BatchTD, LambdaReturn, MonteCarlo, NStepTD, TDLambda, TrueOnlineTDLambda

WALK = "RandomWalk5-v0"
seeds, gammas = st.integers(0, 10**6), st.sampled_from([0.0, 0.6, 1.0])
# The first and last rows are the exits. In one state the policy never goes left.
POLICY = np.array([[0.5, 0.3, 0.0, 0.4, 0.6, 0.2, 0.5], [0.5, 0.7, 1.0, 0.6, 0.4, 0.8, 0.5]]).T
BEHAVIOR = np.array([[0.5, 0.4, 0.3, 0.5, 0.7, 0.4, 0.5], [0.5, 0.6, 0.7, 0.5, 0.3, 0.6, 0.5]]).T
OFF, RATIOS = {"policy": POLICY, "behavior": BEHAVIOR}, POLICY / BEHAVIOR
SIGNED = np.array(
    [[0, 0, 0], [1, -1, 0], [-1, 0.5, 0], [1, 0, 1], [0, 1, -1], [-1, 0, 0.5], [0, 0, 1]]
)
BINARY = 1.0 * (SIGNED != 0)


@pytest.mark.parametrize(
    ("cls", "plain", "settings"),
    [
        (TDLambda, reference.td_lambda, {"updates": "episode"}),
        (TDLambda, reference.td_lambda, {"updates": "episode", "trace": "replacing"}),
        (TDLambda, reference.td_lambda, {"updates": "episode", "features": SIGNED}),
        (TDLambda, reference.td_lambda, {"features": SIGNED}),
        (TDLambda, reference.td_lambda, {"features": BINARY, "trace": "replacing"}),
        (TrueOnlineTDLambda, reference.online_lambda_return, {"features": SIGNED}),
        (LambdaReturn, reference.lambda_return, {"features": SIGNED}),
    ],
)
@given(seed=seeds, gamma=gammas, lambda_=st.sampled_from([0, 0.7, 1]))
def test_lambda_rules_equal_their_reference(cls, plain, settings, seed, gamma, lambda_):
    settings = settings | {"alpha": 0.1, "gamma": gamma, "lambda_": lambda_}
    episodes, agent = random_episodes(seed, count=4), cls(walk5(), initial=0.5, **settings)
    wanted = plain(episodes, agent.weights.copy(), **settings)
    assert_allclose(feed(agent, *episodes).values, wanted, atol=1e-10)


@pytest.mark.parametrize(("seed", "gamma", "lambda_"), [(0, 1, 0.3), (1, 0.9, 0.7), (2, 1, 1)])
def test_batch_td_is_the_limit_of_repeated_presentations(seed, gamma, lambda_):
    episodes, settings = random_episodes(seed, 8), {"gamma": gamma, "lambda_": lambda_}
    wanted = reference.repeated_presentations(episodes, np.full(7, 0.5), **settings)
    found = feed(BatchTD(walk5(), initial=0.5, **settings), *episodes).values
    assert_allclose(found, wanted, atol=1e-9)


@given(seed=seeds, gamma=gammas)
def test_batch_td_at_lambda_1_is_batch_monte_carlo(seed, gamma):
    td, monte_carlo = (
        feed(cls(walk5(), gamma=gamma, initial=0.5), *random_episodes(seed, 3)).values
        for cls in (partial(BatchTD, lambda_=1), agents.BatchMonteCarlo)
    )
    assert_allclose(td, monte_carlo, atol=1e-10)


@pytest.mark.parametrize(
    "settings", [{"n": 1}, {"n": 3, "alpha": None}, {"n": 20}, {"n": 2, "features": SIGNED}]
)
@given(seed=seeds, gamma=gammas)
def test_off_policy_n_step_td_equals_its_reference(settings, seed, gamma):
    episodes, settings = random_episodes(seed, 4, longest=30), {"alpha": 0.1} | settings
    agent = NStepTD(walk5(), initial=0.5, gamma=gamma, **OFF, **settings)
    start = agent.weights.copy()
    wanted = reference.n_step_td(episodes, start, gamma=gamma, ratios=RATIOS, **settings)
    assert_allclose(feed(agent, *episodes).values, wanted, atol=1e-10)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("first_visit", "alpha"), [(False, None), (True, None), (False, 0.1)])
@given(seed=seeds, gamma=gammas)
def test_importance_sampling_equals_its_reference(weighted, first_visit, alpha, seed, gamma):
    settings = {"weighted": weighted, "first_visit": first_visit, "alpha": alpha, "gamma": gamma}
    episodes = random_episodes(seed, 6, longest=20)
    wanted = reference.importance_sampling(episodes, np.full(7, 0.5), ratios=RATIOS, **settings)
    found = feed(MonteCarlo(walk5(), initial=0.5, **OFF, **settings), *episodes).values
    assert_allclose(found, wanted, atol=1e-10)


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (TDLambda, {"features": SIGNED, "updates": "episode"}),
        (TrueOnlineTDLambda, {"features": SIGNED}),
        (MonteCarlo, {"weighted": True, **OFF}),
    ],
)
def test_step_sizes_taken_together_and_compiled_equal_python(cls, settings):
    call = partial(agents.sweep, cls, WALK, {"alpha": [0.01, 0.03, 0.1]}, agent_kwargs=settings)
    work = {"runs": 5, "episodes": 8, "seed": 0, "keep_values": True, "keep_runs": True}
    python, compiled = modes(partial(call, **work))
    assert_array_equal(python.estimate_runs, compiled.estimate_runs)
    assert np.ptp(python.estimate_runs.values, axis=1).any()


def test_an_off_policy_agent_follows_behavior_and_is_scored_against_policy():
    settings = {"first_visit": True, **OFF}
    work = {"runs": 200, "episodes": 5, "seed": 0, "keep_values": True, "keep_runs": True}
    with compiling(np.inf):
        found = agents.sweep(MonteCarlo, WALK, agent_kwargs=settings, **work)
    exact, followed = (agents.state_values(walk5(), policy) for policy in (POLICY, BEHAVIOR))
    assert_near(found.reward_avg, followed[3], found.reward_avg_sem)
    assert_near(found.estimate[3], exact[3], found.estimate_sem[3])  # It has no bias at the start.
    errors = np.sqrt(((found.estimate_runs - exact)[:, 1:-1] ** 2).mean("observation"))
    assert_allclose(found.rms_error_runs[:, -1], errors)


def test_a_subclass_that_follows_behavior_by_its_own_choose_is_scored():
    class Own(NStepTD):
        def choose(self, s):
            return int(self.rng.random() < self.behavior[s, 1])

    agent = Own(walk5(), seed=0, **OFF)
    assert "rms_error" in agents.train(agent, walk5(), episodes=20, seed=0)


@pytest.mark.parametrize("lanes", [0, 2])
@pytest.mark.parametrize(
    ("cls", "settings", "compile_after"),
    [
        (NStepTD, {"policy": [1] * 7}, 0),
        (BatchTD, {"policy": [1] * 7}, np.inf),
        (MonteCarlo, {"policy": [1] * 7, "behavior": lambda obs: 1}, np.inf),
    ],
)
def test_an_action_that_is_never_followed_is_refused(lanes, cls, settings, compile_after):
    right, left = (3, 1, 0.0, 4, False, False), (3, 0, 0.0, 2, False, False)
    agent = cls(gymnasium.make_vec(WALK, lanes) if lanes else walk5(), seed=0, **settings)
    agent.compile_after = compile_after
    agent.update(*zip(right, right, strict=True) if lanes else right)
    before = pickle.dumps(agent)
    with pytest.raises(ValueError, match=r"never takes action 0 at observation 3.*behavior="):
        agent.update(*zip(right, left, strict=True) if lanes else left)
    assert pickle.dumps(agent) == before


def test_the_action_of_an_autoreset_is_not_judged():
    agent = NStepTD(gymnasium.make_vec(WALK, 1), policy=[1] * 7, alpha=1)
    feed(agent, [[[part] for part in step] for step in (WIN[-1], (6, 0, 0.0, 3, False, False))])
    assert agent.values.tolist() == [[0, 0, 0, 0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("cls", "settings", "message"),
    [
        (TDLambda, {"updates": "batch"}, "updates must be 'step' or 'episode', got 'batch'"),
        (TDLambda, {"features": SIGNED, "trace": "replacing"}, "features that are all 0 or 1"),
        (LambdaReturn, {"features": SIGNED, "alpha": None}, "alpha must be a number with features"),
        (BatchTD, {"lambda_": 1.5}, "lambda_ must be between 0 and 1"),
        (NStepTD, {"behavior": [1] * 7}, "behavior .* never takes action 0 at observation 1"),
        (MonteCarlo, {"behavior": np.ones((7, 2))}, "behavior must be .* sum to 1"),
        (MonteCarlo, {"behavior": "random"}, "behavior must be 'uniform' or a valid policy"),
    ],
)
def test_bad_settings_are_refused(cls, settings, message):
    with pytest.raises(ValueError, match=message):
        cls(walk5(), **settings)
