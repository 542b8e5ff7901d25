"""A sweep's environments are copied only where new ones would be no different."""

import itertools
from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from helpers import compiling, modes
from numpy.testing import assert_array_equal

from agents import EpsilonGreedy, NStepTD, sweep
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
