"""The walks and the bandits are the problems that they claim to be."""

from collections import Counter
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from helpers import assert_near
from scipy import stats


@pytest.mark.parametrize(
    ("env_id", "start", "exits"),
    [
        ("RandomWalk-v0", 5, (-1, 1)),
        ("RandomWalk5-v0", 3, (0, 1)),
        ("RandomWalk19-v0", 10, (-1, 1)),
    ],
)
@pytest.mark.parametrize("action", [0, 1])
def test_walking_straight_out(env_id, start, exits, action):
    env = gymnasium.make(env_id, step_reward=-0.25)
    assert env.reset()[0] == start
    steps = [env.step(action)[:4] for _ in range(start)]
    inside = [(start + (2 * action - 1) * t, -0.25, False, False) for t in range(1, start)]
    assert steps == [*inside, (2 * start * action, exits[action], True, False)]
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    ("keywords", "length"),
    [({}, 1000), ({"n_states": 19}, 4000), ({"max_steps": 7}, 7), ({"max_episode_steps": 5}, 5)],
)
def test_dithering_is_truncated(keywords, length):
    env = gymnasium.make("RandomWalk-v0", **keywords)
    env.reset()
    assert [env.step(t % 2)[3] for t in range(length)] == [False] * (length - 1) + [True]
    if "max_episode_steps" not in keywords:
        with pytest.raises(ResetNeeded):
            env.step(0)


@pytest.mark.parametrize(("n", "jump"), [(1, 1), (9, 1), (40, 1), (60, 5), (30, 30), (5, 200)])
def test_a_random_policy_all_but_never_meets_the_default_limit(n, jump):
    env = gymnasium.make("RandomWalk-v0", n_states=n, max_jump=jump).unwrapped
    moves = np.zeros((n + 2, n + 2))
    for s, actions in env.P.items():
        for p, after, _, ended in actions[0] + actions[1]:
            moves[s, after] += p / 2 * (not ended)
    assert np.linalg.matrix_power(moves, env.max_steps).sum(axis=1).max() < 1e-15


@pytest.mark.parametrize("action", [0, 1])
def test_both_forms_of_the_walk_follow_the_model(action):
    keywords, draws = {"start": 3, "max_jump": 12, "slip": 0.3, "step_reward": 0.5}, 20_000
    env = gymnasium.make("RandomWalk-v0", **keywords)
    lanes = gymnasium.make_vec("RandomWalk-v0", draws, **keywords)
    env.reset(seed=0), lanes.reset(seed=0)
    single = Counter((env.reset(), env.step(action))[1][:3] for _ in range(draws))
    vector = Counter(zip(*lanes.step(np.full(draws, action))[:3], strict=True))
    model = {tuple(outcome): p for p, *outcome in env.unwrapped.P[3][action]}
    assert model[0, -1, True] == pytest.approx(10 / 12 * (0.3 if action else 0.7))
    for counts in single, vector:
        assert counts.keys() == model.keys()
        for outcome, p in model.items():
            assert_near(counts[outcome] / draws, p, np.sqrt(p * (1 - p) / draws))


def test_the_model_covers_the_exits_and_is_built_only_when_asked_for():
    env = gymnasium.make("RandomWalk5-v0").unwrapped
    env.reset(), env.step(0)
    assert "P" not in vars(env)
    assert type(env.P) is dict
    assert list(env.P) == list(range(7))
    assert env.P[6] == {0: [(1, 6, 0, True)], 1: [(1, 6, 0, True)]}
    with pytest.raises(ValueError, match="transitions must be at most"):
        _ = gymnasium.make("RandomWalk1000-v0", n_states=10**6).unwrapped.P


def rewards(env_id, arm, vector, **keywords):
    if vector:
        env = gymnasium.make_vec(env_id, 200_000, **keywords)
        env.reset(seed=1)
        return env.step(np.full(env.num_envs, arm))[1]
    env = gymnasium.make(env_id, max_episode_steps=-1, **keywords)
    env.reset(seed=1)
    return np.array([env.step(arm)[1] for _ in range(5000)])


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize("trials", [1, 10, 60, 5000])
@pytest.mark.parametrize("p", [0, 0.03, 0.5, 0.8, 1])
def test_binomial_rewards(vector, trials, p):
    paid = np.sort(rewards("MultiArmedBandit-v0", 1, vector, probs=[0.4, p], trials=trials))
    points = np.arange(trials + 1)
    gap = np.searchsorted(paid, points, "right") / len(paid) - stats.binom.cdf(points, trials, p)
    assert np.abs(gap).max() < 2.3 / np.sqrt(len(paid))  # Kolmogorov's bound at p = 1e-4
    assert set(paid) <= set(points)


@pytest.mark.parametrize("vector", [False, True])
def test_gaussian_rewards(vector):
    z = (rewards("GaussianBandit-v0", 1, vector, means=[0, 3], noise=2) - 3) / 2
    assert stats.kstest(z, "norm").pvalue > 1e-4
    assert_near(np.mean(z**4), 3, np.sqrt(96 / len(z)))
    assert_near(np.mean(z[1:] * z[:-1]), 0, np.sqrt(1 / len(z)))
    assert_near(np.corrcoef(z[1:] ** 2, z[:-1] ** 2)[0, 1], 0, np.sqrt(1 / len(z)))


def test_regret_is_for_the_context_that_was_shown():
    means = np.array([[1.0, 4.0], [3.0, 0.0], [2.0, 2.0]])
    env = gymnasium.make("GaussianBandit-v0", means=means, noise=0, max_episode_steps=3000)
    contexts = [env.reset(seed=0)[0]]
    for _ in range(3000):
        row = means[contexts[-1]]
        context, reward, _, _, info = env.step(0)
        assert (reward, info) == (
            row[0],
            {"regret": row.max() - row[0], "optimal": row[0] == row.max()},
        )
        contexts.append(context)
    assert_near(np.bincount(contexts) / 3001, 1 / 3, np.sqrt(2 / 9 / 3001))


def means_after_reset(env_id, seed, **keywords):
    env = gymnasium.make(env_id, **keywords)
    env.reset(seed=seed)
    return env.unwrapped.means


def test_the_constructor_fixes_the_arms_unless_they_are_resampled():
    fixed, testbed = "GaussianBandit-v0", "TenArmedTestbed-v0"
    assert (means_after_reset(fixed, 1) == means_after_reset(fixed, 2)).all()
    assert (means_after_reset(fixed, 1) != means_after_reset(fixed, 1, arms_seed=1)).all()
    assert (means_after_reset(testbed, 1) == means_after_reset(testbed, 1)).all()
    assert (means_after_reset(testbed, 1) != means_after_reset(testbed, 2)).all()
    assert (means_after_reset(testbed, 0) != means_after_reset(fixed, 0)).all()


def test_given_arms_set_the_sizes_and_cannot_be_changed():
    probs = np.full((3, 4), 0.5)
    env = gymnasium.make("ContextBandit-v0", probs=probs)
    probs[:] = 0
    assert (env.observation_space.n, env.action_space.n) == (3, 4)
    assert (env.unwrapped.means == 5).all()
    assert not env.unwrapped.means.flags.writeable
    assert gymnasium.make("ContextBandit-v0").unwrapped.means.shape == (10, 10)


@pytest.mark.parametrize("lanes", [None, 3])
def test_means_drift_until_a_reset(lanes):
    keywords = {"n_arms": 2000}
    env = gymnasium.make("DriftingBandit-v0", **keywords)
    env = gymnasium.make_vec("DriftingBandit-v0", lanes, **keywords) if lanes else env
    env.reset(seed=0)
    first = env.unwrapped.means
    for _ in range(100):
        before = env.unwrapped.means
        info = env.step([0] * lanes if lanes else 0)[4]
    assert (info["regret"] == (before.max(axis=-1) - before[..., 0])[..., 0]).all()
    assert not first.any()
    assert_near(env.unwrapped.means.std(), 0.1, 0.1 / np.sqrt(2 * first.size))
    env.reset()
    assert not env.unwrapped.means.any()


@pytest.mark.parametrize(
    ("name", "pulls"),
    [
        ("MultiArmedBandit", 500),
        ("BernoulliBandit", 500),
        ("ContextBandit", 10_000),
        ("GaussianBandit", 1000),
        ("TenArmedTestbed", 1000),
        ("DriftingBandit", 10_000),
    ],
)
def test_a_bandit_ends_by_truncation(name, pulls):
    env = gymnasium.make(f"{name}-v0")
    env.reset(seed=0)
    flags = [env.step(0)[2:4] for _ in range(pulls)]
    assert flags == [(False, False)] * (pulls - 1) + [(False, True)]


def test_terminate_makes_a_one_step_problem():
    env = gymnasium.make("GaussianBandit-v0", means=[2.0], noise=0, terminate=True)
    env.reset()
    assert env.step(0)[1:4] == (2, True, False)
    assert env.unwrapped.P == {0: {0: [(1, 0, 2, True)]}}


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize(("arm", "noise"), [(0, 0.5), (1, 3)])
def test_each_arm_has_its_own_noise(vector, arm, noise):
    z = (rewards("GaussianBandit-v0", arm, vector, means=[1, 1], noise=[0.5, 3]) - 1) / noise
    assert stats.kstest(z, "norm").pvalue > 1e-4


@pytest.mark.parametrize("lanes", [None, 3])
def test_noise_may_differ_by_context(lanes):
    keywords = {"means": np.zeros((2, 2)), "noise": [[0, 1], [1, 0]]}
    make = partial(gymnasium.make_vec, num_envs=lanes) if lanes else gymnasium.make
    env = make("GaussianBandit-v0", **keywords)
    context = env.reset(seed=0)[0]
    for _ in range(50):
        after, reward, *_ = env.step([0] * lanes if lanes else 0)
        assert np.all((reward == 0) == (context == 0))
        context = after
    assert gymnasium.make("GaussianBandit-v0", noise=[1, 2, 3]).action_space.n == 3


@pytest.mark.parametrize("env_id", ["BernoulliBandit-v0", "GaussianBandit-v0"])
@pytest.mark.parametrize("lanes", [None, 3])
def test_arms_switch_at_once_until_a_reset(env_id, lanes):
    make = partial(gymnasium.make_vec, num_envs=lanes) if lanes else gymnasium.make
    env = make(env_id, change_every=4)
    for _ in range(2):
        env.reset(seed=0)
        assert (env.unwrapped.means == means_after_reset(env_id, 0)).all()
        for pull in range(1, 15):
            before = env.unwrapped.means
            info = env.step([0] * lanes if lanes else 0)[4]
            assert (info["regret"] == (before.max(axis=-1) - before[..., 0])[..., 0]).all()
            assert ((env.unwrapped.means != before) == (pull % 4 == 0)).all()
    assert not hasattr(env.unwrapped, "P")


def test_each_lane_counts_its_own_pulls_to_a_switch():
    env = gymnasium.make_vec("BernoulliBandit-v0", 2, change_every=2)
    env.reset(seed=0)
    first = env.unwrapped.means
    env.step([0, 0])
    env.reset(options={"reset_mask": np.array([True, False])})
    env.step([0, 0])
    assert (env.unwrapped.means != first).any(axis=(1, 2)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"change_every": 0}, "change_every must be a whole number"),
        ({"change_every": 2.5}, "change_every must be a whole number"),
        ({"change_every": 5, "terminate": True}, "terminate must be False"),
        ({"noise": [1, -1]}, "noise must be at least 0"),
        ({"noise": [1, 2], "n_arms": 3}, r"noise must be one number, or have shape \(3,\)"),
    ],
)
def test_bad_switches_and_noises_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make("GaussianBandit-v0", **keywords)


@pytest.mark.parametrize(
    ("name", "keyword"),
    [("RandomWalk-v0", "right_reward"), ("GaussianBandit-v0", "drift"), ("TextGrid-v0", "starts")],
)
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_problem_cannot_be_changed_behind_its_model(make, name, keyword):
    problem = make(name).unwrapped.problem
    with pytest.raises(AttributeError, match=f"{keyword} is fixed: make another environment"):
        setattr(problem, keyword, 2 * getattr(problem, keyword))
