"""Dynamic programming against plain loops over `P`, and the pictures of its results."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from helpers import CLIFF, TAXI
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from numpy.testing import assert_allclose

import agents

tabular = partial(gymnasium.make, "Tabular-v0")


def plain_sweep(P, v, gamma, combine):
    def q(outcomes):
        return sum(p * (r + gamma * v[after] * (not end)) for p, after, r, end in outcomes)

    return np.array([combine([q(outcomes) for outcomes in P[s].values()]) for s in sorted(P)])


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "Tabular-v0", "TextGrid-v0"])
@pytest.mark.parametrize(
    ("method", "exact", "combine"),
    [
        (agents.policy_evaluation, agents.state_values, np.mean),
        (agents.value_iteration, agents.optimal_values, max),
    ],
)
def test_each_iterate_is_a_plain_sweep_and_a_horizon(env_id, method, exact, combine):
    env = gymnasium.make(env_id)
    values = method(env, gamma=0.9, sweeps=8).value.values
    assert len(values) == 9
    assert not values[0].any()
    for k in range(1, 9):
        assert_allclose(values[k], plain_sweep(env.unwrapped.P, values[k - 1], 0.9, combine))
        assert_allclose(values[k], exact(env, gamma=0.9, horizon=k))


@pytest.mark.parametrize("gamma", [0, 0.95, 1])
@pytest.mark.parametrize("env_id", ["FrozenLake8x8-v1", CLIFF, TAXI, "DynaGrid-v0", "Gambler-v0"])
def test_all_three_end_at_the_exact_answers(env_id, gamma):
    env = gymnasium.make(env_id)
    best, steps = agents.optimal_values(env, gamma), agents.policy_iteration(env, gamma)
    assert_allclose(steps.value[0], agents.state_values(env, gamma=gamma))
    assert steps.value.diff("iteration").values.min(initial=0) > -1e-9
    followed = agents.policy_evaluation(env, agents.optimal_policy(env, gamma), gamma)
    for found in steps, followed, agents.value_iteration(env, gamma):
        assert_allclose(found.value[-1], best, atol=1e-9)
    assert_allclose(agents.state_values(env, steps.policy[-1], gamma), best, atol=1e-9)


def test_policy_iteration_finds_that_never_ending_is_best():
    env = tabular(P=[[[(1, 0, -1, True)], [(1, 0, 0, False)]]])
    assert agents.policy_iteration(env, policy=[0]).value.values.tolist() == [[-1], [0]]


def test_values_within_a_time_limit():
    lake = gymnasium.make("FrozenLake-v1")
    assert agents.optimal_values(lake, horizon=100)[0] == pytest.approx(0.7442, abs=5e-5)
    assert_allclose(agents.optimal_values(lake, horizon=10**6), agents.optimal_values(lake))
    assert agents.action_values(tabular(), horizon=1)[:2].tolist() == [[-np.inf, 0], [1, 0]]
    assert agents.action_values(tabular(), horizon=2)[:2].tolist() == [[-np.inf, 0.5], [1, 1.6]]


def test_sweeps_that_cannot_reach_the_answer_say_so():
    endless = tabular(P=[[[(1, 0, 1, False)]]])
    assert agents.optimal_values(endless, horizon=7) == 7
    with pytest.raises(ValueError, match="not finite"):
        agents.value_iteration(endless)
    # Wait, and borrow 1 at the last step: the debt of 2 never falls due.
    loan = tabular(P=[[[(1, 0, 0, False)], [(1, 1, 1, False)]], [[(1, 2, -2, True)]]])
    with pytest.raises(ValueError, match="settle away from the exact values"):
        agents.value_iteration(loan)
    with pytest.raises(ValueError, match="sweeps must be"):
        agents.value_iteration(loan, sweeps=10**9)
    with pytest.raises(ValueError, match="horizon must be"):
        agents.state_values(loan, horizon=0)


def test_arrays_gain_a_state_for_ends_that_are_not_exits():
    P, R = agents.model_arrays(tabular(P=[[[(0.25, 0, 4, True), (0.75, 0, 0, False)]]]))
    assert (P.tolist(), R.tolist()) == ([[[0.75, 0.25], [0, 1]]], [[1], [0]])


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("RandomWalk5-v0", {}),
        ("TextGrid-v0", {"king_moves": True, "layout": ["S$#", "..G"], "rewards": {"$": -3}}),
        ("FrozenLake-v1", {"is_slippery": False}),
        (CLIFF, {}),
    ],
)
def test_a_picture_has_each_value_in_its_cell_and_arrows_that_lead_on(env_id, keywords):
    env = gymnasium.make(env_id, **keywords)
    values, policy = agents.optimal_values(env, 0.9), agents.optimal_policy(env, 0.9)
    ax = agents.plot_values(env, values, policy, Figure().subplots())
    ax.figure.draw_without_rendering()
    image = ax.images[-1].get_array()
    assert_allclose(image.compressed(), values[~np.ma.getmaskarray(image).ravel()])
    (arrows,) = (each for each in ax.collections if isinstance(each, Quiver))
    assert len(arrows.X) >= 4
    for x, y, right, down in zip(arrows.X, arrows.Y, arrows.U, arrows.V, strict=True):
        s = round(y) * image.shape[1] + round(x)
        after = s + np.sign(down) * image.shape[1] + np.sign(right)
        assert env.unwrapped.P[s][policy[s]][0][1] == after


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(ValueError, match="must be a walk, a text grid"):
        agents.plot_values(gymnasium.make(TAXI), np.zeros(500))
    with pytest.raises(ValueError, match=r"values must have shape \(12,\) or \(12, 4\)"):
        agents.plot_values(gymnasium.make("TextGrid-v0"), np.zeros(5))
