"""Other libraries, unpatched, against our environments."""

import gymnasium
import numpy as np
import pytest
import torch
from bettermdptools.algorithms.planner import Planner
from gymnasium import wrappers
from moviepy import VideoFileClip
from numpy.testing import assert_allclose
from pages import ROOT, check_examples
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from tianshou.algorithm.algorithm_base import RandomActionPolicy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from torchrl.envs import GymWrapper

import agents
from gym_randomwalk import ENV_IDS

# The clients' own deprecations are not ours to fix.
pytestmark = pytest.mark.filterwarnings("default")
WALK = {"id": "RandomWalk5-v0", "step_reward": -0.25, "max_episode_steps": 8}


def assert_follow_the_model(*columns):
    """Check one lane's obs, actions, rewards, next_obs, terminated and truncated."""
    model, state, length, ends = gymnasium.make(**WALK).unwrapped.P, 3, 0, set()
    for obs, action, reward, after, terminated, truncated in zip(
        *map(np.ravel, columns), strict=True
    ):
        length += 1
        assert (obs, truncated) == (state, length == 8)
        assert model[obs][action] == [(1, after, reward, terminated)]
        state, length = (3, 0) if terminated or truncated else (after, length)
        ends.add((terminated, truncated))
    assert ends >= {(True, False), (False, True)}


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.filterwarnings("error")
def test_sb3_checker(env_id):
    check_env(gymnasium.make(env_id, render_mode="rgb_array"), skip_render_check=False)


@pytest.mark.parametrize("env_id", ["RandomWalk-v0", "RandomWalkOneHot-v0"])
@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (PPO, {"n_steps": 256}),
        (DQN, {"target_update_interval": 200, "learning_rate": 1e-3, "exploration_final_eps": 0.5}),
    ],
)
def test_sb3_learns_to_walk_right(env_id, cls, settings):
    env = gymnasium.make(env_id)
    model = cls("MlpPolicy", env, gamma=0.9, seed=0, **settings).learn(4000)
    encode = getattr(env, "observation", int)
    values = agents.state_values(
        env.unwrapped, lambda s: model.predict(encode(s), deterministic=True)[0], 0.9
    )
    assert values[5] == pytest.approx(0.9**4)


@pytest.mark.parametrize("keywords", [{}, {"terminate": True}])
def test_sb3_finds_a_good_arm(keywords):
    envs = make_vec_env("MultiArmedBandit-v0", n_envs=4, seed=0, env_kwargs=keywords)
    model = PPO("MlpPolicy", envs, gamma=0, n_steps=128, seed=0).learn(4000)
    judge = make_vec_env("MultiArmedBandit-v0", seed=99, env_kwargs=keywords)
    totals, lengths = evaluate_policy(
        model, judge, 500 if keywords else 2, return_episode_rewards=True
    )
    assert sum(totals) / sum(lengths) > 0.93 * judge.get_attr("means")[0].max()


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("RandomWalk-v0", {"slip": 0.2}),
        ("RandomWalk19-v0", {"max_jump": 3}),
        ("ContextBandit-v0", {"terminate": True}),
    ],
)
def test_bettermdptools_value_iteration(env_id, keywords, gamma):
    env = gymnasium.make(env_id, **keywords)
    values = Planner(env.unwrapped.P).value_iteration(gamma, n_iters=5000, dtype=np.float64)[0]
    assert_allclose(values, agents.optimal_values(env, gamma), atol=1e-7)


@pytest.mark.parametrize("mode", [None, "SameStep", "Disabled"])
def test_torchrl(mode):
    env = (
        gymnasium.make_vec(num_envs=3, autoreset_mode=mode, **WALK)
        if mode
        else gymnasium.make(**WALK)
    )
    torch.manual_seed(0)
    data = GymWrapper(env, categorical_action_encoding=True).rollout(300, break_when_any_done=False)
    keys = [
        "observation",
        "action",
        *(("next", k) for k in ("reward", "observation", "terminated", "truncated")),
    ]
    for lane in data if mode else [data]:
        assert_follow_the_model(*(lane[key].numpy() for key in keys))


@pytest.mark.parametrize("lanes", [0, 3])
def test_tianshou(lanes):
    single = gymnasium.make(**WALK)
    env = DummyVectorEnv([lambda: gymnasium.make(**WALK)] * lanes) if lanes else single
    single.action_space.seed(0)
    buffer = VectorReplayBuffer(1000 * (lanes or 1), lanes or 1)
    collector = Collector(RandomActionPolicy(single.action_space), env, buffer)
    collector.collect(n_step=300 * (lanes or 1), random=True, reset_before_collect=True)
    for lane in buffer.buffers:
        got = lane[: len(lane)]
        assert_follow_the_model(
            got.obs, got.act, got.rew, got.obs_next, got.terminated, got.truncated
        )


def test_episode_statistics():
    env = wrappers.RecordEpisodeStatistics(gymnasium.make(**WALK))
    lanes = wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(num_envs=2, **WALK))
    for each, action in (env, 1), (lanes, np.ones(2, int)):
        each.reset()
        episode = [each.step(action) for _ in range(3)][-1][4]["episode"]
        assert np.all(episode["r"] == 0.5)
        assert np.all(episode["l"] == 3)


def test_record_video_writes_a_playable_file(tmp_path):
    env = gymnasium.make("MultiArmedBandit-v0", render_mode="rgb_array")
    with wrappers.RecordVideo(env, str(tmp_path / "videos")) as recorded:
        agents.train(agents.UCB(recorded, seed=0), recorded, steps=500, seed=0)
        last = env.render()
    with VideoFileClip(next(tmp_path.glob("videos/*.mp4"))) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) >= 500
    assert np.abs(frames[-1] - last.astype(int)).mean() < 2


def test_spawned_workers_need_no_import():
    env = gymnasium.make_vec("gym_randomwalk:RandomWalk5-v0", 2, "async", {"context": "spawn"})
    env.reset(seed=0)
    assert env.step(np.array([0, 1]))[0].tolist() == [2, 4]
    env.close()


def test_the_recipes(tmp_path):
    check_examples(ROOT / "docs/libraries.md", tmp_path)
