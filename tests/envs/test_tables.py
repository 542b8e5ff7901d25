"""Tables and grids, against Gymnasium's own problems and cases worked by hand."""

import json
from functools import partial

import gymnasium
import numpy as np
import pytest
from helpers import CLIFF, TAXI, assert_near
from numpy.testing import assert_allclose
from scipy import sparse

import agents

tabular, grid = partial(gymnasium.make, "Tabular-v0"), partial(gymnasium.make, "TextGrid-v0")
UP, RIGHT, DOWN, LEFT = range(4)
# Wait (action 0) or cut a forest of three ages, which a fire may reset.
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
YIELDS = np.array([[0, 0], [0, 1], [4, 2]])


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", CLIFF, TAXI, "RandomWalk5-v0", "Gambler-v0"])
def test_a_model_keeps_its_values_as_toy_text_as_json_and_as_arrays(env_id):
    source = gymnasium.make(env_id).unwrapped
    wanted, start = agents.action_values(source, gamma=0.9), source.initial_state_distrib
    saved = json.loads(json.dumps(source.P, default=lambda number: number.item()))
    P, R = agents.model_arrays(source)
    assert_allclose(P.sum(axis=2), 1)
    for keywords in {"P": source.P}, {"P": saved}, {"P": P, "R": R}:
        found = agents.action_values(tabular(start=start, **keywords), gamma=0.9)
        assert_allclose(found, wanted, atol=1e-12)


def test_every_layout_of_arrays_is_read():
    by_move = np.broadcast_to(YIELDS.T[..., None], FOREST.shape)
    sparse_P, sparse_R = ([sparse.csr_matrix(m) for m in x] for x in (FOREST, by_move))
    wanted = np.linalg.solve(np.eye(3) - 0.9 * FOREST[0], YIELDS[:, 0])  # Waiting is best.
    for P in FOREST, FOREST.tolist(), sparse_P:
        for R in YIELDS, YIELDS[:, 0], by_move, sparse_R:
            assert_allclose(agents.optimal_values(tabular(P=P, R=R), 0.9), wanted)


def test_a_state_that_absorbs_or_has_no_actions_ends_the_episode():
    arrays = {"P": [[[1, 0], [1, 0]]], "R": [0, 3]}
    for keywords in arrays, {"P": {0: {}, 1: {0: [(1, 0, 3, False)]}}}:
        env = tabular(**keywords)
        assert env.reset()[0] == 1
        assert env.step(0)[:4] == (0, 3, True, False)


def test_both_forms_sample_starts_outcomes_and_noise():
    chances, n = np.array([0.2, 0.5, 0.3]), 6000
    P = [[[(p, after, after, True) for after, p in enumerate(chances)]] * 2] * 3
    keywords = {"P": P, "start": {0: 0.25, 2: 0.75}, "noise": {(2, 1): 3}}
    env, lanes = tabular(**keywords), gymnasium.make_vec("Tabular-v0", n, **keywords)
    env.reset(seed=0)
    actions = np.arange(n) % 2
    one_by_one = np.array([(env.reset()[0], *env.step(a)[:2]) for a in actions]).T
    for first, after, reward in one_by_one, (lanes.reset(seed=0)[0], *lanes.step(actions)[:2]):
        assert_near([np.mean(first == s) for s in range(3)], [0.25, 0, 0.75], 0.5 / np.sqrt(n))
        assert_near([np.mean(after == s) for s in range(3)], chances, 0.5 / np.sqrt(n))
        is_noisy, noise = (first == 2) & (actions == 1), reward - after
        assert not noise[~is_noisy].any()
        assert_near(
            [noise[is_noisy].mean(), noise[is_noisy].std()], [0, 3], 3 / is_noisy.sum() ** 0.5
        )
    assert env.unwrapped.P[2][1] == P[2][1]


def test_an_illegal_stake_is_taken_as_the_nearest_legal_one():
    env = gymnasium.make("Gambler-v0", goal=10, heads=1, start=2)
    assert env.reset()[1]["action_mask"].tolist() == [0, 1, 1, 0, 0, 0]
    assert list(env.unwrapped.P[2]) == [1, 2]
    assert [env.step(stake)[:3] for stake in (0, 5)] == [(3, 0, False), (6, 0, False)]
    assert env.step(3)[4]["action_mask"].tolist() == [0, 1, 0, 0, 0, 0]
    assert env.step(5)[:3] == (10, 1, True)


def test_a_slippery_grid_is_frozen_lake():
    lake = gymnasium.make("FrozenLake8x8-v1").unwrapped
    rules = {"step_reward": 0, "rewards": {"F": 0, "G": 1}, "goals": "GH", "slip": 2 / 3}
    P, R = agents.model_arrays(grid(layout=lake.desc.astype(str), **rules))
    wanted = agents.model_arrays(lake)
    assert_allclose(P[::-1], wanted[0])
    assert_allclose(R[:, ::-1], wanted[1])


def test_the_windy_grid_follows_the_textbook_rule():
    P = gymnasium.make("WindyGrid-v0", king_moves=True).unwrapped.P
    moves = [(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]
    for row, column, a in np.ndindex(7, 10, 8):
        r = row + moves[a][0] - int("0001112210"[column])
        after = 10 * np.clip(r, 0, 6) + np.clip(column + moves[a][1], 0, 9)
        if (row, column) != (3, 7):
            assert P[10 * row + column][a] == [(1, after, -1, after == 37)]


def test_walls_stop_moves_and_wind_and_need_no_policy():
    env = grid(layout=["G.", "#.", "..", "S$"], wind=[9, 0], rewards={"$": 5}, render_mode="ansi")
    env.reset()
    assert [env.step(a)[0] for a in (UP, RIGHT, DOWN, DOWN, DOWN)] == [4, 1, 3, 5, 7]
    assert env.render() == "G.\n#.\n..\nS@\nstate 7, after down paid 5\n"
    assert_allclose(agents.state_values(grid(layout="GS#"), {1: LEFT}), [0, -1, 0])


@pytest.mark.parametrize(
    "layout",
    [
        "\n\n    S.#\n    ..G\n    \n",
        "S.#\n\t\t..G  ",
        "\ufeffS.#\r\n..G\r\n",
        "S.#\r..G",
        "\xa0S . #\n\xa0. . G",
        "S,.,#\n.,.,G\n,,",
        "S\t.\t#\n.\t.\tG",
        ["", " S.#\r\n", " ..G\r\n", "\n"],
        [list("S.#"), list("..G")],
    ],
)
def test_a_layout_works_as_pasted(layout):
    assert grid(layout=layout).metadata["layout"] == ("S.#", "..G")


def test_starts_are_the_marked_cells_or_else_all():
    for layout, wanted in ("S.SG", [0.5, 0, 0.5, 0]), (".#.G", [0.5, 0, 0.5, 0]):
        assert grid(layout=layout).unwrapped.initial_state_distrib.tolist() == wanted


def one(*outcomes):
    return {"P": {0: {0: [(1, 1, 0, False)]}, 1: {2: list(outcomes)}}}


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("Tabular", one((0.5, 0, 0, False)), "state 1, action 2: .* sum to 1, got 0.5"),
        ("Tabular", one((1.5, 0, 0, False), (-0.5, 1, 0, False)), "state 1, action 2: .* -0.5"),
        ("Tabular", one((np.nan, 0, 0, False)), "state 1, action 2: probabilities"),
        ("Tabular", one((1, 0, np.nan, False)), "state 1, action 2: a reward must be finite"),
        ("Tabular", one((1, 7, 0, False)), "state 1, action 2: P has no entry for next state 7"),
        ("Tabular", one((1, -1, 0, True)), "state 1, action 2: a next state"),
        ("Tabular", one((1, 0, True, -3)), "state 1, action 2: terminated must be"),
        ("Tabular", one((1, 0, 0)), "state 1, action 2: P must hold a list of"),
        ("Tabular", one((1, 10**12, 0, True)), "states must be at most 1,000,000"),
        ("Tabular", {"P": {"home": {}}}, "a state in P must be a whole number"),
        ("Tabular", {"P": {}}, "at least one outcome"),
        ("Tabular", {"P": FOREST}, "needs its rewards, as R="),
        ("Tabular", {"P": FOREST * 2, "R": YIELDS}, "state 0, action 0: .* sum to 1, got 2"),
        ("Tabular", {"P": FOREST.swapaxes(0, 1), "R": YIELDS}, r"\(actions, states, states\)"),
        ("Tabular", {"P": FOREST, "R": YIELDS.T}, r"R must have shape \(3, 2\)"),
        ("Tabular", {"start": 4}, "start must be a whole number from 0 to 3"),
        ("Tabular", {"start": [1, 1, 0, 0]}, "4 probabilities that sum to 1"),
        ("Tabular", {"noise": {(0, 2): 1}}, "an action in noise"),
        ("Tabular", {"noise": [0, -1, 0, 0]}, "noise of state 1, action 0 must be at least 0"),
        ("TextGrid", {"layout": "\nS..\n.G"}, "ragged: row 2, .* has 2 cells, and row 1 has 3"),
        ("TextGrid", {"layout": "S..\n.Gx"}, "'x' at row 2, column 3"),
        ("TextGrid", {"layout": "S .\n..G"}, "' ' at row 1, column 2"),
        ("TextGrid", {"layout": " \n"}, "at least one cell"),
        ("TextGrid", {"layout": "#G"}, "neither a wall nor a goal"),
        ("TextGrid", {"layout": 5}, "layout must be a string"),
        ("TextGrid", {"layout": ["." * 1001] * 1000}, "cells must be at most 1,000,000"),
        ("TextGrid", {"wind": [1, 0]}, "each of 4 columns"),
        ("TextGrid", {"rewards": {"#": -1}}, "a key of rewards"),
        ("TextGrid", {"slip": 2}, "slip"),
        ("Gambler", {"goal": 10**6}, "goal"),
        ("Gambler", {"start": 100}, "start must be a whole number from 1 to 99"),
    ],
)
def test_bad_input_is_refused_with_its_place(name, keywords, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(f"{name}-v0", **keywords)


@pytest.mark.parametrize(
    "layout",
    ["S,,,\n,#,,\n,,,G", "S,.,\n,.,G", "S   \n   G", "S   G", "S\t\tG", [["S", " ", " ", "G"]]],
)
def test_blank_cells_are_not_dropped(layout):
    with pytest.raises(ValueError, match="blank cells"):
        gymnasium.make("TextGrid-v0", layout=layout)


def test_letters_may_stand_far_apart():
    found = grid(layout="S  F  F\nF  F  G", rewards={"F": -1})
    assert found.metadata["layout"] == ("SFF", "FFG")


def test_a_cost_for_every_state_may_cover_the_end():
    env = gymnasium.make("Tabular-v0", P=[[[0, 1], [0, 0]]], R=[-1, -1])
    assert agents.optimal_values(env).tolist() == [-1, 0]


@pytest.mark.parametrize("R", [[0, 1], [[0], [1]]])
def test_a_reward_that_no_action_pays_is_refused(R):
    with pytest.raises(ValueError, match="state 1 has a reward"):
        gymnasium.make("Tabular-v0", P=[[[0, 1], [0, 0]]], R=R)
