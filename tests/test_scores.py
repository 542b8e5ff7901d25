"""Learners, policies and environments as people write them get a right score, or none."""

import enum
import itertools
import json
import math
import random
import threading
from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from helpers import MODES, PlainTD, Watching, assert_near, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import EpsilonGreedy, NStepTD, sweep, train
from gym_randomwalk import GaussianBanditEnv

WALK, LEANING = "RandomWalk5-v0", np.tile([0.1, 0.9], (7, 1))


def trained(cls, env=None, episodes=30, true_values=None, **settings):
    env = env or walk5()
    agent = cls(env, seed=0, **settings)
    return train(agent, env, episodes=episodes, seed=0, true_values=true_values)


def basis(result):
    return json.loads(result.attrs["scored_against"])


class CoinHelper(PlainTD):
    def policy(self, obs):
        return int(self.rng.random() < 0.5)

    def act(self, obs):
        return self.policy(obs)


class KeepsAnObject(PlainTD):
    policy = object()


class KeepsAName(PlainTD):
    policy = "random"


@pytest.mark.parametrize("cls", [CoinHelper, KeepsAnObject, KeepsAName])
def test_something_else_called_policy_changes_nothing(cls):
    found = trained(cls)
    xarray.testing.assert_equal(found, trained(PlainTD))
    assert basis(found) == {"gamma": 1, "policy": "uniform"}


class Leaning(PlainTD):
    def act(self, obs):
        return int(self.rng.random() < 0.9)


class LeansInOneState(PlainTD):
    def act(self, obs):
        return int(self.rng.random() < (0.8 if obs == 1 else 0.5))


class ClaimsUniform(Leaning):
    policy = np.full((7, 2), 0.5)


class AlwaysRight(NStepTD):
    def act(self, obs):
        return 1


@pytest.mark.parametrize("cls", [Leaning, LeansInOneState, ClaimsUniform, AlwaysRight])
def test_actions_that_belie_the_policy_leave_the_score_out(cls):
    with pytest.warns(UserWarning, match="policy.*true_values="):
        found = trained(cls, episodes=1)
    assert list(found) == ["reward", "length"]
    assert "left_out" in basis(found)
    with pytest.warns(UserWarning, match="policy.*true_values="):
        found = sweep({"ours": NStepTD, "mine": cls}, WALK, runs=3, episodes=2, seed=0)
    assert np.isnan(found.rms_error_avg).values.tolist() == [False, True]


@pytest.mark.parametrize("after", [np.inf, 0])
def test_a_subclass_is_tried_in_every_state_however_short_the_work(after):
    class Leaning(agents.Agent):
        compile_after = after
        gamma: float = 1.0
        right: float = 0.5
        V = agents.table("state")

        def choose(self, s):
            return self.rng.random() < (self.right if s == 1 else 0.5)

    assert "rms_error" in agents.train(Leaning(walk5(), seed=0), walk5(), episodes=1, seed=0)
    with pytest.warns(UserWarning, match="true_values"):
        found = agents.train(Leaning(walk5(), right=0.8, seed=0), walk5(), episodes=1, seed=0)
    assert "rms_error" not in found


def test_a_policy_that_drifts_is_caught_by_the_real_actions():
    class Tires(PlainTD):
        def act(self, obs):
            return 1 if len(self.flags) > 50 else super().act(obs)

    with pytest.warns(UserWarning, match="do not follow"):
        assert "rms_error" not in sweep(Tires, WALK, runs=8, episodes=40, seed=0)


def test_step_sizes_that_run_apart_are_no_evidence_against_the_policy():
    class Mine(agents.Agent):
        compile_after = np.inf
        alpha: float = 0.1
        gamma: float = 1.0
        V = agents.table("state", follows="alpha")

        def choose(self, s):
            return self.rng.integers(2)

    grid = {"alpha": np.linspace(0.01, 1, 128)}
    assert not sweep(Mine, WALK, grid, runs=1, episodes=30, seed=0).rms_error.isnull().any()


@pytest.mark.parametrize("policy", [LEANING, lambda self, obs: [0.1, 0.9]])
def test_a_policy_that_is_shown_and_followed_is_scored(policy):
    found = trained(type("Shown", (Leaning,), {"policy": policy}))
    told = trained(Leaning, true_values=agents.state_values(walk5(), LEANING))
    assert_allclose(found.rms_error, told.rms_error)
    assert_allclose(basis(found)["policy"], LEANING)


@pytest.mark.parametrize("kind", [bool, np.bool_, np.int8, np.array])
def test_an_action_of_any_whole_type_is_counted_and_learned_from_as_its_number(kind):
    class Shown(PlainTD):
        policy, given = LEANING, int

        def act(self, obs):
            return self.given(int(self.rng.random() < 0.9))

        def update(self, obs, action, *rest):
            assert np.arange(2)[action].shape == ()  # A bool would index as a mask.
            super().update(obs, action, *rest)

    found = trained(type("Typed", (Shown,), {"given": staticmethod(kind)}), episodes=2000)
    assert_array_equal(found.rms_error, trained(Shown, episodes=2000).rms_error)


def test_true_values_need_no_model():
    doubled, exact = wrappers.TransformReward(walk5(), lambda r: 2 * r), np.arange(1, 6) / 3
    wanted = np.sqrt(np.mean((exact - 0.5) ** 2))
    for given in [0, *exact, 0], [np.nan, *exact, np.nan], dict(enumerate(exact, 1)):
        found = trained(NStepTD, doubled, 1, given, alpha=0, initial=0.5)
        assert_allclose(found.rms_error, wanted)
    still = partial(NStepTD, alpha=0, initial=0.5)
    assert_allclose(sweep(still, WALK, runs=2, episodes=1, true_values=given).rms_error, wanted)
    with pytest.raises(ValueError, match="true_values must"):
        trained(NStepTD, true_values=exact)


class Discounting(PlainTD):
    def __init__(self, env, *, gamma=0.8, alpha=0.1, seed=None):
        super().__init__(env, alpha=alpha, seed=seed)
        self.discount = gamma

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        target = reward + (0 if terminated else self.discount * self.values[next_obs])
        self.values[obs] += self.alpha * (target - self.values[obs])


def test_gamma_comes_from_the_settings_that_were_passed():
    rivals, grid = {"mine": Discounting, "ours": NStepTD}, {"gamma": [0.5, 0.9, 1]}
    found = sweep(rivals, WALK, grid, runs=40, episodes=30, seed=0)
    assert_near(*found.rms_error_avg.values, np.hypot(*found.rms_error_avg_sem.values))
    assert [(b["gamma"], b["settings"]) for b in basis(found)] == [
        (0.5, [0, 3]),
        (0.9, [1, 4]),
        (1, [2, 5]),
    ]
    assert basis(sweep(Discounting, WALK, runs=1, episodes=1))[0]["gamma"] == 0.8


@pytest.mark.parametrize("settings", [{}, {"gamma": 0.5}])
def test_train_checks_a_gamma_that_goes_by_another_name(settings):
    assert basis(trained(Discounting, **settings))["gamma"] == settings.get("gamma", 0.8)


class ByHorizon(Discounting):
    def __init__(self, env, gamma=1.0, horizon=2, seed=None):
        super().__init__(env, gamma=1 - 1 / horizon, seed=seed)


class OursByHorizon(NStepTD):
    def __init__(self, env, gamma=1.0, horizon=2):
        super().__init__(env, gamma=1 - 1 / horizon)


@pytest.mark.parametrize("cls", [ByHorizon, OursByHorizon])
def test_a_gamma_that_the_constructor_replaces_is_not_scored_against(cls):
    found = sweep(cls, WALK, {"horizon": [2, 5]}, runs=1, episodes=1)
    assert [each["gamma"] for each in basis(found)] == [0.5, 0.8]


VISITS, TOTAL = np.zeros(7, int), 0


def test_trying_a_copy_leaves_no_trace_in_what_it_shares(monkeypatch):
    monkeypatch.setitem(globals(), "VISITS", np.zeros(7, int))
    monkeypatch.setitem(globals(), "TOTAL", 0)
    table, rewards, rng, count = dict.fromkeys(range(7), 0.0), [], np.random.default_rng(1), 0

    class Scattered:
        values = property(lambda self: np.array([*table.values()]))
        acted = 0

        def __init__(self):
            self.log = rewards.append

        def act(self, obs):
            global TOTAL
            nonlocal count
            VISITS[obs] += 1
            Scattered.acted, TOTAL, count = self.acted + 1, TOTAL + 1, count + 1
            return int(rng.random() < 0.5)

        def update(self, s, a, r, s2, terminated, truncated):
            self.log(r)
            env.unwrapped.updates += 1
            table[s] += 0.1 * (r + (0 if terminated else table[s2]) - table[s])

    (env := walk5()).unwrapped.updates = 0
    found = train(Scattered(), env, episodes=5, seed=0)
    assert env.unwrapped.updates == (steps := int(found.length.sum()))
    assert [len(rewards), VISITS.sum(), TOTAL, count, Scattered.acted] == [steps] * 5
    assert rng.random() == np.random.default_rng(1).random(steps + 1)[-1]
    errors = Scattered().values[1:-1] - np.arange(1, 6) / 6
    assert found.rms_error[-1] == pytest.approx(np.sqrt(np.mean(errors**2)))


class HardCoded(PlainTD):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        future = 0 if terminated else 0.99 * self.values[next_obs]
        self.values[obs] += self.alpha * (reward + future - self.values[obs])


def test_a_gamma_that_cannot_be_known_leaves_the_score_out():
    with pytest.warns(UserWarning, match=r"no attribute gamma.*0\.99.*true_values="):
        assert "rms_error" not in trained(HardCoded)
    with pytest.warns(UserWarning, match="no attribute gamma"):
        assert "rms_error" not in sweep(HardCoded, WALK, runs=2, episodes=2)


@pytest.mark.parametrize("model", [0.3, np.full((16, 4, 16), 1 / 16), {0: {0: [(0.5, 0, 0, 0)]}}])
def test_trouble_with_a_model_never_stops_training(model):
    class Holder(gymnasium.Wrapper):
        P = model

    def make():
        return Holder(gymnasium.make("FrozenLake-v1"))

    with pytest.warns(UserWarning, match="the model P must"):
        assert list(trained(NStepTD, make())) == ["reward", "length"]
    with pytest.warns(UserWarning, match="the model P must"):
        assert "rms_error" not in sweep(NStepTD, make, runs=2, episodes=2)


class Penalised(FrozenLakeEnv):
    def step(self, action):
        obs, reward, terminated, *rest = super().step(action)
        return obs, reward - (terminated and not reward), terminated, *rest


def test_an_inherited_model_does_not_describe_a_new_step():
    patched = FrozenLakeEnv()
    patched.step = Penalised().step
    for env in Penalised(), type("Heir", (Penalised,), {})(), patched:
        with pytest.raises(ValueError, match="step of its own"):
            agents.state_values(env)
    with pytest.warns(UserWarning, match="step of its own"):
        assert "rms_error" not in trained(NStepTD, Penalised())


@pytest.mark.parametrize("base", [FrozenLakeEnv, Penalised])
def test_a_subclass_with_a_model_of_its_own_is_believed(base):
    class Sure(base):
        def __init__(self):
            super().__init__()
            self.P = FrozenLakeEnv(is_slippery=False).P

    assert agents.optimal_values(Sure())[0] == pytest.approx(1)


def test_an_inherited_start_does_not_describe_a_new_reset():
    class Anywhere(FrozenLakeEnv):
        def reset(self, **keywords):
            self.s = 9
            return 9, {}

    assert agents.state_values(Anywhere())[0] == pytest.approx(0.0139, abs=1e-4)
    with pytest.raises(ValueError, match="initial_state_distrib"):
        agents.state_distribution(Anywhere())


class Flipped(GaussianBanditEnv):
    def step(self, action):
        obs, reward, *rest = super().step(action)
        return obs, -reward, *rest


def flip(env):
    return wrappers.TransformReward(env, lambda r: 1 - r)


@pytest.mark.parametrize(
    "make",
    [
        lambda: flip(gymnasium.make("BernoulliBandit-v0")),
        Flipped,
        lambda: gymnasium.make_vec("BernoulliBandit-v0", 2, "sync", wrappers=[flip]),
        lambda: wrappers.vector.ClipReward(gymnasium.make_vec("GaussianBandit-v0", 2), 0, 1),
    ],
)
def test_changed_rewards_leave_regret_out(make):
    env = make()
    with pytest.warns(UserWarning, match="regret and optimal are left out"):
        assert list(train(EpsilonGreedy(env), env, steps=20)) == ["reward"]
    if isinstance(env, gymnasium.Env):
        with pytest.warns(UserWarning, match="regret and optimal are left out"):
            assert "optimal" not in sweep(EpsilonGreedy, make, runs=2, steps=20)


def test_a_wrapper_that_only_watches_keeps_regret():
    env = Watching(gymnasium.make("GaussianBandit-v0"))
    assert "regret" in train(EpsilonGreedy(env), env, steps=20)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("env_id", ["GaussianBandit-v0", WALK])
def test_info_as_a_list_gives_the_same_measures(mode, env_id):
    def run(wrap):
        env = wrap(gymnasium.make_vec(env_id, 3, autoreset_mode=mode, max_episode_steps=4))
        return train(agents.QLearning(env, seed=0), env, steps=15, seed=0)

    xarray.testing.assert_equal(run(wrappers.vector.DictInfoToList), run(lambda env: env))


@pytest.mark.parametrize(
    ("env_id", "quiet"),
    [("GaussianBandit-v0", {"noise": 0}), ("MultiArmedBandit-v0", {"trials": 10**9})],
)
def test_a_sweep_draws_arms_for_each_run_and_keeps_them(env_id, quiet):
    def rewards(**keywords):
        keywords |= quiet | {"n_arms": 1, "max_episode_steps": 2}
        found = sweep(EpsilonGreedy, env_id, runs=9, steps=5, env_kwargs=keywords, keep_runs=True)
        return found.reward_runs.values / quiet.get("trials", 1)

    drawn = rewards()
    assert np.ptp(drawn, axis=1).max() < 1e-3 < 0.1 < np.ptp(drawn)
    assert np.ptp(rewards(arms_seed=0)) < 1e-3
    assert np.ptp(rewards(resample=False)) < 1e-3


def test_a_function_keeps_the_arms_that_it_makes():
    def make():
        return gymnasium.make("GaussianBandit-v0", n_arms=1, noise=0)

    assert_allclose(sweep(EpsilonGreedy, make, runs=5, steps=1).reward, make().unwrapped.means[0])


def test_drawn_arms_are_scored_against_their_own_model():
    keywords = {"n_arms": 1, "noise": 0, "terminate": True}
    still = partial(NStepTD, alpha=0)
    found = sweep(
        still, "GaussianBandit-v0", runs=5, episodes=2, env_kwargs=keywords, keep_runs=True
    )
    assert_allclose(found.rms_error_runs, abs(found.reward_runs))
    assert len(np.unique(found.reward_runs)) == 5


@pytest.mark.parametrize("env_id", ["TenArmedTestbed-v0", "DriftingBandit-v0"])
def test_training_again_may_not_change_the_problem_unseen(env_id):
    env = gymnasium.make(env_id)
    agent = EpsilonGreedy(env)
    train(agent, env, steps=5)
    with pytest.raises(ValueError, match="would cross a reset"):
        train(agent, env, steps=5)
    assert agent.counts.sum() == 5
    train(EpsilonGreedy(env), env, steps=5)


def test_the_same_seed_gives_the_same_arms_again():
    env = gymnasium.make("TenArmedTestbed-v0")
    agent = EpsilonGreedy(env)
    train(agent, env, steps=5, seed=1), train(agent, env, steps=5, seed=1)
    assert agent.counts.sum() == 10


def test_a_walks_margin_shows_through_a_wrapper():
    assert_array_equal(agents.features.aggregation(Watching(walk5()), 5), np.eye(7)[:, 1:6])


def test_the_default_margin_comes_from_the_environment():
    assert_array_equal(agents.features.tiles(gymnasium.make("FrozenLake-v1"), 1), np.eye(16))
    assert agents.features.fourier(gymnasium.make("ContextBandit-v0"), 1)[:, 0].all()
    for env in walk5(), flip(walk5()), gymnasium.make_vec(WALK, 2, "sync"):
        assert_array_equal(agents.features.tiles(env, 1), np.eye(7)[:, 1:-1])


@pytest.mark.parametrize(
    ("cls", "lanes", "shape", "both"),
    [
        (agents.QLearning, 2, (2,), r"\(2, 1, 1\).*\(1, 1, 2\)"),
        (agents.QLearning, 7, (7, 1), r"\(7, 1, 1\).*\(1, 7, 1\)"),
        (NStepTD, 7, (7,), r"\(7, 1\).*\(1, 7\)"),
    ],
)
def test_an_initial_that_can_be_read_two_ways_is_refused(cls, lanes, shape, both):
    with pytest.raises(ValueError, match=both):
        cls(gymnasium.make_vec(WALK, lanes), initial=np.arange(lanes).reshape(shape))


@pytest.mark.parametrize("shape", [(3,), (3, 1), (3, 1, 1)])
def test_an_initial_that_fits_only_the_lanes_goes_by_lane(shape):
    agent = agents.QLearning(gymnasium.make_vec(WALK, 3), initial=np.arange(3).reshape(shape))
    assert agent.q.mean(axis=(1, 2)).tolist() == [0, 1, 2]


class Bare:
    """A bandit with no seed, one row of estimates, and the global generator."""

    def __init__(self, env):
        self.q = np.zeros(env.action_space.n)

    def act(self, obs):
        return random.randrange(len(self.q))

    def update(self, obs, action, reward, *rest):
        self.q[action] = reward


def test_a_constructor_needs_no_seed():
    assert sweep(Bare, "GaussianBandit-v0", runs=3, steps=4).reward.shape == (4,)
    assert "reward" in sweep(lambda env: Bare(env), "GaussianBandit-v0", runs=1, steps=1)


@pytest.mark.parametrize("kind", [np.array, lambda q: dict(enumerate(q))])
def test_one_row_of_estimates_can_be_recorded(kind):
    env = gymnasium.make("GaussianBandit-v0")
    agent = Bare(env)
    agent.q = kind(agent.q)
    found = train(agent, env, steps=4, record=True).estimate
    assert found.dims == ("step", "action")
    assert_array_equal(found[-1], [agent.q[arm] for arm in range(10)])


@pytest.mark.parametrize("f", [lambda t: t**-1, lambda t: 1 / np.sqrt(t**-2) ** -1])
def test_a_schedule_may_take_a_negative_power(f):
    assert_allclose(agents.Schedule(f)(np.array([1, 2, 3])), [1, 1 / 2, 1 / 3])


@pytest.mark.parametrize(("key", "dim"), [("α", "alpha"), ("步", "u6b65")])
def test_any_key_and_any_setting_can_be_saved(key, dim, tmp_path):
    def refuse(constant):
        raise AssertionError(constant)

    def make(env, **settings):
        return Bare(env)

    grid, fixed = {key: [1, np.inf]}, {"cap": np.array([np.nan, -np.inf])}
    found = sweep(make, "GaussianBandit-v0", grid, runs=2, steps=2, agent_kwargs=fixed)
    found.to_netcdf(tmp_path / "r.nc", engine="scipy")
    xarray.testing.assert_identical(xarray.load_dataset(tmp_path / "r.nc", engine="scipy"), found)
    assert found.reward_avg.dims == (dim,)
    assert json.loads(found.attrs["settings"], parse_constant=refuse)["grid"] == {key: [1, "inf"]}


@pytest.mark.parametrize("progress", [None, True])
def test_work_needs_no_standard_streams(monkeypatch, progress):
    monkeypatch.setattr("sys.stdout", None), monkeypatch.setattr("sys.stderr", None)
    assert "reward" in sweep(NStepTD, WALK, runs=2, episodes=2, progress=progress)
    assert "reward" in train(NStepTD(walk5()), walk5(), episodes=2, progress=progress)


def test_a_model_that_a_reset_replaces_leaves_the_score_out():
    class Thawing(FrozenLakeEnv):
        def reset(self, **keywords):
            self.P = FrozenLakeEnv(is_slippery=self.np_random.random() < 0.5).P
            return super().reset(**keywords)

    with pytest.warns(UserWarning, match="P changed"):
        assert "rms_error" not in sweep(NStepTD, Thawing, runs=8, episodes=3, seed=0)


def test_a_vectorized_class_is_scored_in_each_lane():
    class Lanes:
        vectorized = True

        def __init__(self, env):
            self.values = np.zeros((env.num_envs, 1))

        def act(self, obs):
            return 0 * obs

        def update(self, *step):
            pass

    keywords = {"n_arms": 1, "noise": 0, "terminate": True}
    found = sweep(
        Lanes, "GaussianBandit-v0", runs=5, episodes=2, env_kwargs=keywords, keep_runs=True
    )
    assert_allclose(found.rms_error_runs, abs(found.reward_runs))


def test_a_closure_that_leads_back_to_the_learner_is_tried_without_harm():
    class Bound(PlainTD):
        def __init__(self, env, seed=None):
            super().__init__(env, seed=seed)
            self.update = lambda *step: PlainTD.update(self, *step)

    xarray.testing.assert_equal(trained(Bound), trained(PlainTD))


def test_a_learner_that_shares_what_cannot_be_put_back_is_not_tried():
    counter = itertools.count()

    class Counting(PlainTD):
        def update(self, *step):
            next(counter)
            super().update(*step)

    with pytest.warns(UserWarning, match="no attribute gamma.*share a count"):
        found = trained(Counting)
    assert next(counter) == found.length.sum()


def test_a_policy_that_cannot_be_asked_for_is_not_taken_as_uniform():
    class Locked(PlainTD):
        def __init__(self, env, seed=None):
            super().__init__(env, seed=seed)
            self.gamma, self.lock = 1.0, threading.Lock()

        def policy(self, obs):
            return [0.45, 0.55]

    with pytest.warns(UserWarning, match="asked for its policy"):
        assert "rms_error" not in trained(Locked, episodes=1)


def test_enums_and_containers_of_ones_own_come_through_a_trial(tmp_path):
    class Move(enum.IntEnum):
        LEFT, RIGHT = 0, 1

    class Log(dict):
        __getattr__ = dict.__getitem__

        def update(self, reward):
            self[len(self)] = reward

    log = Log(first=0)
    with (tmp_path / "log").open("w") as file:
        pass

    class Tidy(PlainTD):
        def act(self, obs):
            return Move(super().act(obs))

        def update(self, *step):
            log.update(step[2])
            super().update(*step)

        def save(self):
            print(log, file=file)

    xarray.testing.assert_equal(found := trained(Tidy), trained(PlainTD))
    assert (log.first, len(log)) == (0, 1 + found.length.sum())


def test_a_wrapper_that_forwards_every_name_has_no_model_of_its_own():
    class Costly(gymnasium.RewardWrapper):
        def __getattr__(self, name):
            return getattr(self.env.unwrapped, name)

        def reward(self, reward):
            return reward - 1

    with pytest.raises(ValueError, match="Costly may change"):
        agents.state_values(Costly(walk5()))


def test_an_edit_to_our_model_is_refused_unless_a_step_follows_it():
    class Following(type(walk5().unwrapped)):
        def __init__(self):
            super().__init__(n_states=1)
            self.P = {**self.P, 1: {a: [(1.0, 2, 7.0, True)] for a in (0, 1)}}

        def step(self, action):
            return 2, 7.0, True, False, {}

    assert agents.state_values(Following())[1] == 7
    (P := (env := walk5()).unwrapped.P)[5][1][0] = 1.0, 6, 10.0, True
    with pytest.raises(ValueError, match=r"has been changed.*Tabular-v0"):
        agents.state_values(env)
    assert agents.state_values(gymnasium.make("Tabular-v0", P=P))[3] == pytest.approx(5)


def test_a_model_that_changes_in_place_leaves_the_score_out():
    class Richer(FrozenLakeEnv):
        def reset(self, **keywords):
            self.P[14][2][0] = 1 / 3, 14, self.np_random.random(), False
            return super().reset(**keywords)

    with pytest.warns(UserWarning, match="P changed during the run"):
        assert "rms_error" not in trained(NStepTD, Richer())


def test_a_wrappers_own_model_says_what_is_legal_and_where_it_ends():
    class Merged(gymnasium.ObservationWrapper):
        """Both exits are observation 0, and state 5 has no move to the right."""

        def __init__(self, env):
            super().__init__(env)
            self.observation_space = gymnasium.spaces.Discrete(6)
            inner = env.unwrapped.P
            self.P = {
                s: {a: [(p, t % 6, r, end) for p, t, r, end in inner[s][a]] for a in range(2)}
                for s in range(6)
            }
            self.initial_state_distrib = np.eye(6)[3]
            del self.P[5][1]

        def observation(self, obs):
            return obs % 6

    env = Merged(walk5())
    assert np.argwhere(~agents.QLearning(env).legal).tolist() == [[5, 1]]
    assert NStepTD(env, behavior="uniform").behavior[[0, 5]].tolist() == [[0.5, 0.5], [1, 0]]


def test_a_model_whose_row_became_an_array_counts_as_edited():
    env = walk5()
    env.unwrapped.P[1][0] = np.array([(1, 0, 5, 1)], float)
    with pytest.raises(ValueError, match="has been changed"):
        agents.state_values(env)


def counted_from_zero(t):
    t -= 1
    return max(0.01, 0.99**t)


def listed_then_constant(t):
    try:
        return np.linspace(1, 0, 301)[t]
    except IndexError:
        return 0.0


@pytest.mark.parametrize(
    "f",
    [
        counted_from_zero,
        listed_then_constant,
        lambda t: 0.5 ** (1 * (t > 20) + (t > 40)),
        lambda t: 0.5 if np.max(t) < 300 else 0.1,
        lambda t: 0.5 / 2 ** (t // 3),
        lambda t: 1 / t**9,
        lambda t: 1 / math.sqrt(t),
        lambda t: 0.5 if t < 100 else 1 / t,
        lambda t: np.linspace(1, 0, 301)[t],
    ],
)
def test_a_schedule_gives_what_it_would_for_a_whole_number(f):
    env = gymnasium.make("GaussianBandit-v0")
    agent = EpsilonGreedy(env, epsilon=agents.Schedule(f))
    train(agent, env, steps=250)
    assert agent.epsilon == pytest.approx(f(250), rel=1e-12, abs=0)


@pytest.mark.parametrize("f", [lambda t: 1 / t[0], lambda t: np.where(~(t > 100), 0.5, 1 / t)])
def test_a_schedule_may_be_right_only_for_arrays(f):
    env = gymnasium.make("GaussianBandit-v0")
    agent = EpsilonGreedy(env, epsilon=agents.Schedule(f))
    train(agent, env, steps=250)
    assert agent.epsilon == 1 / 250


def test_a_schedule_that_returns_nothing_is_named():
    with pytest.raises(ValueError, match="epsilon from its schedule must be numeric, got None"):
        EpsilonGreedy(walk5(), epsilon=agents.Schedule(lambda t: None))


def test_a_compiled_sweep_asks_a_schedule_for_no_more_than_its_runs_need():
    asked = []

    def falling(t):
        asked.append(len(t))
        return 1 / t

    work = {"runs": 4, "steps": 70_000, "seed": 0, "n_jobs": 1}
    sweep(partial(EpsilonGreedy, epsilon=agents.Schedule(falling)), "GaussianBandit-v0", **work)
    assert max(asked) == 70_000
