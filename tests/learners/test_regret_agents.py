"""KL-UCB, Exp3, explore-then-commit and the Lai-Robbins rate."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import reference
from helpers import Tabulated, assert_near, feed, modes, play
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import agents
from agents import KLUCB, Exp3, ExploreThenCommit, lai_robbins


def arms(probs, trials=1, **keywords):
    return gymnasium.make("MultiArmedBandit-v0", probs=probs, trials=trials, **keywords)


def pull(agent, *pulls):
    return feed(agent, [(0, arm, reward, 0, False, False) for arm, reward in pulls])


def test_kl_ucb_scores():
    agent = pull(KLUCB(arms([0.5] * 3)), *[(0, 1), (0, 0)] * 4, (1, 1), *[(1, 0)] * 3)
    assert_allclose(agent.scores(0), [0.8401, 0.7754, np.inf], atol=5e-5)


@given(st.lists(st.lists(st.floats(0, 1, width=16), max_size=9), min_size=3, max_size=3))
@example([[0.0], [0.999], [1.0] * 500])
@example([[0.25], [], []])
def test_kl_ucb_scores_equal_a_root_finders_for_any_rewards(paid):
    agent = pull(KLUCB(arms([0.5] * 3)), *[(a, r) for a in range(3) for r in paid[a]])
    assert_allclose(agent.scores(0), reference.kl_ucb(paid), atol=1e-9)


@pytest.mark.parametrize(("c", "trials"), [(0, 1), (3, 1), (0, 10)])
def test_kl_ucb_always_pulls_an_arm_with_the_best_score(c, trials):
    env, paid = arms([0.1, 0.5, 0.55, 0.6], trials), [[], [], [], []]
    agent, obs = KLUCB(env, c=c, trials=trials, seed=0), env.reset(seed=0)[0]
    for _ in range(200):
        wanted = reference.kl_ucb(paid, c=c, trials=trials)
        best = wanted >= wanted.max() - 1e-9
        assert_allclose(agent.scores(0), wanted, atol=1e-9)
        assert not agent.probabilities(0)[~best].any()
        [(_, arm, reward, *_)], obs = play(agent, env, 1, obs)
        assert best[arm]
        paid[arm].append(reward)


@pytest.mark.parametrize(("epsilon", "trials"), [(0.1, 1), (0.4, 10)])
def test_exp3_equals_its_reference(epsilon, trials):
    env, settings = arms([0.2, 0.5, 0.7], trials), {"epsilon": epsilon, "trials": trials}
    agent = Exp3(env, seed=0, **settings)
    seen, _ = play(agent, env, 60, env.reset(seed=0)[0])
    wanted = reference.exp3([step[1:3] for step in seen], 3, **settings)
    assert_allclose(agent.probabilities(0), wanted)
    shares = np.bincount([agent.act(0) for _ in range(4000)]) / 4000
    assert_near(shares, wanted, np.sqrt(wanted * (1 - wanted) / 4000))


def test_exp3_does_not_overflow():
    agent = pull(Exp3(arms([0.5] * 2), epsilon=0.9), *[(0, 1)] * 2000)
    assert_allclose(agent.probabilities(0), [0.55, 0.45])


def test_explore_then_commit_explores_in_rounds_and_never_revises():
    ties = 0
    for seed in range(20):
        env = arms([0.4, 0.5, 0.6])
        agent = ExploreThenCommit(env, pulls=3, seed=seed)
        seen, _ = play(agent, env, 60, env.reset(seed=seed)[0])
        pulled, rewards = np.transpose([step[1:3] for step in seen]).astype(int)
        assert (np.sort(pulled[:9].reshape(3, 3)) == [0, 1, 2]).all()
        totals = np.bincount(pulled[:9], rewards[:9])
        assert totals[pulled[9]] == totals.max()
        assert (pulled[9:] == pulled[9]).all()
        ties += np.count_nonzero(totals == totals.max()) > 1
    assert ties > 0


@pytest.mark.parametrize("cls", [KLUCB, Exp3, ExploreThenCommit])
def test_only_legal_arms_are_pulled(cls):
    env = Tabulated({0: {0: [(1.0, 0, 0.25, False)], 1: [], 2: [(1.0, 0, 0.5, False)]}})
    agent = cls(env, seed=0)
    seen, _ = play(agent, env, 100, env.reset(seed=0)[0])
    assert {step[1] for step in seen} == {0, 2}
    assert agent.probabilities(0)[1] == 0
    assert agent.probabilities(0).sum() == pytest.approx(1)


def test_every_agent_meets_the_same_switches_compiled_or_not():
    rivals = {"greedy": agents.EpsilonGreedy, "random": partial(agents.EpsilonGreedy, epsilon=1)}
    keywords = {"noise": [0.0], "change_every": 2}
    work = {"runs": 3, "steps": 6, "seed": 0, "env_kwargs": keywords, "keep_runs": True}
    python, compiled = modes(lambda: agents.sweep(rivals, "GaussianBandit-v0", **work).reward_runs)
    assert_array_equal(python, compiled)
    assert_array_equal(*python)
    assert_array_equal(python[..., ::2], python[..., 1::2])
    assert len(np.unique(python[0, :, 2:])) == 6


def test_the_lai_robbins_rate():
    divergences = [
        stats.entropy(*(stats.binom.pmf(range(6), 5, p) for p in (x, 0.6))) for x in (0, 0.5)
    ]
    assert lai_robbins([0, 0.5, 0.6, 0.6], trials=5) == pytest.approx(
        np.sum([3, 0.5] / np.array(divergences))
    )
    assert lai_robbins(means=[0, 1, 0.5], noise=[1, 9, 2]) == 2 / 1 + 8 / 0.5
    assert lai_robbins([0.5, 1]) == lai_robbins([0.3]) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: KLUCB(env, c=-1), "c must be finite and at least 0"),
        (lambda env: KLUCB(env, trials=0), "trials must be a whole number"),
        (lambda env: pull(KLUCB(env), (0, 2)), "with trials=1, reward must be between 0 and 1"),
        (lambda env: pull(Exp3(env), (0, -1)), "with trials=1, reward must be between 0 and 1"),
        (lambda env: Exp3(env, epsilon=0), "epsilon must be"),
        (lambda env: ExploreThenCommit(env, pulls=0), "pulls must be a whole number"),
        (lambda env: lai_robbins([0.5, 2]), "probs must be between 0 and 1"),
        (lambda env: lai_robbins([]), "probs must hold a number for each arm"),
        (lambda env: lai_robbins([0.5], noise=1), "give either probs"),
        (lambda env: lai_robbins(means=[0, 1], noise=[1] * 3), "noise must be one number or 2"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(arms([0.5, 0.5]))


def test_the_lower_bound_takes_a_bandits_own_means():
    means = gymnasium.make("BernoulliBandit-v0").unwrapped.means
    assert lai_robbins(means) == lai_robbins(means[0])
