"""Each rule against a plain reference loop, and against the rules that it reduces to."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import reference
from helpers import feed, play, random_episodes, table, walk5
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import agents

seeds, gammas = st.integers(0, 10**6), st.sampled_from([0.0, 0.6, 0.9, 1.0])
sarsa = partial(reference.control, kind="taken")
CASES = [
    *[(agents.NStepTD, reference.n_step_td, {"n": n}) for n in (1, 2, 3, 8, 9, 10**12)],
    (agents.NStepTD, reference.n_step_td, {"n": 3, "alpha": None}),
    (agents.NStepTD, reference.n_step_td, {"alpha": 0}),
    (agents.MonteCarlo, reference.n_step_td, {}),
    (agents.MonteCarlo, reference.n_step_td, {"alpha": None}),
    (agents.MonteCarlo, reference.n_step_td, {"first_visit": True}),
    (agents.MonteCarlo, reference.n_step_td, {"first_visit": True, "alpha": None}),
    (agents.TDLambda, reference.td_lambda, {"lambda_": 0.7}),
    (agents.TDLambda, reference.td_lambda, {"lambda_": 1, "trace": "replacing"}),
    (agents.TrueOnlineTDLambda, reference.online_lambda_return, {"lambda_": 0.7}),
    (agents.TrueOnlineTDLambda, reference.online_lambda_return, {"lambda_": 1}),
    (agents.LambdaReturn, reference.lambda_return, {"lambda_": 0.7}),
    *[(agents.NStepSarsa, sarsa, {"n": n, "epsilon": 0.3}) for n in (1, 2, 4, 50)],
    (agents.NStepSarsa, sarsa, {"n": 3, "tau": 0.5, "alpha": None}),
    (agents.ExpectedSarsa, partial(reference.control, kind="expected"), {"epsilon": 0.3}),
    (agents.ExpectedSarsa, partial(reference.control, kind="expected"), {"tau": 0.5}),
    (agents.QLearning, partial(reference.control, kind="greatest"), {}),
    (agents.SarsaLambda, reference.sarsa_lambda, {"lambda_": 0.7}),
    (agents.SarsaLambda, reference.sarsa_lambda, {"lambda_": 0.9, "trace": "replacing", "tau": 2}),
]


@pytest.mark.parametrize(("cls", "plain", "settings"), CASES)
@given(seed=seeds, gamma=gammas)
def test_rule_equals_its_reference(cls, plain, settings, seed, gamma):
    episodes, settings = random_episodes(seed, count=6), {"alpha": 0.3, "gamma": gamma} | settings
    initial = np.random.default_rng(seed).normal(size=table(cls(walk5())).shape)
    agent = feed(cls(walk5(), initial=initial, **settings), *episodes)
    assert_allclose(table(agent), plain(episodes, initial.copy(), **settings), atol=1e-10)


@pytest.mark.parametrize("n", [1, 3, 20])
def test_n_step_td_on_frozen_lake_with_a_short_time_limit(n):
    env, settings = (
        gymnasium.make("FrozenLake-v1", max_episode_steps=6),
        {"alpha": 0.2, "gamma": 0.9},
    )
    agent = agents.NStepTD(env, n=n, initial=0.5, seed=0, **settings)
    episodes = [[]]
    for step in play(agent, env, 1000, env.reset(seed=0)[0])[0]:
        episodes[-1].append(step)
        episodes += [[]] * (step[4] or step[5])
    agent.end_episode()
    assert {(True, False), (False, True)} <= {episode[-1][4:] for episode in episodes[:-1]}
    assert_allclose(agent.values, reference.n_step_td(episodes, np.full(16, 0.5), n=n, **settings))


def test_traces_stay_exact_over_a_long_episode():
    episodes, settings = random_episodes(0, 2, 300, longest=3000), {"alpha": 0.2, "gamma": 0.9}
    agent = agents.TDLambda(walk5(n_states=298), lambda_=0.5, **settings)
    wanted = reference.td_lambda(episodes, np.zeros(300), lambda_=0.5, **settings)
    assert_allclose(feed(agent, *episodes).values, wanted, atol=1e-13)


def test_true_online_stays_exact_when_alpha_changes():
    episodes, settings = random_episodes(0, 4), {"lambda_": 0.8, "gamma": 0.9}
    agent = agents.TrueOnlineTDLambda(walk5(), alpha=agents.Schedule(lambda t: t**-0.5), **settings)
    wanted = reference.online_lambda_return(
        episodes, np.zeros(7), alpha=lambda t: t**-0.5, **settings
    )
    assert_allclose(feed(agent, *episodes).values, wanted)


@pytest.mark.parametrize(("cls", "settings"), [(agents.NStepTD, {"n": 3}), (agents.MonteCarlo, {})])
@given(seed=seeds, gamma=gammas)
def test_linear_rules_equal_their_reference(cls, settings, seed, gamma):
    rng, episodes = np.random.default_rng(seed), random_episodes(seed)
    x = rng.normal(size=(7, 4)) * (rng.random((7, 4)) < 0.6)
    settings = settings | {"alpha": 0.05, "gamma": gamma, "features": x}
    agent = feed(cls(walk5(), initial=0.5, **settings), *episodes)
    assert_allclose(
        agent.values, reference.n_step_td(episodes, np.full(4, 0.5), **settings), atol=1e-10
    )
    assert_allclose(agent.values, x @ agent.weights, atol=1e-12)


@pytest.mark.parametrize(("cls", "n"), [(agents.BatchTD, 1), (agents.BatchMonteCarlo, 99)])
@pytest.mark.parametrize(("seed", "gamma", "count"), [(0, 1.0, 8), (1, 0.9, 8), (2, 0.8, 1)])
def test_batch_agents_hold_the_limit_of_batch_updating(cls, n, seed, gamma, count):
    episodes = random_episodes(seed, count)
    agent = feed(cls(walk5(), gamma=gamma, initial=0.5), *episodes)
    wanted = reference.batch(episodes, np.full(7, 0.5), n=n, gamma=gamma)
    assert_allclose(agent.values, wanted, atol=1e-9)


@pytest.mark.parametrize("cls", [agents.EpsilonGreedy, agents.Softmax, agents.UCB])
@pytest.mark.parametrize("alpha", [None, 0.2])
def test_bandit_estimates(cls, alpha):
    episodes = random_episodes(0)
    agent = feed(cls(walk5(), alpha=alpha, initial=3), *episodes)
    wanted = reference.control(
        episodes, np.full((7, 2), 3.0), kind="greatest", alpha=alpha, gamma=0
    )
    assert_allclose(agent.q, wanted)
    assert agent.counts.sum() == sum(map(len, episodes))


@pytest.mark.parametrize("baseline", [False, True])
def test_gradient_bandit(baseline):
    episodes = random_episodes(0)
    agent = feed(agents.GradientBandit(walk5(), alpha=0.4, baseline=baseline), *episodes)
    wanted = reference.gradient_bandit(episodes, np.zeros((7, 2)), alpha=0.4, baseline=baseline)
    assert_allclose(agent.preferences, wanted)


@pytest.mark.parametrize(
    ("special", "general", "cut"),
    [
        (agents.NStepTD, partial(agents.TDLambda, lambda_=0), 0.4),
        (agents.NStepTD, partial(agents.TrueOnlineTDLambda, lambda_=0), 0.4),
        (agents.MonteCarlo, partial(agents.NStepTD, n=15), 0.4),
        (agents.MonteCarlo, partial(agents.LambdaReturn, lambda_=1), 0),
        (agents.QLearning, partial(agents.ExpectedSarsa, epsilon=0), 0.4),
        (agents.NStepSarsa, partial(agents.SarsaLambda, lambda_=0), 0.4),
        (agents.NStepTD, partial(agents.NStepTD, features=np.eye(7)), 0.4),
    ],
)
@given(seed=seeds, gamma=gammas)
def test_reductions(special, general, cut, seed, gamma):
    episodes, settings = (
        random_episodes(seed, cut=cut),
        {"alpha": 0.3, "gamma": gamma, "initial": 1},
    )
    a, b = (table(feed(cls(walk5(), **settings), *episodes)) for cls in (special, general))
    assert_allclose(a, b, atol=1e-12)
