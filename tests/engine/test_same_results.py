"""Python equals compiled code, and compiled dynamics equal Gymnasium's `step`."""

import dataclasses
import pickle
import sys
from functools import partial
from unittest import mock

import gymnasium
import numpy as np
import pytest
import reference
import xarray
from gymnasium.envs.toy_text.utils import categorical_sample
from helpers import BANDITS, CLIFF, PREDICTION, TABULAR, TAXI, Watching, modes, play, table, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import EpsilonGreedy, NStepTD, QLearning, Schedule, sweep, train
from agents.running.worlds import shortcut

WALK = "RandomWalk5-v0"
# Runs differ from each other, episodes outgrow a window, and some are cut short.
ROUGH = {"n_states": 9, "slip": 0.2, "step_reward": 0.1, "max_episode_steps": 40}


def varied(cls):
    settings = {"n": 30 if cls is NStepTD else 3, "gamma": 0.9, "initial": 0.3, "first_visit": True}
    return {name: value for name, value in settings.items() if hasattr(cls, name)}


@pytest.mark.slow
@pytest.mark.parametrize("cls", TABULAR)
def test_every_agent_sweeps_alike(cls):
    work = {"episodes": 4, "env_kwargs": ROUGH, "keep_values": cls in PREDICTION}
    if cls in BANDITS:
        work = {"steps": 40, "env_kwargs": {"n_contexts": 2, "max_episode_steps": 15}}
    env = "BernoulliBandit-v0" if cls in BANDITS else WALK
    grid = {"alpha": [0.1, 0.5, 0.9]} if hasattr(cls, "alpha") else None
    call = partial(sweep, cls, env, grid, runs=7, seed=0, agent_kwargs=varied(cls), keep_runs=True)
    python, compiled = modes(lambda: call(**work))
    xarray.testing.assert_identical(python, compiled)
    assert np.ptp(python.reward_runs.values, axis=-2).any()


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (agents.TDLambda, {"trace": "replacing", "alpha": Schedule(lambda t: t**-0.7)}),
        (agents.MonteCarlo, {"features": np.eye(11)[:, 1::2] + 0.1, "alpha": 0.01}),
        (NStepTD, {"alpha": Schedule(lambda e: 1 / e, "episode"), "n": 30}),
        (QLearning, {"tau": Schedule.exponential(2, 0.99, 0.1), "alpha": None}),
    ],
)
@pytest.mark.parametrize("budget", [{"episodes": 530}, {"steps": 1100}])
def test_train_is_alike(cls, settings, budget):
    def work():
        agent = cls(walk5(**ROUGH), seed=0, **settings)
        return train(agent, walk5(**ROUGH), seed=0, record=True, **budget), table(agent)

    python, compiled = modes(work)
    xarray.testing.assert_identical(python[0], compiled[0])
    assert_array_equal(python[1], compiled[1])


@pytest.mark.parametrize("cls", [agents.Softmax, agents.GradientBandit])
def test_a_kept_softmax_notices_a_change_anywhere_in_a_long_row(cls):
    keywords = {"n_arms": 37, "n_contexts": 2}
    call = partial(sweep, cls, "BernoulliBandit-v0", runs=2, steps=300, seed=0, env_kwargs=keywords)
    xarray.testing.assert_identical(*modes(call))


def test_runs_that_take_turns_equal_runs_that_do_not():
    """Their windows grow and their schedules run out, each of which goes back to Python."""
    settings = {"n": 30, "epsilon": Schedule(lambda t: t**-0.1)}
    work = {"steps": 26_000, "every": 100, "seed": 0, "keep_runs": True, "env_kwargs": ROUGH}
    call = partial(sweep, agents.NStepSarsa, WALK, agent_kwargs=settings, **work)
    in_turn, alone = call(runs=7).reward_runs[:3], call(runs=3).reward_runs
    assert_array_equal(in_turn, alone)
    assert np.ptp(alone.values, axis=0).any()


@pytest.mark.parametrize("lanes", [0, 3])
def test_a_loop_of_ones_own_is_alike(lanes):
    def work():
        env = gymnasium.make_vec(WALK, lanes, **ROUGH) if lanes else Watching(walk5(**ROUGH))
        agent = agents.NStepSarsa(env, n=20, epsilon=Schedule(lambda t: 1 / t**0.1), seed=0)
        train(agent, env, steps=1100, seed=0)
        return agent.q

    assert_array_equal(*modes(work))


def test_work_can_move_to_compiled_code_in_mid_run():
    class Late(QLearning):
        compile_after = 300

    def work(cls):
        agent, env = cls(walk5(**ROUGH), seed=0), walk5(**ROUGH)
        return train(agent, env, episodes=60, seed=0).length

    xarray.testing.assert_equal(work(Late), work(QLearning))


def test_every_run_of_a_sweep_equals_the_plain_loop():
    """So nothing is left over from the run before, and no step size disturbs another."""
    made, alphas, settings = [], np.linspace(0.05, 1, 20), {"n": 3, "gamma": 0.9}

    class Listening(NStepTD):
        compile_after = np.inf

        def learn(self, s, a, r, s2, terminated):
            if not self.N.any() and not len(self.recent):
                made.append([[]])
            made[-1][-1].append((s, a, r, s2, terminated))
            super().learn(s, a, r, s2, terminated)

        def finish(self, s, terminated):
            made[-1].append([])
            super().finish(s, terminated)

    work = {"runs": 4, "episodes": 3, "seed": 0, "env_kwargs": ROUGH, "agent_kwargs": settings}
    sweep(Listening, WALK, **work)
    found = modes(
        partial(sweep, NStepTD, WALK, {"alpha": alphas}, keep_values=True, keep_runs=True, **work)
    )[1]
    assert len({repr(episodes) for episodes in made}) == 4
    for run, episodes in enumerate(made):
        for alpha, values in zip(alphas, found.estimate_runs[:, run], strict=True):
            wanted = reference.n_step_td(episodes[:-1], np.zeros(11), alpha=alpha, **settings)
            assert_allclose(values, wanted, atol=1e-10)


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (WALK, {"slip": 0.3, "max_jump": 2, "max_steps": 4}),
        ("MultiArmedBandit-v0", {"n_contexts": 3, "max_episode_steps": 70}),
        ("MultiArmedBandit-v0", {"trials": 500, "terminate": True}),
        ("DriftingBandit-v0", {"resample": True, "spread": 1}),
        ("FrozenLake-v1", {"max_episode_steps": 9}),
        (CLIFF, {"is_slippery": True}),
        (TAXI, {"is_rainy": True}),
    ],
)
def test_compiled_dynamics_equal_stepping_and_leave_the_same_state(env_id, keywords):
    def work(wrap):
        env = wrap(gymnasium.make(env_id, **keywords))
        agent = QLearning(env, epsilon=0.5, seed=0)
        agent.compile_after = 0 if wrap is not Watching else np.inf
        found = train(agent, env, steps=443, seed=0)
        state = pickle.dumps([env.np_random, getattr(env.unwrapped, "means", None)])
        try:
            later = play(agent, env, 100, 0)[0]
        except gymnasium.error.ResetNeeded:
            later = None
        return found, state, later, getattr(env, "steps", None)

    direct, stepped = work(lambda env: env), work(Watching)
    xarray.testing.assert_equal(direct[0], stepped[0])
    assert direct[1:3] == stepped[1:3]
    assert stepped[3] >= 443


class Peeking:
    """A plain class that keeps its environment, and notes all that it can see."""

    def __init__(self, env):
        self.env, self.seen = env, []

    def act(self, obs):
        return self.env.action_space.sample()

    def update(self, *transition):
        inner, elapsed = self.env.unwrapped, self.env.get_wrapper_attr("_elapsed_steps")
        self.seen.append(repr((transition, inner.s, inner.lastaction, elapsed)))


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [("FrozenLake-v1", {}), (CLIFF, {"is_slippery": True}), (TAXI, {"is_rainy": True})],
)
def test_a_plain_class_sees_a_table_as_its_own_step_would_leave_it(env_id, keywords):
    def work(wrap):
        env = wrap(gymnasium.make(env_id, max_episode_steps=9, **keywords))
        module = sys.modules[type(env.unwrapped).__module__]
        with mock.patch.object(module, "categorical_sample", wraps=categorical_sample) as draws:
            train(agent := Peeking(env), env, steps=300, seed=0)
        return agent.seen, env.np_random.random(), draws.call_count

    direct, stepped = work(lambda env: env), work(Watching)
    assert direct[:2] == stepped[:2]
    assert stepped[2] - direct[2] == 300


@pytest.mark.parametrize("make", [Peeking, partial(QLearning, seed=0)])
def test_chances_that_fall_short_of_one_are_sampled_as_gymnasium_does(make):
    def rewards(wrap):
        env = wrap(gymnasium.make("FrozenLake-v1"))
        env.unwrapped.P[0] = {a: [(0.2, 0, r, False) for r in (1, 2, 3)] for a in range(4)}
        return train(make(env), env, steps=99, seed=0).reward

    assert_array_equal(rewards(lambda env: env), rewards(Watching))


def test_a_fickle_taxi_is_not_stepped_from_its_table_whatever_it_says():
    taxi = type(gymnasium.make(TAXI).unwrapped)
    cls = type("Claiming", (taxi,), {"metadata": taxi.metadata | {"step_samples_P": True}})
    assert shortcut(cls()) is not None
    assert shortcut(cls(fickle_passenger=True)) is None


def test_a_plain_class_gets_a_step_that_was_patched_into_the_environments_class(monkeypatch):
    env = gymnasium.make("FrozenLake-v1")
    monkeypatch.setattr(type(env.unwrapped), "step", lambda self, a: (0, 7.0, False, False, {}))
    assert (train(Peeking(env), env, steps=5).reward == 7).all()


@pytest.mark.parametrize("env_id", ["TenArmedTestbed-v0", "GaussianBandit-v0", "DriftingBandit-v0"])
def test_run_i_has_the_same_arms_for_every_kind_of_agent(env_id):
    class Plain:
        def __init__(self, env):
            self.draws = env.np_random

        def act(self, obs):
            self.draws.random()  # Not even this reaches the arms.
            return 0 * obs

        def update(self, *step):
            pass

    class Lanes(Plain):
        vectorized = True

    rivals = {"ours": EpsilonGreedy, "plain": Plain, "lanes": Lanes}
    keywords = {"n_arms": 1, "noise": 0, "spread": 1}
    call = partial(sweep, rivals, env_id, steps=3, seed=0, env_kwargs=keywords, keep_runs=True)
    for found in modes(partial(call, runs=21)):
        arms = found.reward_runs.values
        assert (arms == arms[0]).all()
        assert len(np.unique(arms[0, :, 0])) == 21
    assert_array_equal(call(runs=5).reward_runs, arms[:, :5])


def test_an_environment_may_offer_dynamics_or_say_that_it_samples_its_table():
    class Coin:
        def __init__(self):
            self.flips, self.prizes = np.zeros(1), (0.25, 1.5)

        def reset(self, rng):
            return 0

        def step(self, action, rng):
            self.flips[0] += 1
            return 0, self.flips[0] + self.prizes[action], rng.random() < 0.5, False

    class Offering(gymnasium.Env):
        metadata = {"step_is_dynamics": True, "render_modes": []}  # noqa: RUF012
        observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

        def __init__(self):
            self.dynamics = Coin()

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return self.dynamics.reset(self.np_random), {}

        def step(self, action):
            raise AssertionError("the loop has no need of this")

    class Sampling(Offering):
        metadata = {"step_samples_P": True, "render_modes": []}  # noqa: RUF012

        def __init__(self):
            self.P, self.isd = (
                {0: {a: [(0.5, 0, a, False), (0.5, 0, 5, True)] for a in (0, 1)}},
                [1],
            )

        def reset(self, *, seed=None, options=None):
            return 0, {}

    for cls in Offering, Sampling:
        spec = gymnasium.envs.registration.EnvSpec("Own-v0", cls)
        call = partial(sweep, QLearning, spec, runs=6, episodes=3, seed=0, keep_runs=True)
        python, compiled = modes(call)
        xarray.testing.assert_identical(python, compiled)
        assert np.ptp(python.length_runs.values) > 0


def test_a_subclass_with_its_own_step_sees_every_step():
    class Counting(type(walk5().unwrapped)):
        steps = 0

        def step(self, action):
            self.steps += 1
            return super().step(action)

    env = Counting()
    agent = QLearning(env)
    agent.compile_after = 0
    train(agent, env, steps=50)
    assert env.steps == 50


# Bare ones are all compared first, and compiled runs then need no more.
@pytest.mark.parametrize(("wrap", "tried", "used"), [(lambda env: env, 11, 0), (Watching, 2, 10)])
def test_step_sizes_go_together_on_any_environment(wrap, tried, used):
    made = []

    def make():
        made.append(wrap(walk5(**ROUGH)))
        return made[-1]

    grid, settings = {"alpha": [0.1, 0.5, 0.9]}, {"n": 30, "gamma": 0.9}
    work = {"runs": 10, "episodes": 3, "seed": 0, "keep_values": True, "n_jobs": 1}
    exact = agents.state_values(walk5(**ROUGH), gamma=0.9)
    call = partial(sweep, NStepTD, make, grid, agent_kwargs=settings, true_values=exact, **work)
    xarray.testing.assert_identical(*modes(call))
    assert len(made) == (tried + 3 * 10) + (tried + used)


def test_what_compiled_dynamics_cannot_read_is_not_taken_from_their_class():
    @dataclasses.dataclass
    class Paying:
        pay: tuple = (0.0, 1.0)

        def reset(self, rng):
            return 3

        def step(self, action, rng):
            return 3, self.pay[action], True, False

    env = walk5().unwrapped
    env.dynamics = Paying([5.0, 5.0])
    env.dynamics.running = True
    agent = QLearning(env)
    agent.compile_after = 0
    with pytest.warns(UserWarning, match="pay must hold"):
        assert (train(agent, env, steps=9).reward == 5).all()
