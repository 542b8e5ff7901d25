"""A sweep's environments are copied only where new ones would be no different."""

import enum
import itertools
from functools import partial

import gymnasium
import joblib
import numpy as np
import pytest
import xarray
from gymnasium.spaces import Discrete
from helpers import compiling, modes
from numpy.testing import assert_array_equal

from agents import EpsilonGreedy, NStepTD, sweep, train
from gym_randomwalk import GaussianBanditEnv


@pytest.mark.parametrize("env_id", ["RandomWalk5-v0", "FrozenLake-v1"])
def test_a_function_that_always_makes_one_problem_is_swept_as_its_id(env_id, monkeypatch):
    call = partial(sweep, NStepTD, grid={"alpha": [0.1, 0.3]}, runs=5, episodes=9, seed=0)
    by_id, by_function = call(env=env_id), partial(call, env=lambda: gymnasium.make(env_id))
    xarray.testing.assert_equal(by_function(), by_id)
    monkeypatch.delattr("agents.sweeping.tasks._one_by_one")
    with compiling(0):
        xarray.testing.assert_equal(by_function(), by_id)


def test_a_function_that_seldom_makes_another_problem_is_not_taken_for_one():
    def paid():
        calls = itertools.count(1)

        def make():
            return GaussianBanditEnv(means=[next(calls) % 90 == 0], noise=0)

        return sweep(EpsilonGreedy, make, runs=90, steps=1, seed=0, keep_runs=True).reward_runs

    assert [found.sum() for found in modes(paid)] == [1, 1]


class Tossed(GaussianBanditEnv):
    def __init__(self):
        super().__init__(means=[np.random.random() < 0.1], noise=0)  # noqa: NPY002


def test_an_id_whose_constructor_leaves_something_to_chance_is_not_taken_for_one_problem():
    spec = gymnasium.envs.registration.EnvSpec("Tossed-v0", Tossed)
    call = partial(sweep, EpsilonGreedy, spec, runs=70, steps=1, seed=0, keep_runs=True)
    python, compiled = (found.reward_runs for found in modes(call))
    assert_array_equal(python, compiled)
    assert set(compiled.values.flat) == {0, 1}


class Offering(gymnasium.Env):
    metadata = {"step_is_dynamics": True}  # noqa: RUF012
    observation_space, action_space = Discrete(12), Discrete(2)

    def __init__(self, kind):
        self.dynamics = kind()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.dynamics.reset(self.np_random), {}

    def step(self, action):
        return *self.dynamics.step(action, self.np_random), {}


class Counter:
    """Like each of those below, it pays the number of steps so far."""

    def __init__(self):
        self.count = 0

    def reset(self, rng):
        return 0

    def step(self, action, rng):
        self.count += 1
        return 0, self.count, False, False


class WithAView(Counter):
    def __init__(self):
        self.table = np.zeros((2, 2))
        self.row = self.table[1]

    def step(self, action, rng):
        self.table[1, 0] += 1
        return 0, self.row[0], False, False


class WithTwoNames(Counter):
    def __init__(self):
        self.one = self.other = Counter()

    def step(self, action, rng):
        self.one.step(action, rng)
        return 0, self.other.count, False, False


class WithACycle(Counter):
    def __init__(self):
        self.count, self.part = 0, Counter()
        self.part.owner = self


class FilledByReset(Counter):
    def __init__(self):
        self.count = None

    def reset(self, rng):
        self.count = 0
        return 0


class Mode(enum.Enum):
    PAYS, FREE = 1, 2


class WithATupleAndAnEnum(Counter):
    def __init__(self):
        self.place, self.mode = (0, 7), Mode.PAYS

    def step(self, action, rng):
        self.place = self.place[1] - 6, self.place[1] + 1
        return self.place[0], self.place[0] * (self.mode is Mode.PAYS), False, False


class WithSlots:
    __slots__ = ("count",)
    __init__, reset, step = Counter.__init__, Counter.reset, Counter.step


class WithArithmeticInPlace(Counter):
    def __init__(self):
        self.place = np.zeros(2, int)

    def reset(self, rng):
        self.place[:] = (3, 0)
        return 0

    def step(self, action, rng):
        self.place += 1
        return 0, self.place[1], False, False


KINDS = [WithAView, WithTwoNames, WithACycle, FilledByReset, WithATupleAndAnEnum, WithSlots]
KINDS += [WithArithmeticInPlace]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_dynamics_give_what_they_would_in_python_however_they_are_built(kind):
    call = partial(sweep, EpsilonGreedy, partial(Offering, kind), runs=40, steps=3, seed=0)
    for found in modes(call):
        assert_array_equal(found.reward, [1, 2, 3])


@pytest.mark.slow
def test_a_tuple_is_left_as_stepping_would_leave_it():
    env = Offering(WithATupleAndAnEnum)
    with compiling(0):
        train(EpsilonGreedy(env), env, steps=3)
    assert env.dynamics.place == (3, 10)


def test_a_float32_attribute_keeps_its_rounding():
    class Creeping(Counter):
        def __init__(self):
            self.x = np.float32(0)

        def step(self, action, rng):
            self.x += 0.1
            return 0, 0.0, self.x >= 1, False

    env = Offering(Creeping)
    with compiling(0), pytest.warns(UserWarning, match="x is not a float, int"):
        found = train(EpsilonGreedy(env), env, episodes=1)
    assert found.length == 10  # Ten tenths come to less than 1 in float64.


def paying(rng):
    return gymnasium.make("GaussianBandit-v0", means=[rng.random()], noise=0)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_function_with_a_generator_of_its_own_gives_the_same_on_any_workers(backend):
    def rewards(n_jobs):
        make = partial(paying, np.random.default_rng(0))
        found = sweep(EpsilonGreedy, make, runs=20, steps=1, keep_runs=True, n_jobs=n_jobs)
        return found.reward_runs.values

    wanted = rewards(1)
    with joblib.parallel_config(backend):
        assert_array_equal(rewards(2), wanted)
    assert len(np.unique(wanted)) == 20


def test_a_learner_with_a_generator_outside_it_repeats_no_run_on_workers():
    rng = np.random.default_rng(0)

    class Drawing:
        def __init__(self, env):
            self.arm = rng.permutation(1000)[0]

        def act(self, obs):
            return self.arm

        def update(self, *transition):
            pass

    work = {"runs": 6, "steps": 1, "env_kwargs": {"means": range(1000), "noise": 0}}
    with joblib.parallel_config("loky", n_jobs=2):
        found = sweep(Drawing, "GaussianBandit-v0", keep_runs=True, **work)
    assert len(np.unique(found.reward_runs)) == 6


def test_an_id_whose_function_varies_one_of_our_environments_is_noticed():
    spec = gymnasium.envs.registration.EnvSpec("Varied-v0", lambda: paying(np.random).unwrapped)
    with compiling(0):
        found = sweep(EpsilonGreedy, spec, runs=9, steps=1, seed=0, keep_runs=True)
    assert len(np.unique(found.reward_runs)) == 9


def test_a_table_that_a_learner_holds_is_new_in_each_run():
    class Meddling:
        def __init__(self, env):
            self.env = env
            assert env.unwrapped.initial_state_distrib[0] == 1

        def act(self, obs):
            self.env.unwrapped.initial_state_distrib = np.eye(16)[14]
            return 0

        def update(self, *transition):
            pass

    assert sweep(Meddling, "FrozenLake-v1", runs=40, steps=1, n_jobs=1).sizes["step"] == 1
