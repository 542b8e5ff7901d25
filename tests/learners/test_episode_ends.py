"""Hand-worked episodes on the 5-state walk, and what every agent does when one ends."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import (
    CONTROL,
    DRAW_TO_LEARN,
    LOSE,
    MODES,
    ON_LINE,
    TABULAR,
    WIN,
    feed,
    path,
    table,
    walk5,
)
from numpy.testing import assert_allclose, assert_array_equal

import agents


def looking_back(cls):
    return partial(cls, n=3) if hasattr(cls, "n") else cls


@pytest.mark.parametrize(
    ("n", "episode", "wanted"),
    [
        (2, WIN, [0.405, 0.9, 1]),
        (3, path("CDE", "cut"), [0.405, 0.45, 0.5]),
        (3, path("CDC", "cut"), [0.405, 0.3645, 0.5]),
    ],
)
def test_n_step_td(n, episode, wanted):
    agent = feed(agents.NStepTD(walk5(), n=n, gamma=0.9, alpha=1, initial=0.5), episode)
    assert_allclose(agent.values[3:6], wanted)


def test_sarsa_with_n_past_the_end():
    agent = feed(agents.NStepSarsa(walk5(), n=8, gamma=0.9, alpha=0.5), WIN)
    assert_allclose(agent.q[3:6], [[0, 0.405], [0, 0.45], [0, 0.5]])


def test_traces_end_with_their_episode():
    agent = feed(agents.TDLambda(walk5(), lambda_=0.8, alpha=0.1), WIN)
    assert_allclose(agent.values[3:6], [0.064, 0.08, 0.1])
    assert_allclose(feed(agent, LOSE).values[3:6], [0.0576, 0.08, 0.1])


@pytest.mark.parametrize("cls", [*ON_LINE, agents.LambdaReturn, *CONTROL])
@pytest.mark.parametrize(("flags", "wanted"), [((1, 0), 1), ((1, 1), 1), ((0, 1), 6)])
def test_only_termination_stops_bootstrapping(cls, flags, wanted):
    agent = feed(cls(walk5(), alpha=1, initial=5), [(5, 1, 1.0, 6, *map(bool, flags))])
    if cls is agents.DoubleQLearning:  # One of its two tables has moved.
        wanted = (wanted + 5) / 2
    assert np.ravel(table(agent)[5])[-1] == pytest.approx(wanted)


# Dyna-Q's model is meant to outlive an episode.
@pytest.mark.parametrize(
    "cls", [*ON_LINE, agents.LambdaReturn, *(c for c in CONTROL if c is not agents.DynaQ)]
)
@pytest.mark.parametrize("first", [WIN, path("CDE", "cut")])
def test_nothing_spills_into_the_next_episode(cls, first):
    make = partial(looking_back(cls), walk5(), alpha=0.5, gamma=0.9)
    agent = feed(make(initial=0.5), first)
    fresh = make(initial=table(agent))
    assert_allclose(table(feed(agent, LOSE)), table(feed(fresh, LOSE)))


@pytest.mark.parametrize("cls", [agents.NStepSarsa, agents.SarsaLambda])
@pytest.mark.parametrize(("action", "wanted"), [(0, 2), (1, 7)])
def test_sarsa_bootstraps_from_the_action_really_taken(cls, action, wanted):
    initial = np.zeros((7, 2))
    initial[4] = 2, 7
    agent = feed(cls(walk5(), epsilon=1, alpha=1, initial=initial), WIN[:1])
    assert agent.q[3, 1] == 0
    assert feed(agent, [(4, action, 0.0, 3, False, False)]).q[3, 1] == wanted


def test_batch_td_keeps_a_value_that_the_data_leave_open():
    agent = feed(agents.BatchTD(walk5(), initial=0.5), path("CDC", "cut"))
    assert_allclose(agent.values, 0.5)
    assert_allclose(feed(agent, WIN).values[3:6], 1)


@pytest.mark.parametrize("cls", TABULAR)
def test_end_episode_is_a_truncation(cls):
    steps = [(s, a, 0.5, after, False, False) for s, a, _, after, _, _ in path("CDCB", "cut")]
    by_hand = feed(looking_back(cls)(walk5(), seed=0), WIN, steps)
    by_hand.end_episode()
    by_hand.end_episode()
    flagged = feed(looking_back(cls)(walk5(), seed=0), WIN, steps[:-1], [(*steps[-1][:5], True)])
    assert_array_equal(table(feed(by_hand, LOSE)), table(feed(flagged, LOSE)))


@pytest.mark.parametrize("cls", TABULAR)
@pytest.mark.parametrize("mode", MODES)
def test_each_lane_is_a_single_agent_and_autoresets_are_skipped(cls, mode):
    keywords = {"step_reward": 0.25, "max_episode_steps": 20}
    env, make = (
        gymnasium.make_vec("RandomWalk5-v0", 4, autoreset_mode=mode, **keywords),
        looking_back(cls),
    )
    each = {"alpha": np.linspace(0.1, 0.4, 4)} if cls in ON_LINE + CONTROL else {}
    agent = make(env, seed=0, **each)
    singles = [make(walk5(), **{k: v[i] for k, v in each.items()}) for i in range(4)]
    obs, resetting = env.reset(seed=0)[0], np.zeros(4, bool)
    for _ in range(200):
        actions = agent.act(obs)
        after, rewards, terminated, truncated, info = env.step(actions)
        step = obs, actions, rewards, info.get("final_obs", after), terminated, truncated
        agent.update(*step)
        for i in np.flatnonzero(~resetting):
            singles[i].update(*(part[i] for part in step))
        obs, ended = after, terminated | truncated
        resetting = ended & (mode is AutoresetMode.NEXT_STEP)
        if mode is AutoresetMode.DISABLED and ended.any():
            obs = env.reset(options={"reset_mask": ended})[0]
    assert table(agent).any()
    if cls in DRAW_TO_LEARN:  # A lane has other random numbers, so only the totals must agree.
        assert agent.counts.sum(axis=(1, 2)).tolist() == [each.counts.sum() for each in singles]
    else:
        assert_allclose(table(agent), [table(single) for single in singles], atol=1e-12)


def test_end_episode_forgets_a_pending_autoreset():
    agent = agents.EpsilonGreedy(gymnasium.make_vec("BernoulliBandit-v0", 1))
    agent.update([0], [0], [1.0], [0], [False], [True])
    agent.end_episode()
    agent.update([0], [0], [1.0], [0], [False], [False])
    assert agent.counts.sum() == 2


def test_the_mode_is_read_from_the_attribute_and_not_from_shared_metadata():
    def make(mode):
        keywords = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
        return gymnasium.make_vec("FrozenLake-v1", 1, **keywords)

    same, following = make(AutoresetMode.SAME_STEP), make(AutoresetMode.NEXT_STEP)
    same.metadata = following.metadata  # As in Gymnasium 1.1.
    for env, learned in (gymnasium.wrappers.vector.DictInfoToList(same), 2), (following, 1):
        agent = feed(agents.EpsilonGreedy(env), [([0], [0], [1.0], [0], [True], [False])] * 2)
        assert agent.counts.sum() == learned
