"""What every registered id promises."""

import copy
import os
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import python

from gym_randomwalk import ENV_IDS

every_id = pytest.mark.parametrize("env_id", ENV_IDS)


def rollout(env, steps=100):
    seen = []
    for t in range(steps):
        seen.append(env.step(t // 3 % 2))
        if seen[-1][2] or seen[-1][3]:
            seen.append(env.reset())
    return seen


def started(env_id, seed=0, **keywords):
    env = gymnasium.make(env_id, **keywords)
    env.reset(seed=seed)
    return env


@every_id
def test_gymnasium_checker_passes(env_id):
    check_env(gymnasium.make(env_id).unwrapped)


@every_id
def test_steps_have_plain_types_and_share_nothing(env_id):
    env = started(env_id)
    first, second = env.step(0), env.step(1)
    assert first[0] in env.observation_space
    assert [type(x) for x in first[1:]] == [float, bool, bool, dict]
    assert first[4] is not second[4]


@every_id
def test_spec_survives_json(env_id):
    env = started(env_id)
    rebuilt = started(EnvSpec.from_json(env.spec.to_json()))
    assert data_equivalence(rollout(env), rollout(rebuilt))


@every_id
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_episode_goes_on_alike(env_id, clone):
    env = started(env_id)
    assert not any(env.step(0)[2:4])
    twin = clone(env)
    assert data_equivalence(rollout(env), rollout(twin))


@every_id
def test_every_kind_of_integer_is_the_same_action(env_id):
    steps = [started(env_id).step(action) for action in (1, np.int64(1), np.array(1), np.uint8(1))]
    assert all(data_equivalence(step, steps[0]) for step in steps)


@every_id
def test_a_bad_action_changes_nothing(env_id):
    env = started(env_id)
    for action in -1, env.action_space.n, 1.5, np.nan, "1", None, np.array([0, 1]), 2**70:
        with pytest.raises(ValueError, match="action must be a whole number from 0 to"):
            env.step(action)
    assert data_equivalence(rollout(env), rollout(started(env_id)))


@every_id
def test_step_needs_a_reset(env_id):
    with pytest.raises(ResetNeeded):
        gymnasium.make(env_id).step(0)


@every_id
def test_frames_and_text_follow_the_episode(env_id):
    for mode in "ansi", "rgb_array":
        env = started(env_id, render_mode=mode)
        before = env.render()
        env.step(1)
        assert not np.array_equal(before, env.render())
        assert before.isascii() if mode == "ansi" else before.shape == (288, 800, 3)


@pytest.mark.parametrize("name", ["RandomWalk", "MultiArmedBandit", "ContextBandit"])
def test_one_hot_ids_are_the_same_problems(name):
    plain, encoded = rollout(started(f"{name}-v0")), rollout(started(f"{name}OneHot-v0"))
    assert all(step[0].sum() == 1 for step in encoded)
    assert [(step[0].argmax(), *step[1:]) for step in encoded] == plain


def test_human_mode_prints_where_no_window_can_open(capsys):
    started("RandomWalk5-v0", render_mode="human").step(1)
    assert "[C]" in (out := capsys.readouterr().out)
    assert " |0|  A  B  C [D] E  |+1|" in out


def test_text_names_the_last_pull():
    env = started("GaussianBandit-v0", means=[1, 2.5], noise=0, render_mode="ansi")
    env.step(1)
    assert " ".join(env.render().split()) == "arm 0 [1] mean 1.00 2.50 arm 1 paid 2.5"


def test_a_fresh_interpreter_needs_no_import_and_loads_nothing_heavy():
    code = """
        import sys, gymnasium
        for name in "RandomWalk", "ContextBandit", "Tabular", "WindyGrid":
            env = gymnasium.make(f"gym_randomwalk:{name}-v0", render_mode="rgb_array")
            env.reset(), env.step(0)
        print({"numba", "scipy", "PIL", "matplotlib", "agents", "xarray"} & set(sys.modules))
    """
    assert python(code, env=os.environ) == "set()"


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        ("RandomWalk-v0", {"start": 10}, "start must be a whole number from 1 to 9, got 10"),
        ("RandomWalk-v0", {"start": 0}, "start"),
        ("RandomWalk-v0", {"n_states": 0}, "n_states"),
        ("RandomWalk-v0", {"n_states": 2.5}, "n_states"),
        ("RandomWalk-v0", {"n_states": 10**12}, "n_states .* 1,000,000"),
        ("RandomWalk-v0", {"slip": 1.5}, "slip must be between 0 and 1, got 1.5"),
        ("RandomWalk-v0", {"max_jump": 0}, "max_jump"),
        ("RandomWalk-v0", {"max_steps": 0}, "max_steps"),
        ("RandomWalk-v0", {"left_reward": np.nan}, "left_reward"),
        ("RandomWalk-v0", {"render_mode": "3d"}, "render_mode"),
        ("MultiArmedBandit-v0", {"n_arms": 0}, "n_arms"),
        ("MultiArmedBandit-v0", {"n_arms": 10**6, "n_contexts": 10**6}, "at most"),
        ("MultiArmedBandit-v0", {"probs": []}, "probs .* at least one arm"),
        ("MultiArmedBandit-v0", {"probs": [0.5, 1.1]}, "probs must be between 0 and 1, got 1.1"),
        ("MultiArmedBandit-v0", {"probs": [0.5, np.nan]}, "probs"),
        ("MultiArmedBandit-v0", {"probs": [[0.5], [0.1, 0.2]]}, "probs"),
        ("MultiArmedBandit-v0", {"probs": [0.5, 0.1], "n_arms": 3}, "n_arms=3 disagrees"),
        ("MultiArmedBandit-v0", {"probs": [0.5, 0.1], "n_contexts": 2}, "n_contexts=2 disagrees"),
        ("MultiArmedBandit-v0", {"probs": [0.5], "resample": True}, "resample"),
        ("MultiArmedBandit-v0", {"trials": 0}, "trials"),
        ("MultiArmedBandit-v0", {"arms_seed": -1}, "arms_seed"),
        ("GaussianBandit-v0", {"noise": -1}, "noise must be at least 0, got -1"),
        ("GaussianBandit-v0", {"drift": -1}, "drift"),
        ("GaussianBandit-v0", {"means": [np.inf]}, "means"),
        ("GaussianBandit-v0", {"terminate": "no"}, "terminate"),
    ],
)
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_bad_keywords_are_refused(make, env_id, keywords, message):
    with pytest.raises(ValueError, match=message):
        make(env_id, **keywords)
