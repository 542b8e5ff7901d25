import io
import json
import tracemalloc
from functools import partial

import gymnasium
import numpy as np
import pandas
import pytest
import xarray
from helpers import PlainTD, assert_near, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import EpsilonGreedy, NStepTD, Schedule, sweep

WALK, TESTBED = "RandomWalk5-v0", "TenArmedTestbed-v0"
FALLING = Schedule(lambda t: 1 / t)


def test_episodes_are_not_biased_short():
    found = sweep(NStepTD, "RandomWalk-v0", runs=4000, episodes=5, seed=0)
    assert_near(found.length, 25, found.length_sem)


class ThroughAct(NStepTD):
    vectorized = True

    def act(self, obs):
        return super().act(obs)


def test_the_three_ways_to_run_agree():
    rivals = {"direct": NStepTD, "lanes": ThroughAct, "plain": PlainTD}
    found = sweep(rivals, WALK, {"alpha": [0.3]}, runs=600, episodes=5, seed=0, keep_values=True)
    for measure in "rms_error", "length", "reward", "estimate":
        mean, sem = found[measure].values, found[f"{measure}_sem"].values
        assert_near(mean[1:], mean[0], np.hypot(sem[1:], sem[0]))


def test_a_subclass_is_swept_through_its_own_act():
    class AlwaysRight(NStepTD):
        def act(self, obs):
            return 1

    assert (sweep(AlwaysRight, WALK, runs=3, episodes=2, true_values=[1] * 7).length == 3).all()


def test_a_users_table_may_be_a_dict():
    class Sparse(PlainTD):
        def update(self, *step):
            self.values = {3: 0.5}

    error = sweep(Sparse, WALK, runs=2, episodes=1).rms_error
    assert_allclose(error, np.sqrt((1 + 4 + 16 + 25) / 36 / 5))


@pytest.mark.parametrize(
    ("agent", "env", "budget"),
    [
        (NStepTD, WALK, {"runs": 2500, "episodes": 3}),
        (agents.QLearning, WALK, {"runs": 9000, "episodes": 2}),
        (agents.QLearning, WALK, {"runs": 50, "steps": 30}),
        (agents.QLearning, "FrozenLake-v1", {"runs": 40, "episodes": 3}),
        (agents.Softmax, TESTBED, {"runs": 9000, "steps": 20}),
        (PlainTD, WALK, {"runs": 40, "episodes": 3}),
    ],
)
def test_the_summaries_are_those_of_the_runs(agent, env, budget):
    call = partial(sweep, agent, env, {"alpha": [0.1, 0.5]}, seed=0, **budget)
    found, along = call(keep_runs=True), "step" if "steps" in budget else "episode"
    for name in (name.removesuffix("_runs") for name in found if name.endswith("_runs")):
        for key, runs in (
            (name, found[f"{name}_runs"]),
            (f"{name}_avg", found[f"{name}_runs"].mean(along)),
        ):
            assert_allclose(found[key], runs.mean("run"), atol=1e-12)
            assert_allclose(
                found[f"{key}_sem"], runs.std("run", ddof=1) / np.sqrt(budget["runs"]), atol=1e-12
            )
    xarray.testing.assert_identical(call(), found[list(call())])


def test_a_small_spread_around_a_large_mean_keeps_its_digits():
    found = sweep(
        EpsilonGreedy, "GaussianBandit-v0", runs=2000, steps=3, seed=0, env_kwargs={"means": [1e9]}
    )
    assert_allclose(found.reward_sem, 2000**-0.5, rtol=0.1)


def test_runs_are_different_problems_and_the_same_for_every_agent():
    rivals = {"a": EpsilonGreedy, "b": agents.UCB, "c": agents.GaussianThompson}
    one_arm = {"n_arms": 1, "noise": 0}
    found = sweep(rivals, TESTBED, runs=20_000, steps=1, seed=0, env_kwargs=one_arm, keep_runs=True)
    arms = found.reward_runs.values[..., 0]
    assert len(np.unique(arms)) == 20_000
    assert (arms == arms[0]).all()


def test_a_setting_does_not_depend_on_the_rest_of_the_grid():
    call = partial(sweep, NStepTD, WALK, runs=50, episodes=3, seed=1)
    wide = call({"alpha": np.linspace(0.002, 1, 500), "n": [1, 4]})
    alone = call(agent_kwargs={"alpha": 0.7, "n": 4})
    assert_allclose(wide.rms_error.sel(alpha=0.7, n=4), alone.rms_error, rtol=1e-12)


def test_the_episode_is_as_long_as_the_run():
    found = sweep(EpsilonGreedy, TESTBED, runs=300, steps=3000, seed=0, keep_runs=True)
    runs = found.reward_runs.values
    change = runs[:, 1000:1010].mean(axis=1) - runs[:, 990:1000].mean(axis=1)
    assert_near(change.mean(), 0, change.std() / np.sqrt(300))


def test_keywords_of_make_mean_the_same_on_lanes():
    keywords = {"max_episode_steps": None, "disable_env_checker": True}
    found = sweep(EpsilonGreedy, "BernoulliBandit-v0", runs=2, episodes=1, env_kwargs=keywords)
    assert found.length == 500


def test_a_vectorized_class_of_the_users_gets_lanes_and_ends_with_none_open():
    seen = []

    class Lanes:
        vectorized = True

        def __init__(self, env, seed):
            pass

        def act(self, obs):
            return np.ones(len(obs), int)

        def update(self, obs, action, reward, next_obs, terminated, truncated):
            seen.append((terminated | truncated).tolist())

    assert sweep(Lanes, WALK, runs=2, steps=4).reward.values.tolist() == [0, 0, 1, 0]
    assert seen == [[ended] * 2 for ended in (False, False, True, False, True)]


def test_a_diverging_setting_stays_and_spoils_no_other():
    call = partial(sweep, agents.TDLambda, WALK, runs=1500, episodes=30, seed=0)
    found = call({"alpha": [0.1, 1e6]})
    assert not np.isfinite(found.rms_error_avg[1])
    assert_allclose(found.rms_error[0], call().rms_error)


def test_a_measure_that_an_agent_lacks_is_nan():
    found = sweep({"td": NStepTD, "q": agents.QLearning}, WALK, runs=1, episodes=2, seed=0)
    assert np.isnan(found.rms_error_avg).values.tolist() == [False, True]
    assert np.isnan(found.reward_sem).all()


def test_each_made_environment_is_scored_against_its_own_model():
    made = iter(range(1, 1000))
    found = sweep(
        partial(NStepTD, alpha=0, policy=[1] * 7),
        lambda: walk5(right_reward=next(made)),
        runs=5,
        episodes=1,
        keep_runs=True,
    )
    assert_allclose(found.rms_error_runs, found.reward_runs)


def test_the_recorded_seed_repeats_an_unseeded_sweep():
    call = partial(sweep, EpsilonGreedy, TESTBED, runs=5, steps=5)
    first = call()
    xarray.testing.assert_identical(first, call(seed=json.loads(first.attrs["seed"])))
    assert not first.equals(call())


@pytest.mark.parametrize(
    ("agent", "grid"),
    [
        (NStepTD, {"n": [1, 10**12], "alpha": [None, 0.1, FALLING, Schedule(lambda t: 0.5)]}),
        (
            NStepTD,
            {"policy": [None, np.full((7, 2), 0.5), lambda s: 1, lambda s: 0], "n": range(1, 3)},
        ),
        (agents.MonteCarlo, {"first_visit": [False, True]}),
        (
            {"λ=½": agents.TDLambda, "b": partial(agents.TDLambda, lambda_=1)},
            {"trace": ["replacing"]},
        ),
        (NStepTD, None),
    ],
)
def test_results_survive_netcdf_and_csv(agent, grid, tmp_path):
    found = sweep(
        agent,
        WALK,
        grid,
        runs=2,
        episodes=2,
        seed=2**100,
        keep_runs=True,
        env_kwargs={"start": np.int64(2)},
    )
    found.to_netcdf(tmp_path / "r.nc", engine="scipy")
    xarray.testing.assert_identical(xarray.load_dataset(tmp_path / "r.nc", engine="scipy"), found)
    frame = pandas.read_csv(io.StringIO(found.to_dataframe().to_csv()))
    assert frame.rms_error.mean() == pytest.approx(found.rms_error.mean())


def test_memory_does_not_grow_with_runs():
    def peak(runs):
        tracemalloc.start()
        sweep(NStepTD, WALK, runs=runs, episodes=3, seed=0, n_jobs=1)
        sweep(EpsilonGreedy, TESTBED, runs=runs, steps=20, seed=0, n_jobs=1)
        return (tracemalloc.get_traced_memory()[1], tracemalloc.stop())[0]

    peak(10)
    assert peak(8192 * 12) < 1.5 * peak(8192 * 2)


SHARED = walk5()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {"alfa": [0.1]}}, "alfa"),
        ({"agent": agents.NStepSarsa, "grid": {"alfa": [0.1]}}, "alfa"),
        ({"grid": {"alpha": [0.1, -1]}}, "alpha must be finite and at least 0, got -1"),
        ({"grid": {"alpha": [0.1, np.nan]}}, "alpha"),
        ({"grid": {"alpha": [0.1, 0.1]}}, "must differ"),
        ({"grid": {"alpha": []}}, "at least one"),
        ({"grid": {"alpha": 0.1}}, "list of values"),
        ({"grid": {"n": [1, 0]}}, "n must"),
        ({"grid": {"seed": [1]}}, "cannot be a grid key"),
        ({"grid": {"n": range(10**9)}}, "at most"),
        ({"grid": {"n": [1]}, "agent_kwargs": {"n": 2}}, "given twice"),
        ({"agent": {}}, "at least one"),
        ({"agent": NStepTD(SHARED)}, "must be a class"),
        ({"env": SHARED}, "an id, or a function"),
        ({"env": lambda: SHARED}, "a new environment each time"),
        ({"env": "CartPole-v1"}, "Discrete"),
        ({"env": TESTBED}, "draws new arms"),
        (
            {"env": lambda: gymnasium.make(TESTBED), "episodes": None, "steps": 3000},
            "max_episode_steps",
        ),
        ({"env_kwargs": {"slip": 2}}, "slip"),
        ({"runs": 0}, "runs must"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"keep_runs": True}, r"would take [\d,.]+ GB"),
        ({"agent": EpsilonGreedy, "keep_values": True}, "keep_values"),
    ],
)
def test_bad_arguments_are_refused_before_the_work(arguments, message):
    # So many runs that a check which came after them would never be reached.
    with pytest.raises(ValueError, match=message):
        sweep(**{"agent": NStepTD, "env": WALK, "runs": 10**12, "episodes": 5} | arguments)


def test_progress(capsys):
    sweep(NStepTD, WALK, runs=5, episodes=2)
    assert capsys.readouterr().err == ""
    sweep(NStepTD, WALK, runs=5, episodes=2, progress=True)
    assert "sweep   0%" in capsys.readouterr().err


def test_a_history_survives_netcdf(tmp_path):
    history = agents.train(
        agents.QLearning(walk5(), epsilon=FALLING), walk5(), steps=9, record=True
    )
    history.to_netcdf(tmp_path / "h.nc", engine="scipy")
    loaded = xarray.load_dataset(tmp_path / "h.nc", engine="scipy")
    xarray.testing.assert_identical(loaded, history)
    assert_array_equal(loaded.estimate.dims, ["step", "observation", "action"])
