"""Illegal actions, and observations that have several parts."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import xarray
from gymnasium import spaces, wrappers
from helpers import MODES, TABULAR, Tabulated, Watching, modes, table, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents


def narrow():
    """Action 0 is illegal everywhere, and action 2 in state 1. Stepping either raises."""
    on, out = [(1.0, 1, 0.0, False)], [(0.5, 2, 1.0, True), (0.5, 0, 0.0, False)]
    env = Tabulated({0: {1: on, 2: on}, 1: {1: out}, 2: {}})
    env.action_space = spaces.Discrete(3)
    return env


@pytest.mark.parametrize("cls", [*TABULAR, partial(agents.QLearning, tau=1)])
def test_every_agent_takes_only_legal_actions(cls):
    agent = cls(narrow(), seed=0)
    assert agent.legal.tolist()[:2] == [[False, True, True], [False, True, False]]
    agents.train(agent, narrow(), steps=300, seed=0)
    assert np.isfinite(table(agent)).all()
    if hasattr(agent, "probabilities"):
        assert_allclose(agent.probabilities(1), [0, 1, 0])


@pytest.mark.parametrize("cls", [agents.QLearning, agents.ExpectedSarsa])
def test_an_illegal_actions_estimate_is_never_bootstrapped_from(cls):
    agent = cls(narrow(), alpha=1, epsilon=0.5, initial=[9, 2, 7])
    agent.update(0, 1, 0.0, 1, False, False)
    assert agent.q[0, 1] == 2
    assert_allclose(cls(narrow(), epsilon=0.5, initial=[9, 2, 7]).probabilities(0), [0, 0.25, 0.75])


def test_compiled_code_masks_alike():
    def work():
        env = narrow()
        env.metadata = {"step_samples_P": True}
        agents.train(agent := agents.QLearning(env, epsilon=0.5, seed=0), env, steps=99, seed=0)
        return agent.q

    assert_array_equal(*modes(work))


def split(kind):
    """Return the 6-state walk, with observation s shown as (s // 4 + 5, s % 4)."""
    space, form = spaces.MultiDiscrete([2, 4], start=[5, 0]), np.array
    if kind == "tuple":
        space, form = spaces.Tuple([spaces.Discrete(2, start=5), spaces.Discrete(4)]), tuple
    return wrappers.TransformObservation(
        walk5(n_states=6), lambda s: form([s // 4 + 5, s % 4]), space
    )


@pytest.mark.parametrize("cls", TABULAR)
@pytest.mark.parametrize("kind", ["tuple", "array"])
def test_a_product_is_learned_as_its_numbering_is(cls, kind):
    found = []
    for env in split(kind), walk5(n_states=6):
        agent = cls(env, seed=0)
        found += [agents.train(agent, env, steps=60, seed=0, record=True).estimate, table(agent)]
    assert found[0].dims[:3] == ("step", "observation_0", "observation_1")
    assert found[1].shape[:2] == (2, 4)
    assert_array_equal(found[0].values.ravel(), found[2].values.ravel())
    assert_array_equal(found[1].ravel(), found[3].ravel())


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["tuple", "array"])
def test_a_product_in_lanes(kind, mode):
    def learned(make):
        env = gymnasium.vector.SyncVectorEnv([make] * 2, autoreset_mode=mode)
        agents.train(agent := agents.QLearning(env, seed=0), env, episodes=4, seed=0)
        return agent.q

    assert_array_equal(
        learned(partial(split, kind)), learned(partial(walk5, n_states=6)).reshape(2, 2, 4, 2)
    )


def test_blackjack_works_as_it_comes():
    env = gymnasium.make("Blackjack-v1")
    agent = agents.MonteCarlo(env, policy=lambda obs: int(obs[0] < 20), seed=0)
    agents.train(agent, env, episodes=3000, seed=0)
    assert agent.values.shape == (32, 11, 2)
    assert agent.values[21, 1:, 0].mean() > 0.7 > -0.3 > agent.values[16, 1:, 0].mean()
    for obs in 5, (5, 1), (40, 1, 0):
        with pytest.raises(ValueError, match="obs must be"):
            agent.act(obs)
    sticks = np.zeros((32, 11, 2), int)
    settings = {"policy": sticks, "initial": np.arange(32).reshape(32, 1, 1)}
    found = agents.sweep(
        agents.NStepTD, "Blackjack-v1", runs=2, episodes=2, agent_kwargs=settings, keep_values=True
    )
    assert (found.length == 1).all()
    xarray.testing.assert_equal(
        found.estimate[31, 0, 0].reset_coords(drop=True), xarray.DataArray(31.0)
    )


def test_a_wrapper_that_hides_the_legal_actions_is_pointed_out():
    with pytest.warns(UserWarning, match="Watching may change.*illegal"):
        agents.QLearning(Watching(narrow()))
    assert not agents.QLearning(wrappers.ClipReward(narrow(), 0, 1)).legal.all()
