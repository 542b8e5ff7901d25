"""The native vector forms, against Gymnasium's own class around the single forms."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import MODES

from gym_randomwalk import ENV_IDS

NATIVE = [env_id for env_id in ENV_IDS if "OneHot" not in env_id]


def assert_same_info(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in ours if not key.startswith("_")):
        mask = theirs[f"_{key}"]
        assert ours[f"_{key}"].tolist() == mask.tolist()
        if key == "final_info":
            assert_same_info(ours[key], theirs[key])
        else:
            assert ours[key][mask].tolist() == theirs[key][mask].tolist()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("RandomWalk5-v0", {"step_reward": -0.5}),
        ("RandomWalk5-v0", {"max_episode_steps": 5}),
        ("RandomWalk5-v0", {"max_steps": 5, "slip": 1.0}),
        ("GaussianBandit-v0", {"noise": 0, "max_episode_steps": 7}),
        ("GaussianBandit-v0", {"noise": 0, "terminate": True}),
        ("MultiArmedBandit-v0", {"probs": [0, 1], "max_episode_steps": 1}),
        ("MaximizationBias-v0", {"noise": 0}),
        ("Gambler-v0", {"goal": 7, "heads": 1, "start": 2}),
        ("TextGrid-v0", {"layout": ["..G", "S.."], "max_episode_steps": 4}),
    ],
)
def test_step_for_step_like_the_single_form(env_id, keywords, mode):
    ours = gymnasium.make_vec(env_id, 6, autoreset_mode=mode, **keywords)
    theirs = SyncVectorEnv([lambda: gymnasium.make(env_id, **keywords)] * 6, autoreset_mode=mode)
    assert ours.action_space == theirs.action_space
    assert ours.observation_space == theirs.observation_space
    assert ours.autoreset_mode is ours.metadata["autoreset_mode"] is mode
    assert data_equivalence(ours.reset(seed=0), theirs.reset(seed=0))
    rng = np.random.default_rng(0)
    for t in range(120):
        actions = rng.integers(2, size=6)
        got, wanted = ours.step(actions), theirs.step(actions)
        assert data_equivalence(got[:4], wanted[:4], exact=True)
        assert_same_info(got[4], wanted[4])
        mask = (got[2] | got[3]) & (mode is AutoresetMode.DISABLED) | (np.arange(6) == t - 10)
        if mask.any():
            resets = [env.reset(options={"reset_mask": mask.copy()}) for env in (ours, theirs)]
            assert data_equivalence(*resets)


def test_one_lane_draws_the_binomial_rewards_of_the_single_form():
    env, lane = gymnasium.make("MultiArmedBandit-v0"), gymnasium.make_vec("MultiArmedBandit-v0")
    env.reset(seed=3), lane.reset(seed=3)
    arms = np.arange(400) % 10
    assert [env.step(arm)[1] for arm in arms] == [lane.step([arm])[1][0] for arm in arms]


def steps(env, count=30):
    return [env.step(np.arange(env.num_envs) % 2) for _ in range(count)]


@pytest.mark.parametrize("env_id", NATIVE)
def test_seeds_and_copies_repeat_a_run(env_id):
    env = gymnasium.make_vec(env_id, 4)
    assert not isinstance(env, SyncVectorEnv)
    for seed in 5, [1, 2, 3, 4]:
        first = env.reset(seed=seed), steps(env)
        assert data_equivalence(first, (env.reset(seed=seed), steps(env)), exact=True)
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence(steps(env, 100), steps(twin, 100), exact=True)


def test_every_seed_in_a_list_counts():
    env = gymnasium.make_vec("TenArmedTestbed-v0", 2)
    arms = [(env.reset(seed=seed), env.means)[1] for seed in ([1, 2], [1, 3])]
    assert (arms[0] != arms[1]).all()
    with pytest.raises(ValueError, match="must list 2 seeds"):
        env.reset(seed=[1])


def test_each_lane_has_its_own_problem_and_a_mask_redraws_only_some():
    env = gymnasium.make_vec("TenArmedTestbed-v0", 2000)
    env.reset(seed=0)
    before, mask = env.means, np.arange(2000) < 3
    assert len(np.unique(before[:, 0, 0])) == 2000
    env.reset(options={"reset_mask": mask})
    assert (env.means != before).any(axis=(1, 2)).tolist() == mask.tolist()
    info = env.step(np.zeros(2000, int))[4]
    assert (info["regret"] == env.means.max(axis=(1, 2)) - env.means[:, 0, 0]).all()


def test_contexts_pick_the_row_of_means():
    means = np.arange(6.0).reshape(3, 2)
    env = gymnasium.make_vec("GaussianBandit-v0", 300, means=means, noise=0)
    contexts = env.reset(seed=0)[0]
    after, rewards, *_ = env.step(np.ones(300, int))
    assert (rewards == means[contexts, 1]).all()
    assert len(set(zip(contexts, after, strict=True))) == 9


def test_minus_one_lifts_the_time_limit():
    for limit, cuts in (500, 1), (-1, 0):
        env = gymnasium.make_vec("MultiArmedBandit-v0", 1, max_episode_steps=limit)
        env.reset(seed=0)
        assert sum(step[3][0] for step in steps(env, 600)) == cuts


@pytest.mark.parametrize("env_id", NATIVE)
def test_bad_input_changes_nothing(env_id):
    env, twin = gymnasium.make_vec(env_id, 2), gymnasium.make_vec(env_id, 2)
    with pytest.raises(ResetNeeded):
        env.step([0, 0])
    env.reset(seed=0), twin.reset(seed=0)
    for actions in [0, -1], [0, env.single_action_space.n], [0, 1.5], [0, np.nan], [0], 0:
        with pytest.raises(ValueError, match="action"):
            env.step(actions)
    with pytest.raises(ValueError, match="reset_mask"):
        env.reset(seed=9, options={"reset_mask": np.array([0, 1])})
    assert data_equivalence(steps(env), steps(twin), exact=True)


def test_with_autoreset_off_an_ended_lane_must_be_reset():
    env = gymnasium.make_vec("RandomWalk-v0", 2, start=1, autoreset_mode="Disabled")
    env.reset()
    env.step([1, 0])
    with pytest.raises(ResetNeeded, match="lane 1"):
        env.step([1, 1])


def test_lanes_render_like_the_single_form():
    keywords = {"render_mode": "ansi", "noise": 0}
    env = gymnasium.make("GaussianBandit-v0", **keywords)
    lanes = gymnasium.make_vec("GaussianBandit-v0", 2, **keywords)
    env.reset(), lanes.reset(), env.step(4), lanes.step([0, 4])
    assert lanes.render()[1] == env.render() != lanes.render()[0]


def test_too_many_means_are_refused():
    with pytest.raises(ValueError, match="at most"):
        gymnasium.make_vec("TenArmedTestbed-v0", 10**6, n_arms=10**5)


@pytest.mark.parametrize("env_id", ["MultiArmedBandit-v0", "MultiArmedBanditOneHot-v0"])
def test_none_is_the_registered_limit(env_id):
    env = gymnasium.make_vec(env_id, 1, max_episode_steps=None)
    env.reset(seed=0)
    assert [t for t, step in enumerate(steps(env, 600), 1) if step[3][0]] == [500]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["RandomWalk", "ContextBandit"])
def test_one_hot_lanes_are_the_same_problems(name, mode):
    keywords = {"autoreset_mode": mode, "max_episode_steps": 2}
    encoded, plain = (gymnasium.make_vec(f"{name}{s}-v0", 3, **keywords) for s in ("OneHot", ""))
    encoded.reset(seed=0), plain.reset(seed=0)
    for ours, theirs in zip(steps(encoded, 2), steps(plain, 2), strict=True):
        assert ours[0] in encoded.observation_space
        assert ours[0].argmax(axis=1).tolist() == theirs[0].tolist()
    if mode is AutoresetMode.SAME_STEP:
        assert ours[4]["final_obs"].argmax(axis=1).tolist() == theirs[4]["final_obs"].tolist()
