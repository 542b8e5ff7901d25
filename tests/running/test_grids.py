"""`every` and `env_grid`."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from helpers import compiling, modes, walk5

import agents
from agents import EpsilonGreedy, NStepTD, sweep, train

WALK, BANDIT = "RandomWalk5-v0", "GaussianBandit-v0"


def kept(size, every):
    return sorted({*range(every, size + 1, every), size})


class InLanes(EpsilonGreedy):
    vectorized = True

    def act(self, obs):
        return super().act(obs)


@pytest.mark.parametrize("every", [3, 512, 550, 1100, 5000])
@pytest.mark.parametrize(
    ("cls", "env", "unit"),
    [(EpsilonGreedy, BANDIT, "step"), (InLanes, BANDIT, "step"), (NStepTD, WALK, "episode")],
)
def test_a_thinned_sweep_is_some_of_the_whole_one(cls, env, unit, every):
    work = {"runs": 2, f"{unit}s": 1100, "seed": 0, "keep_runs": True}
    with compiling(0):
        call = partial(sweep, cls, env, {"alpha": [0.1, 0.2]}, **work)
        xarray.testing.assert_equal(call(every=every), call().sel({unit: kept(1100, every)}))


@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=2)])
@pytest.mark.parametrize(("env_id", "unit"), [(BANDIT, "step"), (WALK, "episode"), (WALK, "step")])
def test_so_is_a_thinned_history(make, env_id, unit):
    def history(every):
        env = make(env_id)
        agent = NStepTD(env, gamma=0.9, seed=0)
        return train(agent, env, seed=0, record=True, every=every, **{f"{unit}s": 23})

    xarray.testing.assert_equal(history(5), history(1).sel({unit: kept(23, 5)}))


def test_each_problem_of_a_grid_is_swept_as_it_would_be_alone():
    call = partial(sweep, {"td": NStepTD}, WALK, {"alpha": [0.1, 0.4]}, runs=3, episodes=2, seed=0)
    call = partial(call, keep_values=True, keep_runs=True)
    python, found = modes(partial(call, env_grid={"n_states": [3, 7], "slip": [0, 0.2]}))
    xarray.testing.assert_identical(python, found)
    assert found.rms_error.dims == ("agent", "alpha", "n_states", "slip", "episode")
    for n, slip in (3, 0.2), (7, 0):
        part = found.sel(n_states=n, slip=slip, drop=True).dropna("observation")
        xarray.testing.assert_equal(part, call(env_kwargs={"n_states": n, "slip": slip}))


def test_a_value_may_be_a_list_of_arms(tmp_path):
    grid, always = {"means": [[0, 1], [0, 0, 3]]}, partial(EpsilonGreedy, epsilon=1)
    found = sweep(always, BANDIT, runs=50, steps=50, seed=0, env_grid=grid)
    assert found.means.values.tolist() == ["[0, 1]", "[0, 0, 3]"]
    assert (np.abs(found.regret_avg - [0.5, 2]) < 4.5 * found.regret_avg_sem).all()
    found.to_netcdf(tmp_path / "r.nc", engine="scipy")
    assert sweep(always, walk5, runs=1, steps=1, env_grid={"start": [1, 2]}).sizes["start"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"every": 0}, "every must"),
        ({"env_grid": {"noise": [1, -1]}}, "noise must be at least 0"),
        ({"env_grid": {"noise": 1}}, r"env_grid\['noise'\] must be a list"),
        ({"env_grid": {"noise": [1]}, "env_kwargs": {"noise": 1}}, "given twice"),
        ({"env_grid": {"noise": [1]}, "grid": {"noise": [1]}}, "must all differ"),
        ({"env_grid": {"arms_seed": range(10**5)}}, "at most"),
    ],
)
def test_bad_arguments_are_refused_before_the_work(arguments, message):
    with pytest.raises(ValueError, match=message):
        sweep(agents.GaussianThompson, BANDIT, runs=10**12, steps=5, **arguments)
