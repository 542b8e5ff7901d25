"""How actions are chosen."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import reference
from helpers import (
    BANDITS,
    CONTROL,
    TABULAR,
    Tabulated,
    assert_near,
    compiling,
    feed,
    play,
    table,
    walk5,
)
from numpy.testing import assert_allclose
from scipy import stats

import agents

GREEDY = [partial(cls, epsilon=0) for cls in (agents.EpsilonGreedy, *CONTROL)]
SOFT = [agents.Softmax, *CONTROL]
DRAWS = 10_000


def arms(n):
    return gymnasium.make("GaussianBandit-v0", n_arms=n)


def pull(agent, arm, reward, times=1):
    return feed(agent, [(0, arm, reward, 0, False, False)] * times)


def shares(agent, n):
    return np.bincount([agent.act(0) for _ in range(DRAWS)], minlength=n) / DRAWS


def assert_acts_by(agent, chances):
    chances = np.asarray(chances)
    assert_near(shares(agent, len(chances)), chances, np.sqrt(chances * (1 - chances) / DRAWS))


@pytest.mark.parametrize("cls", GREEDY + BANDITS)
def test_equal_arms_are_chosen_equally(cls):
    assert np.abs(shares(cls(arms(4), seed=0), 4) * DRAWS - 2500).max() <= 175


@pytest.mark.parametrize("cls", [agents.EpsilonGreedy, *CONTROL])
def test_epsilon_greedy_shares_ties(cls):
    agent, wanted = (
        cls(arms(4), epsilon=0.2, initial=[1, 3, 0, 3], seed=0),
        [0.05, 0.45, 0.05, 0.45],
    )
    assert_allclose(agent.probabilities(0), wanted)
    assert_acts_by(agent, wanted)


@pytest.mark.parametrize("cls", SOFT)
@pytest.mark.parametrize("initial", [[1, 2], [1001, 1002], [-1002, -1001]])
def test_softmax_depends_only_on_differences(cls, initial):
    agent = cls(arms(2), tau=0.5, initial=initial, seed=0)
    assert_allclose(agent.probabilities(0), [0.1192, 0.8808], atol=5e-5)
    assert_acts_by(agent, [0.1192, 0.8808])


def test_softmax_follows_estimates_across_any_range():
    agent = agents.Softmax(arms(3), tau=0.5, alpha=1, seed=0)
    for arm, reward in (0, 0.3), (1, 1e4), (2, 1e4 + 0.5), (1, -1e4), (2, -1e4), (0, -1e4 + 1):
        pull(agent, arm, reward)
        assert_acts_by(agent, reference.chances(agent.q[0] - agent.q.max(), tau=0.5))
    agent.tau = 5
    assert_acts_by(agent, reference.chances(agent.q[0] - agent.q.max(), tau=5))


def test_the_greedy_arm_is_right_after_any_update():
    rng, agent = np.random.default_rng(0), agents.EpsilonGreedy(arms(5), epsilon=0, alpha=1, seed=0)
    for _ in range(2000):
        q = pull(agent, rng.integers(5), rng.integers(-4, 4)).q[0]
        assert q[agent.act(0)] == q.max()
    for arm in range(5):
        pull(agent, arm, 9 * (arm > 2)).act(0)
    assert_acts_by(agent, [0, 0, 0, 0.5, 0.5])


@pytest.mark.parametrize("cls", GREEDY)
def test_the_least_negative_estimate_is_greedy(cls):
    assert shares(cls(arms(3), initial=[-3, -1, -2], seed=0), 3).tolist() == [0, 1, 0]


def test_ucb():
    agent = pull(agents.UCB(arms(2), c=2, seed=0), 0, 0.5, times=9)
    assert agent.probabilities(0).tolist() == [0, 1]
    assert_allclose(pull(agent, 1, 0.4).scores(0), [1.5116, 3.4349], atol=5e-5)
    assert agent.act(0) == 1


def test_gradient_bandit():
    agent = pull(agents.GradientBandit(arms(2), alpha=0.1, baseline=False, seed=0), 0, 1)
    assert_allclose(agent.preferences, [[0.05, -0.05]])
    assert_acts_by(pull(agent, 0, 10), agent.probabilities(0))
    assert_allclose(agent.probabilities(0), reference.chances(agent.preferences[0], tau=1))


def test_beta_thompson_samples_its_posterior():
    agent = pull(pull(agents.BetaThompson(arms(2), trials=10, prior=(2, 1), seed=0), 0, 3, 2), 1, 4)
    first = stats.beta(2 + 6, 1 + 14).expect(stats.beta(2 + 4, 1 + 6).cdf)
    assert_acts_by(agent, [first, 1 - first])
    with pytest.raises(ValueError, match="trials=10, reward must be between 0 and 10, got 11"):
        pull(agent, 0, 11)
    lanes = gymnasium.make_vec("MultiArmedBandit-v0")
    with pytest.raises(ValueError, match="between 0 and 1, got 7"):
        agents.BetaThompson(lanes).update([0], [0], [7], [0], [False], [False])


def test_gaussian_thompson_samples_its_posterior():
    agent = pull(
        agents.GaussianThompson(arms(2), noise=2, prior_sd=0.5, initial=1, seed=0), 0, 2, 16
    )
    first = stats.norm.cdf((1.5 - 1) / np.sqrt(1 / 8 + 1 / 4))
    assert_acts_by(agent, [first, 1 - first])


def test_a_prediction_agent_follows_its_policy():
    assert_acts_by(agents.NStepTD(arms(4), policy=[[0.2, 0, 0.8, 0]], seed=0), [0.2, 0, 0.8, 0])


@pytest.mark.parametrize("cls", [*GREEDY, *(partial(cls, tau=1) for cls in SOFT), agents.UCB])
def test_diverged_estimates_still_give_valid_actions(cls):
    env = walk5(step_reward=1)
    agent = cls(env, alpha=1e200, seed=0)
    seen, _ = play(agent, env, 500, env.reset(seed=0)[0])
    assert not np.isfinite(agent.q).all()
    assert {step[1] for step in seen} <= {0, 1}


@pytest.mark.parametrize("diverged", [np.inf, np.nan])
@pytest.mark.parametrize("cls", [agents.EpsilonGreedy, agents.Softmax])
def test_an_action_stays_ruled_out_when_the_others_have_diverged(cls, diverged):
    def actions():
        agent = cls(arms(4), seed=0)
        agent.Q[0] = -np.inf, diverged, diverged, -np.inf
        return {agent.act(0) for _ in range(300)}

    for after in np.inf, 0:
        with compiling(after):
            assert actions() == {1, 2}


@pytest.mark.parametrize("cls", TABULAR)
@pytest.mark.parametrize("lanes", [0, 2])
def test_spaces_that_do_not_start_at_zero(cls, lanes):
    def make():
        row = {a: [(1.0, 11, 1.0, True)] for a in (-1, 0, 1)}
        return Tabulated({10: row, 11: row}, first_action=-1)

    env = gymnasium.vector.SyncVectorEnv([make] * lanes) if lanes else make()
    agent = cls(env, seed=0)
    obs = [10] * lanes if lanes else 10
    assert set(np.ravel([agent.act(obs) for _ in range(100)])) == {-1, 0, 1}
    agents.train(agent, env, episodes=5, seed=0)
    learned = table(agent)[0] if lanes else table(agent)
    assert learned[0].any()
    assert not learned[1].any()
