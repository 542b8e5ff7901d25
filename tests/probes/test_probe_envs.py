"""What every probe's id promises."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from helpers import python
from pages import ROOT

from gym_randomwalk import probes

every_id = pytest.mark.parametrize("env_id", probes.ENV_IDS)


@every_id
def test_gymnasium_checker_passes(env_id):
    check_env(gymnasium.make(env_id))


@every_id
def test_the_environment_follows_its_table(env_id):
    env, table = pickle.loads(pickle.dumps(gymnasium.make(env_id))), probes.table(env_id)
    obs, seen, starts = env.reset(seed=0)[0], set(), set()
    # The same seed as the environment's, as learners often use.
    for action in np.random.default_rng(0).integers(2, size=300):
        at = obs.argmax(), action
        obs[:] = 9  # The caller owns it.
        given = np.array([2.0 * action - 1]) if "Continuous" in env_id else action
        obs, *outcome, info = env.step(given)
        assert obs.tolist() == np.eye(len(obs))[table.next_state[at]].tolist()
        assert outcome == [table.reward[at], table.terminated[at], table.truncated[at]]
        assert [type(x) for x in (*outcome, info)] == [float, bool, bool, dict]
        seen.add(at)
        if any(outcome[1:]):
            with pytest.raises(ResetNeeded):
                env.step(given)
            obs = env.reset()[0]
            starts.add(obs.argmax())
    assert len(seen) == table.reward.size
    assert starts == set(table.starts)


@pytest.mark.parametrize(("action", "mean"), [(-7, -1), (-0.5, -0.5), (0, 0), (np.inf, 1)])
def test_a_box_action_is_a_chance(action, mean):
    env, count = gymnasium.make("ProbeAction1Continuous-v0"), 2000
    env.reset(seed=0)
    rewards = [(env.step(np.array([action]))[1], env.reset())[0] for _ in range(count)]
    assert abs(np.mean(rewards) - mean) <= 4 * np.sqrt((1 - mean**2) / count)


@pytest.mark.parametrize(
    ("env_id", "actions"),
    [
        ("ProbeCritic-v0", [-1, 2, 0.5, None, "1", np.array([0, 1])]),
        ("ProbeCriticContinuous-v0", [np.array([np.nan]), None, "1", np.zeros(2)]),
    ],
)
def test_bad_actions_are_refused(env_id, actions):
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    for action in actions:
        with pytest.raises(ValueError, match="action must be"):
            env.step(action)


def test_a_frame_lights_the_state():
    env = gymnasium.make("ProbeCritic-v0", render_mode="rgb_array")
    obs, _ = env.reset(seed=0)
    assert np.array_equal(env.render()[0, ::32, 0], 255 * obs)


def test_a_table_is_a_copy_and_needs_a_probe_id():
    probes.table("ProbeCritic-v0").reward[:] = 0
    assert probes.table("gym_randomwalk:ProbeCritic-v0").reward.any()
    with pytest.raises(ValueError, match=r"env_id must be one of ProbeCritic-v0, .* 'CartPole-v1'"):
        probes.table("CartPole-v1")


def test_the_id_that_train_gets_works_in_a_spawned_worker():
    ids = []
    probes.check_critic(lambda env_id, *_: ids.append(env_id))
    # The worker gets only the id, as a script would.
    envs = gymnasium.vector.AsyncVectorEnv([lambda: gymnasium.make(ids[0])], context="spawn")
    assert envs.reset(seed=0)[0].shape == (1, 8)
    envs.close()


def test_the_checks_load_nothing_else_and_ignore_a_folder_named_agents(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/__init__.py").write_text("raise SystemExit('the wrong agents')")
    code = """
        import sys, gymnasium, numpy.random
        before = set(sys.modules)
        from gym_randomwalk import probes

        def train(env_id, *_):
            gymnasium.make(env_id).reset()
            return lambda obs: obs[:, 0]

        for check in probes.check_critic, probes.check_actor:
            assert check(train).verdict == "failed"
        for check in probes.check_gae, probes.check_n_step:
            assert check(lambda rewards, *_: rewards).verdict == "failed"
        loaded = {name.split(".")[0] for name in set(sys.modules) - before}
        print(loaded - sys.stdlib_module_names - {"gymnasium", "numpy"})
    """
    assert python(code, cwd=tmp_path) == "{'gym_randomwalk'}"


def test_the_manual_lists_every_id_and_name():
    manual = (ROOT / "docs/probes.md").read_text(encoding="utf-8")
    ids = [name for name in probes.ENV_IDS if "Continuous" not in name]
    assert [name for name in (*ids, *probes.__all__) if name not in manual] == []
