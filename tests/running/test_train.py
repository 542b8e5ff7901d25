import json
from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from gymnasium.vector import SyncVectorEnv
from helpers import (
    CLIFF,
    MODES,
    ON_LINE,
    PREDICTION,
    TABULAR,
    WIN,
    PlainTD,
    feed,
    play,
    walk5,
)
from numpy.testing import assert_allclose, assert_array_equal

import agents

RIGHT = [1] * 7


def test_train_is_the_plain_loop():
    env = walk5(step_reward=0.5)
    ours, theirs = (agents.NStepTD(env, n=2, seed=0) for _ in range(2))
    history = agents.train(ours, env, episodes=5, seed=0, record=True)
    seen, _ = play(theirs, env, int(history.length.sum()), env.reset(seed=0)[0])
    assert_array_equal(ours.values, theirs.values)
    assert_array_equal(history.estimate[-1], ours.values)
    assert history.reward.sum() == sum(step[2] for step in seen)
    assert history.episode.values.tolist() == [1, 2, 3, 4, 5]
    errors = (history.estimate.values - agents.state_values(env))[:, 1:-1]
    assert_allclose(history.rms_error, np.sqrt((errors**2).mean(axis=1)))
    assert json.loads(history.attrs["settings"])["agent_kwargs"]["n"] == 2


def test_the_error_leaves_out_states_that_are_never_stood_in():
    env = walk5()
    still = agents.NStepTD(env, alpha=0, initial=0.5)
    assert agents.train(still, env, episodes=1).rms_error == pytest.approx(0.2357, abs=5e-5)
    only_a = agents.train(still, env, episodes=1, error_weights=3 * np.eye(7)[1])
    assert only_a.rms_error == pytest.approx(1 / 3)
    cliff = gymnasium.make(CLIFF, max_episode_steps=2)
    error = agents.train(agents.NStepTD(cliff, alpha=0, gamma=0.5), cliff, episodes=1).rms_error
    assert error == pytest.approx(np.sqrt(np.mean(agents.state_values(cliff, gamma=0.5)[:37] ** 2)))


def test_the_error_is_left_out_where_the_truth_is_unknown():
    env = gymnasium.wrappers.TransformReward(walk5(), lambda r: 2 * r)
    assert "rms_error" not in agents.train(agents.NStepTD(env), env, episodes=1)
    with pytest.raises(ValueError, match="wrapper"):
        agents.train(agents.NStepTD(env), env, episodes=1, error_weights=np.ones(7))
    endless = gymnasium.make("MultiArmedBandit-v0")
    with pytest.warns(UserWarning, match="rms_error is left out"):
        agents.train(agents.NStepTD(endless), endless, episodes=1)


@pytest.mark.parametrize("cls", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_each_lane_is_scored_against_its_own_problem(cls):
    make = partial(gymnasium.make, "gym_randomwalk:RandomWalk5-v0")
    env = cls([partial(make, right_reward=1), partial(make, right_reward=3)])
    agent = agents.NStepTD(env, alpha=0, policy=RIGHT, gamma=[1, 0])
    assert_allclose(agents.train(agent, env, episodes=1).rms_error[:, 0], [1, 3 / np.sqrt(5)])
    env.close()


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("budget", [{"episodes": 4}, {"steps": 11}])
def test_each_lane_gets_exactly_its_budget(native, mode, budget):
    starts = [3, 3, 3] if native else [1, 3, 5]
    singles = [walk5(start=start, step_reward=0.5) for start in starts]
    env = SyncVectorEnv([lambda e=e: e for e in singles], autoreset_mode=mode, copy=False)
    if native:
        env = gymnasium.make_vec("RandomWalk5-v0", 3, autoreset_mode=mode, step_reward=0.5)
    agent = agents.NStepTD(env, n=3, policy=RIGHT)
    history = agents.train(agent, env, seed=0, record=True, **budget)
    for lane, single in enumerate(singles):
        alone = agents.NStepTD(single, n=3, policy=RIGHT)
        wanted = agents.train(alone, single, record=True, **budget)
        xarray.testing.assert_allclose(history.isel(run=lane, drop=True), wanted)
        assert_allclose(agent.values[lane], alone.values)


@pytest.mark.parametrize("lanes", [0, 3])
@pytest.mark.parametrize(
    ("cls", "settings"),
    [(cls, {}) for cls in TABULAR]
    + [(cls, {"features": np.tri(7, 3, -2), "alpha": 0.1}) for cls in ON_LINE],
)
def test_a_record_ends_at_the_table_that_the_agent_shows(cls, settings, lanes):
    make = partial(gymnasium.make_vec, num_envs=lanes) if lanes else gymnasium.make
    env = make("RandomWalk5-v0", step_reward=0.5)
    agent = cls(env, seed=0, **settings)
    found = agents.train(agent, env, episodes=8, seed=0, record=True).estimate
    assert_allclose(found.isel(episode=-1), agent.values if cls in PREDICTION else agent.q)
    assert found.any()


@pytest.mark.parametrize("how", ["single", "sync", "native"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ends", [{"max_episode_steps": 7}, {"terminate": True}])
def test_step_measures_across_episode_ends(how, mode, ends):
    keywords = {"means": [0.0, 2.0], "noise": 0, **ends}
    env = {
        "single": lambda: gymnasium.make("GaussianBandit-v0", **keywords),
        "native": lambda: gymnasium.make_vec(
            "GaussianBandit-v0", 3, autoreset_mode=mode, **keywords
        ),
        "sync": lambda: gymnasium.make_vec(
            "GaussianBandit-v0", 3, "sync", {"autoreset_mode": mode}, **keywords
        ),
    }[how]()
    agent = agents.EpsilonGreedy(env, epsilon=1, seed=0)
    history = agents.train(agent, env, steps=40, seed=0)
    assert_array_equal(history.regret, 2 - history.reward)
    assert_array_equal(history.optimal, history.reward / 2)
    assert_array_equal(history.total_regret, history.regret.cumsum("step"))
    assert (agent.counts.sum(axis=-1) == 40).all()
    assert_array_equal(agent.counts[..., 0, 1], history.optimal.sum("step"))


def test_no_return_crosses_the_reset_between_calls():
    env = walk5()
    agent = agents.MonteCarlo(env, policy=RIGHT, alpha=0.5)
    feed(agent, [(1, 1, 0.0, 2, False, False)])  # An episode that the user's own loop left open.
    agents.train(agent, env, steps=2)
    agents.train(agent, env, steps=3)
    assert_array_equal(agent.values, feed(agents.MonteCarlo(env, alpha=0.5), WIN).values)


def test_a_users_class_is_told_that_its_episode_was_cut():
    agent = PlainTD(walk5(), seed=0)
    agents.train(agent, walk5(), steps=2)
    assert agent.flags == [(False, False), (False, True)]


@pytest.mark.parametrize(
    ("env_id", "keywords", "budget", "cause"),
    [
        ("TenArmedTestbed-v0", {}, {"episodes": 100}, "draws new arms"),
        ("TenArmedTestbed-v0", {}, {"steps": 1001}, "draws new arms"),
        ("TenArmedTestbed-v0", {"terminate": True}, {"steps": 2}, "draws new arms"),
        ("DriftingBandit-v0", {"max_episode_steps": 5}, {"steps": 6}, "undoes the drift"),
    ],
)
@pytest.mark.parametrize("vector", [None, "sync", "vector_entry_point"])
def test_a_run_is_spent_on_one_problem(env_id, keywords, budget, cause, vector):
    env = (
        gymnasium.make_vec(env_id, 2, vector, **keywords)
        if vector
        else gymnasium.make(env_id, **keywords)
    )
    agent = agents.EpsilonGreedy(env)
    with pytest.raises(ValueError, match=f"{cause}.*max_episode_steps"):
        agents.train(agent, env, **budget)
    assert not agent.counts.any()


def test_a_crossing_that_could_not_be_foreseen_is_refused_too():
    env = gymnasium.wrappers.TimeLimit(gymnasium.make("TenArmedTestbed-v0").unwrapped, 5)
    env.unwrapped.spec = None
    for each in env, SyncVectorEnv([lambda: env]):
        with pytest.raises(ValueError, match="would cross a reset"):
            agents.train(agents.EpsilonGreedy(each), each, steps=9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of episodes and steps"),
        ({"episodes": 1, "steps": 1}, "one of episodes and steps"),
        ({"episodes": 0}, "episodes must"),
        ({"steps": 10**13}, "GB"),
        ({"episodes": 1, "seed": -1}, "seed"),
        ({"episodes": 1, "error_weights": [1, 2]}, "error_weights"),
        ({"episodes": 1, "env": walk5(n_states=3)}, "other spaces"),
        ({"episodes": 1, "env": "RandomWalk5-v0"}, "gymnasium.make"),
        ({"episodes": 1, "agent": agents.NStepTD}, "an instance"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        agents.train(**{"agent": agents.NStepTD(walk5()), "env": walk5()} | arguments)


def test_a_plain_classs_own_end_episode_is_left_to_it():
    class Halving(PlainTD):
        epsilon = 1.0

        def end_episode(self):
            self.epsilon /= 2

    agents.train(agent := Halving(walk5()), walk5(), episodes=1)
    assert agent.epsilon == 1


class CountsExits:
    """Counts the episodes that end at each exit, and goes on in a lane that is done."""

    vectorized, gamma, policy = True, 1.0, RIGHT

    def __init__(self, env):
        self.values, self.lanes = np.zeros((env.num_envs, 7)), np.arange(env.num_envs)

    def act(self, obs):
        return np.ones_like(obs)

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.values[self.lanes, next_obs] += terminated


def test_a_lanes_kept_values_are_those_at_the_end_of_its_own_run():
    work = {"runs": 20, "episodes": 3, "seed": 0, "env_kwargs": {"slip": 0.5}}
    found = agents.sweep(CountsExits, "RandomWalk5-v0", keep_values=True, **work)
    assert found.estimate.sum() == pytest.approx(3)


def test_one_table_for_all_lanes_is_neither_scored_nor_recorded():
    agent = CountsExits(env := gymnasium.make_vec("RandomWalk5-v0", 2))
    agent.values, agent.update = np.zeros(7), lambda *step: None
    with pytest.warns(UserWarning, match="a table for each of 2 lanes"):
        assert "rms_error" not in agents.train(agent, env, episodes=1)
    with pytest.raises(ValueError, match="a table for each of 2 lanes"):
        agents.train(agent, env, episodes=1, true_values=[0] * 7)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_legal_actions_are_read_from_gymnasiums_lanes(mode):
    env = gymnasium.make_vec("MaximizationBias-v0", 2, vectorization_mode=mode)
    wanted = agents.QLearning(gymnasium.make("MaximizationBias-v0")).legal
    assert (agents.QLearning(env).legal == wanted).all()
    assert not wanted.all()
    env.close()


def test_every_lane_counts_and_not_just_the_first():
    def lanes(env_id, name, *values):
        return SyncVectorEnv([partial(gymnasium.make, env_id, **{name: x}) for x in values])

    stay, end = [(1.0, 0, 0.0, False)], [(1.0, 1, 1.0, True)]
    models = {0: {0: stay, 1: end}, 1: {}}, {0: {1: end}, 1: {}}
    with pytest.raises(ValueError, match="same legal actions, and differ at 0"):
        agents.QLearning(lanes("Tabular-v0", "P", *models))
    env = lanes("GaussianBandit-v0", "drift", 0, 0.1)
    with pytest.raises(ValueError, match="would cross a reset"):
        agents.train(agents.UCB(env), env, steps=10**5)
