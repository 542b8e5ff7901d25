from pathlib import Path

import gymnasium
import numpy as np
import pytest
import xarray
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import agents


@pytest.fixture(scope="module")
def result():
    grid = {"n": [1, 4], "alpha": [0.5, 0.1, 0.9]}
    return agents.sweep(agents.NStepTD, "RandomWalk5-v0", grid, runs=20, episodes=3, seed=0)


@pytest.fixture
def ax():
    return Figure().subplots()


def band(ax):
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    return heights.min(), heights.max()


def test_lines_and_bands_are_the_data(result, ax):
    assert agents.plot(result, "rms_error_avg", x="alpha", hue="n", ax=ax) is ax
    first = result.sel(n=1).sortby("alpha")
    mean, sem = first.rms_error_avg, first.rms_error_avg_sem
    assert_allclose(ax.lines[0].get_xydata(), np.c_[first.alpha, mean])
    assert_allclose(band(ax), [(mean - sem).min(), (mean + sem).max()])
    assert [text.get_text() for text in ax.get_legend().texts] == ["n = 1", "n = 4"]
    assert ax.get_xlabel() == "step size α"


def test_a_new_figure_and_the_default_roles(result):
    ax = agents.plot(result.sel(n=4), "rms_error")
    pyplot.close(ax.figure)
    assert (ax.get_xlabel(), len(ax.lines)) == ("episode", 3)


def test_runs_are_averaged(ax):
    env = gymnasium.make_vec("GaussianBandit-v0", 9)
    reward = (history := agents.train(agents.UCB(env, seed=0), env, steps=5, seed=0)).reward
    agents.plot(history, "reward", ax=ax)
    assert_allclose(ax.lines[0].get_ydata(), reward.mean("run"))
    assert band(ax)[1] == pytest.approx((reward.mean("run") + reward.std("run", ddof=1) / 3).max())


@pytest.mark.parametrize("measure", ["reward", "reward_avg"])
def test_labels_stay_text(ax, measure):
    rivals = {r"$\oops$": agents.UCB, "_mine": agents.Softmax}
    agents.plot(agents.sweep(rivals, "GaussianBandit-v0", runs=3, steps=3), measure, ax=ax)
    ax.figure.draw_without_rendering()
    texts = ax.get_legend().texts if measure == "reward" else ax.get_xticklabels()
    assert [text.get_text().strip() for text in texts] == [r"\$\oops\$", "_mine"]


def test_colours_do_not_depend_on_other_lines(result, ax):
    ax.axhline(0, color="0.5")
    agents.plot(result, "rms_error_avg", ax=ax)
    clean = agents.plot(result, "rms_error_avg", ax=Figure().subplots())
    assert ax.lines[1].get_color() == clean.lines[0].get_color()


def test_diverged_values_can_be_drawn(ax):
    grid = {"alpha": [0.1, 50, 1e6]}
    found = agents.sweep(agents.TDLambda, "RandomWalk5-v0", grid, runs=5, episodes=30, seed=0)
    agents.plot(found, "rms_error", ax=ax).figure.draw_without_rendering()
    assert_allclose(ax.lines[0].get_ydata(), found.rms_error[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"measure": "loss"}, "measure must be one of"),
        ({"measure": "rms_error_avg", "x": "episode"}, "x must be one of"),
        ({"measure": "rms_error"}, "also varies along"),
    ],
)
def test_bad_arguments(result, arguments, message):
    with pytest.raises(ValueError, match=message):
        agents.plot(result, **arguments)


@pytest.mark.parametrize(("measure", "x"), [("rms_error", None), ("rms_error_avg", "alpha")])
def test_a_diverged_setting_leaves_the_others_readable(ax, measure, x):
    grid = {"alpha": [0.05, 0.1, 0.2, 3]}
    found = agents.sweep(agents.TDLambda, "RandomWalk5-v0", grid, runs=5, episodes=10, seed=0)
    low, high = agents.plot(found, measure, x, ax=ax).get_ylim()
    tame = found[measure][:3]
    assert -0.2 < low < tame.min() < tame.max() < high < 2 < found[measure].max()


@pytest.mark.parametrize("measure", ["rms_error", "rms_error_avg"])
def test_errors_that_are_large_because_the_values_are_stay_on_the_axes(ax, measure):
    work = {"runs": 5, "episodes": 10, "seed": 0, "env_grid": {"right_reward": [1, 2, 100]}}
    found = agents.sweep(agents.NStepTD, "RandomWalk5-v0", **work)
    assert agents.plot(found, measure, ax=ax).get_ylim()[1] > found[measure].max()


def test_a_line_that_diverges_as_gamma_grows_runs_off(ax):
    lines = [[0.2, 0.25, 0.3], [0.2, 0.4, 0.6], [0.3, 1, 9]]
    found = xarray.Dataset(
        {"rms_error_avg": (("n", "gamma"), lines)},
        {"n": [1, 2, 3], "gamma": [0.5, 0.9, 1]},
        {"settings": "my own notes"},
    )
    assert 0.6 < agents.plot(found, "rms_error_avg", ax=ax).get_ylim()[1] < 2


def test_a_slow_learner_stays_on_the_axes_of_a_late_stretch(ax):
    grid = {"alpha": [0.001, 0.01, 0.02]}
    found = agents.sweep(agents.NStepTD, "RandomWalk5-v0", grid, runs=9, episodes=5000, seed=0)
    late = found.sel(episode=slice(1000, None))
    assert agents.plot(late, "rms_error", ax=ax).get_ylim()[1] > late.rms_error.max()


@pytest.mark.parametrize("lines", [3, 100])
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_the_key_lies_under_no_neighbour(lines, layout):
    grid = {"alpha": np.linspace(0.01, 1, lines)}
    found = agents.sweep(agents.NStepTD, "RandomWalk5-v0", grid, runs=2, episodes=3, seed=0)
    left, right = (figure := Figure(layout=layout)).subplots(1, 2)
    agents.plot(found, "rms_error", ax=left)
    figure.draw_without_rendering()
    key = (left.get_legend() or figure.axes[-1]).get_window_extent()
    assert not key.overlaps(right.get_window_extent())
    assert key.height < figure.bbox.height


def test_a_result_that_the_first_release_saved_is_drawn(ax):
    stored = xarray.load_dataset(
        Path(__file__).parents[1] / "stored/sweep-0.1.0.nc", engine="scipy"
    )
    agents.plot(stored.sel(alpha=0.3), "rms_error", ax=ax)
    assert_allclose([line.get_ydata() for line in ax.lines], stored.rms_error.sel(alpha=0.3))
