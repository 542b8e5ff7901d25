"""Each study's known values or its claim, most at a reduced size.

The quoted values come from an independent implementation, with standard errors of their own.
"""

from functools import cache

import numpy as np
import pytest
from helpers import assert_near

from gym_randomwalk import experiments
from gym_randomwalk.experiments import output

REDUCED = {"exercise-2.5": 300, "fig-2.5": 400, "fig-2.6": 300, "fig-9.5": 2, "fig-9.10": 2}
REDUCED |= {"fig-9.2": 30, "fig-12.3": 30, "fig-12.6": 30, "fig-12.8": 30}
REDUCED |= {"example-6.5": 100, "fig-8.2": 300}


@cache
def result(name):
    return experiments.run(name, runs=REDUCED.get(name))


def data(name):
    return result(name).data


def assert_quoted(found, measure, wanted, their_sem):
    assert_near(found[measure], wanted, np.hypot(found[f"{measure}_sem"], their_sem))


def assert_best_shares(found, last, wanted, runs):
    shares = found.optimal.tail(step=last).mean("step")
    assert_near(shares, wanted, 0.5 / np.sqrt(runs), sigmas=3.5)  # 0.5 bounds a share's spread.


def at_best_alpha(found):
    return found.sel(alpha=found.rms_error_avg.idxmin("alpha"))


@pytest.mark.parametrize("name", [n for n, s in experiments.STUDIES.items() if not s.needs_torch])
def test_every_study_has_labelled_axes_a_table_and_tidy_data(name):
    study, (found, figure) = experiments.find(name), result(name)
    assert all(ax.get_xlabel() and ax.get_ylabel() and ax.has_data() for ax in figure.axes)
    assert (study.title + output.table(study, found)).isascii()
    frame = output.tidy(found, study.exported)
    first = study.exported[0]
    assert frame[first].count() == found[first].count()
    assert not frame.duplicated([column for column in frame if column in found.dims]).any()


def test_n_step_td():
    found = data("n-step-td")
    wanted = [
        [0.4624, 0.3211, 0.3968],
        [0.4242, 0.2742, 0.5036],
        [0.3832, 0.3487, 0.6106],
        [0.3701, 0.4751, 0.7007],
    ]
    assert_quoted(found.sel(alpha=[0.1, 0.5, 1]), "rms_error_avg", wanted, 3e-4)
    assert_quoted(at_best_alpha(found), "rms_error_avg", [0.3011, 0.2723, 0.2974, 0.3467], 3e-4)
    assert np.abs(at_best_alpha(found).alpha - [0.68, 0.46, 0.29, 0.18]).max() < 0.025


def test_td_lambda():
    found = data("td-lambda")
    assert_quoted(at_best_alpha(found), "rms_error_avg", [0.3014, 0.2630, 0.3118, 0.3636], 6e-4)
    assert found.rms_error_avg.sel(lambda_=0.9, alpha=1) > 100


def test_bandit():
    found = data("bandit")
    assert_quoted(found, "reward_avg", [5.393, 8.105, 8.341, 7.379, 8.033, 8.846], 0.013)
    assert_best_shares(found, 100, [0.11, 0.76, 0.81, 0.25, 0.42, 0.74], 2000)
    totals = found.one_run_mean_reward.sel(agent="epsilon=0.2") * found.step
    assert set(np.diff(totals, prepend=0).round(6)) <= set(range(11))


def test_n_step_updates():
    found = data("n-step-updates")
    for n in found.n.values:
        changed = set(np.flatnonzero(found.change.sel(n=n)) + 1)
        assert changed == set(found.position.values[:-1][-n:])


def test_bias_and_variance():
    found = data("n-step-bias-variance")
    assert np.diff(found.bias).max() < 1e-12 < found.bias[0] - found.bias[-1]
    assert np.diff(found.variance).min() > -1e-12
    for name in "bias", "variance":
        assert_quoted(found, f"sampled_{name}", found[name].values, 0)


def test_the_testbed():
    arms, found = data("fig-2.1"), data("fig-2.2")
    assert_near(arms.reward.mean("pull"), arms.true_mean.values, 2000**-0.5)
    assert_quoted(found, "reward_avg", [1.024, 1.195, 1.310], 0.004)
    assert_best_shares(found, 100, [0.36, 0.60, 0.80], 2000)
    assert_near(found.reward_avg + found.regret_avg, 1.539, 0.59 / np.sqrt(2000))


def test_optimism_starts_worse_and_ends_better():
    optimistic, realistic = data("fig-2.3").optimal.values
    assert optimistic[20:100].mean() < realistic[20:100].mean() - 0.05
    assert optimistic[-100:].mean() > realistic[-100:].mean() + 0.05


def test_ucb_spikes_at_step_11():
    ucb = data("fig-2.4").sel(agent="UCB c=2").head(step=13)
    assert ucb.reward.idxmax() == 11
    assert_near(ucb.optimal[:10], 0.1, 0.3 / np.sqrt(2000))


def test_a_baseline_helps():
    shares = data("fig-2.5").optimal_avg.values
    assert shares[:2].min() > shares[2:].max() + 0.1


def test_every_parameter_is_best_at_a_middling_value():
    for curve in data("fig-2.6").reward_avg:
        tried = curve.dropna("parameter").values
        assert 0 < tried.argmax() < len(tried) - 1


def test_a_constant_step_size_tracks_drift():
    assert_best_shares(data("exercise-2.5"), 1000, [0.47, 0.76], 300)


def test_td_beats_monte_carlo():
    found, batch = data("example-6.2"), data("fig-6.2")
    assert np.allclose(found.true_value, np.arange(1, 6) / 6)
    assert found.rms_error_avg[:3].max() < found.rms_error_avg[3:].min()
    assert (batch.rms_error[0, 5:] < batch.rms_error[1, 5:]).all()


def test_n_step_td_on_19_states():
    best = at_best_alpha(data("fig-7.2").isel(n=slice(6)))
    assert_quoted(best, "rms_error_avg", [0.3456, 0.2776, 0.2642, 0.2767, 0.3119, 0.3616], 6e-4)


@pytest.mark.parametrize("name", ["fig-12.3", "fig-12.6", "fig-12.8", "fig-9.2"])
def test_the_best_bootstrapping_is_between_the_extremes(name):
    best = data(name).rms_error_avg.min("alpha").values
    assert best.min() < min(best[0], best[-1]) - 0.04


def test_only_accumulating_traces_diverge():
    assert data("fig-12.8").rms_error_avg.max() < 1 < data("fig-12.6").rms_error_avg.max()


def test_the_uniform_policy_on_the_grid():
    found = data("fig-4.1")
    assert found.value.sel(sweeps="limit")[:4].values == pytest.approx([0, -14, -20, -22])
    assert found.greedy.sel(sweeps="3").values.tolist() == found.greedy[-1].values.tolist()


def test_the_gambler_may_always_stake_boldly():
    found = data("fig-4.3")
    assert found.value[-1].sel(capital=[25, 50, 75]).values == pytest.approx([0.16, 0.4, 0.64])
    assert found.is_optimal.sel(stake=np.minimum(found.capital, 100 - found.capital)).all()
    assert np.flatnonzero(found.is_optimal.sel(capital=51)).tolist() == [1, 49]


def test_sarsa_nears_the_shortest_paths_in_the_wind():
    found = data("example-6.5")
    assert found.shortest.values.tolist() == [15, 7]
    assert (found.length.min("episode") > found.shortest).all()
    assert (found.length.tail(episode=100).mean("episode") < found.shortest + 7).all()


def test_the_cliff():
    assert_quoted(data("example-6.6"), "late_reward", [-26.5, -50.3], 0.2)


def test_maximization_bias():
    found = data("fig-6.5")
    assert_quoted(found, "left_avg", [0.378, 0.116], 0.001)
    assert_quoted(found.isel(agent=0, episode=found.left[0].argmax("episode")), "left", 0.94, 0.003)


def test_planning_shortens_the_third_episode():
    found = data("fig-8.2")
    assert found.shortest == 14
    assert_quoted(found.sel(episode=3), "length", [528, 62, 17.6], np.array([14, 1.3, 0.1]))


def test_aggregation_finds_each_groups_weighted_mean_and_td_falls_short_of_it():
    found = data("fig-9.1")
    assert found.true_value[0] == pytest.approx(-0.92196, abs=5e-6)
    values, weights = (found[k].values.reshape(10, 100) for k in ("true_value", "distribution"))
    # Each episode moves a group by about 2e-5 * 10 visits, which leaves a spread near 0.015.
    assert_near(found.estimate[::100], np.average(values, 1, weights), 0.015)
    assert data("fig-9.2").estimate[-1] < found.estimate[-1] - 0.05


def test_fourier_beats_polynomials_and_many_tilings_beat_one():
    bases, tilings = (
        data(n).rms_error.tail(episode=1000).mean("episode") for n in ("fig-9.5", "fig-9.10")
    )
    assert bases[3:].max() < bases[:3].min()
    assert tilings[1] < tilings[0]
