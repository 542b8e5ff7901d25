"""The probes against real deep RL code. count_probes.py repeats these over many seeds."""

import gymnasium
import pytest
import torch
from clients import baselines, ppo
from pages import EXAMPLE, ROOT
from probes.learners import CRITIC_BUGS, names
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.env_checker import check_env

from gym_randomwalk import probes

# The clients' own deprecations are not ours to fix.
pytestmark = pytest.mark.filterwarnings("default")


@pytest.mark.parametrize("env_id", probes.ENV_IDS)
@pytest.mark.filterwarnings("error")
def test_sb3_checker(env_id):
    check_env(gymnasium.make(env_id, render_mode="rgb_array"), skip_render_check=False)


@pytest.mark.parametrize(("cls", "lambda_"), [(PPO, 0.95), (DQN, 0), (SAC, 0)])
def test_sb3_passes(cls, lambda_):
    critic = probes.check_critic(baselines.critic(cls), lambda_, continuous=cls is SAC)
    assert critic.ok, critic
    actor = probes.check_actor(baselines.actor(cls), continuous=cls is SAC)
    assert actor.ok, actor


def test_sb3_with_time_outs_switched_off(monkeypatch):
    off = {"handle_timeout_termination": False}
    monkeypatch.setitem(baselines.SETTINGS[DQN], "replay_buffer_kwargs", off)
    report = probes.check_critic(baselines.critic(DQN))
    assert report.mistakes == names("truncation"), report


@pytest.mark.parametrize("next_step", [False, True])
def test_our_ppo_passes(next_step):
    critic = probes.check_critic(ppo.critic(next_step=next_step), ppo.LAMBDA)
    assert critic.ok, critic
    actor = probes.check_actor(ppo.actor(next_step=next_step))
    assert actor.ok, actor


@pytest.mark.parametrize(
    "bugs", [*((bug,) for bug in CRITIC_BUGS), ("truncation", "autoreset")], ids=" + ".join
)
def test_each_bug_in_our_ppo_is_named(bugs):
    report = probes.check_critic(ppo.critic(*bugs), ppo.LAMBDA)
    assert report.mistakes == names(*bugs), report


@pytest.mark.parametrize(("bug", "stage"), [("sign", 1), ("no gamma", 3)])
def test_a_bug_in_our_actor_fails_its_stage(bug, stage):
    assert str(probes.check_actor(ppo.actor(bug))).startswith(f"FAILED: stage {stage}")


def test_a_torch_function_with_gradients():
    def one_step(*arguments):
        rewards, _, next_values, terminated, _ = map(torch.as_tensor, arguments[:5])
        return list(rewards + arguments[5] * next_values.requires_grad_() * ~terminated)

    report = probes.check_n_step(one_step)
    assert str(report).startswith("FAILED: the returns are wrong in 9 of 12 cases")


def test_the_manuals_recipe_for_a_script(monkeypatch):
    examples = EXAMPLE.findall((ROOT / "docs/probes.md").read_text(encoding="utf-8"))
    (recipe,) = (code for code, _ in examples if "runpy" in code)
    monkeypatch.chdir(ROOT / "tests/clients")
    exec(recipe, namespace := {})
    report = probes.check_critic(namespace["train_script"], ppo.LAMBDA)
    assert report.ok, report
