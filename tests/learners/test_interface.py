"""Seeds, copies, settings and bad input, for every agent."""

import copy
import pickle
import random
import tracemalloc
from functools import partial

import gymnasium
import numpy as np
import pytest
from helpers import (
    CONTROL,
    DRAW_TO_LEARN,
    LOSE,
    ON_LINE,
    TABULAR,
    WIN,
    feed,
    play,
    python,
    table,
    walk5,
)
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import Schedule, features

every_agent = pytest.mark.parametrize("cls", TABULAR)


@every_agent
def test_a_seed_fixes_a_run_and_global_state_plays_no_part(cls):
    def run(seed, global_seed):
        random.seed(global_seed), np.random.seed(global_seed)  # noqa: NPY002
        before = pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
        env = walk5(slip=0.2)
        seen = play(cls(env, seed=seed), env, 200, env.reset(seed=0)[0])
        assert before == pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
        return seen

    assert run(0, 1) == run(0, 2) != run(1, 1)


@every_agent
def test_exploring_is_independent_of_the_noise_of_an_equal_seed(cls):
    env, pairs = gymnasium.make("BernoulliBandit-v0", probs=[0.5, 0.5]), []
    for seed in range(400):
        action = cls(env, seed=seed).act(env.reset(seed=seed)[0])
        pairs.append((action, env.step(action)[1]))
    assert abs(np.corrcoef(np.transpose(pairs))[0, 1]) < 4.5 / np.sqrt(400)


@pytest.mark.parametrize("cls", [cls for cls in TABULAR if cls not in DRAW_TO_LEARN])
def test_updates_draw_no_random_numbers(cls):
    agent = cls(walk5(), seed=0)
    before = pickle.dumps(agent.rng)
    assert pickle.dumps(feed(agent, WIN, LOSE).rng) == before


@every_agent
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_in_mid_episode_goes_on_alike(cls, clone):
    env = walk5(slip=0.2, step_reward=0.1, n_states=15)
    settings = {"alpha": Schedule(lambda t: 1 / t)} if cls in ON_LINE + CONTROL else {}
    agent = cls(env, seed=0, **settings | ({"n": 4} if hasattr(cls, "n") else {}))
    _, obs = play(agent, env, 5, env.reset(seed=0)[0])
    twin, twin_env = clone((agent, env))
    assert play(agent, env, 100, obs) == play(twin, twin_env, 100, obs)
    assert_array_equal(table(agent), table(twin))


@every_agent
def test_tables_are_read_only_copies(cls):
    agent = cls(walk5())
    name = "values" if hasattr(agent, "values") else "q"
    before = getattr(agent, name)
    assert getattr(feed(agent, WIN), name).any()
    assert not before.any()
    assert not before.flags.writeable


BAD = {
    "obs": [-1, 7, 1.5, None, 2**70],
    "action": [-1, 2, 0.5, "1"],
    "reward": [np.nan, np.inf, None, "1"],
    "next_obs": [-1, 7, np.nan],
    "terminated": [None, {}, 2],
    "truncated": [None, "no"],
}


@every_agent
@pytest.mark.parametrize("lanes", [0, 2])
def test_a_refused_call_changes_nothing(cls, lanes):
    def spread(step, last):
        return [[x, y] for x, y in zip(step, last, strict=True)] if lanes else last

    agent = cls(gymnasium.make_vec("RandomWalk5-v0", lanes) if lanes else walk5(), seed=0)
    agent.update(*spread(WIN[0], WIN[0]))
    agent.act([3, 3] if lanes else 3)
    before = pickle.dumps(agent)
    for place, (name, values) in enumerate(BAD.items()):
        for value in values:
            step = spread(WIN[2], [*WIN[2][:place], value, *WIN[2][place + 1 :]])
            with pytest.raises(ValueError, match=name):
                agent.update(*step)
    for obs in BAD["obs"]:
        with pytest.raises(ValueError, match="obs"):
            agent.act([3, obs] if lanes else obs)
    assert pickle.dumps(agent) == before


@pytest.mark.parametrize(
    ("cls", "settings", "message"),
    [
        (agents.NStepTD, {"alpha": -0.1}, "alpha must be finite and at least 0, got -0.1"),
        (agents.NStepTD, {"alpha": np.nan}, "alpha .* got nan"),
        (agents.NStepTD, {"alpha": "0.1"}, "alpha must be numeric"),
        (agents.NStepTD, {"alpha": [0.1, 0.2]}, "alpha must be one number"),
        (agents.NStepTD, {"n": 0}, "n must be a whole number of at least 1, got 0"),
        (agents.NStepTD, {"n": 1.5}, "n must"),
        (agents.NStepTD, {"gamma": 1.1}, "gamma must be between 0 and 1"),
        (agents.NStepTD, {"gamma": Schedule(lambda t: 1)}, "gamma"),
        (agents.NStepTD, {"initial": [1, 2]}, "initial must broadcast"),
        (agents.NStepTD, {"initial": np.nan}, "initial"),
        (agents.NStepTD, {"policy": np.ones((7, 2))}, "policy must hold probabilities"),
        (agents.NStepTD, {"policy": [2] * 7}, "policy's action"),
        (agents.NStepTD, {"policy": [0, 1]}, "policy must have shape"),
        (agents.NStepTD, {"features": np.ones((6, 2))}, "features must have shape"),
        (agents.NStepTD, {"seed": -1}, "seed"),
        (agents.MonteCarlo, {"features": np.eye(7)}, "alpha must be a number"),
        (agents.TDLambda, {"alpha": None}, "alpha must be a number"),
        (agents.TDLambda, {"lambda_": 2}, "lambda_"),
        (agents.TDLambda, {"trace": "dutch"}, "trace must be"),
        (agents.TDLambda, {"trace": None}, "trace must be"),
        (agents.SarsaLambda, {"alpha": None}, "alpha must be a number"),
        (agents.QLearning, {"epsilon": 0.1, "tau": 1}, "epsilon or tau, not both"),
        (agents.EpsilonGreedy, {"epsilon": 1.5}, "epsilon must be between 0 and 1, got 1.5"),
        (
            agents.EpsilonGreedy,
            {"epsilon": Schedule.linear(1, -1, 100)},
            "epsilon from its schedule",
        ),
        (agents.Softmax, {"tau": 0}, "tau must be finite and above 0, got 0"),
        (agents.UCB, {"c": -1}, "c must"),
        (agents.BetaThompson, {"prior": (0, 1)}, "prior"),
        (agents.GaussianThompson, {"noise": 0}, "noise"),
    ],
)
def test_bad_settings_are_refused(cls, settings, message):
    with pytest.raises(ValueError, match=message):
        cls(walk5(), **settings)


@every_agent
def test_a_box_is_refused_with_advice(cls):
    with pytest.raises(
        ValueError, match=r"observation space must be Discrete, got Box.*discrete form"
    ):
        cls(gymnasium.make("RandomWalkOneHot-v0"))


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="at most"):
        agents.BatchTD(walk5(n_states=100_000))


def test_a_huge_n_takes_no_memory():
    feed(agents.NStepTD(walk5()), WIN)
    tracemalloc.start()
    agent = feed(agents.NStepTD(walk5(), n=10**30, alpha=1), WIN)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert agent.values[3] == 1
    assert peak < 1e6


def test_settings_are_shown_and_can_be_changed():
    agent = agents.NStepSarsa(walk5(), n=3, epsilon=Schedule.linear(1, 0.1, 50, per="episode"))
    schedule = "Schedule.linear(start=1, end=0.1, over=50, per='episode')"
    assert repr(agent) == f"NStepSarsa(alpha=0.1, gamma=1.0, initial=0.0, epsilon={schedule}, n=3)"
    agent.epsilon = 0
    assert feed(agent, WIN).probabilities(3).tolist() == [0, 1]
    with pytest.raises(ValueError, match="epsilon"):
        agent.epsilon = 2
    with pytest.raises(AttributeError, match="only when the agent is made"):
        agent.n = 2


@pytest.mark.parametrize("cls", [cls for cls in TABULAR if hasattr(cls, "alpha")])
@pytest.mark.parametrize("per", ["step", "episode"])
def test_a_schedule_is_like_setting_alpha_by_hand(cls, per):
    scheduled = cls(walk5(), alpha=Schedule(lambda t: 1 / t, per), seed=0)
    by_hand, steps = cls(walk5(), seed=0), 0
    for number, episode in enumerate([WIN, LOSE, WIN, WIN[:2]], 1):
        for step in episode:
            steps += 1
            by_hand.alpha = 1 / (steps if per == "step" else number)
            scheduled.update(*step), by_hand.update(*step)
    scheduled.act(5), scheduled.end_episode(), by_hand.end_episode()
    assert_allclose(table(scheduled), table(by_hand))


@pytest.mark.parametrize("cls", [agents.EpsilonGreedy, *CONTROL])
def test_each_learner_has_its_own_count(cls):
    env = gymnasium.make_vec("RandomWalk5-v0", 2, autoreset_mode="SameStep")
    agent = cls(env, epsilon=Schedule.exponential(1, 0.5, per="episode"), initial=[[[0, 9]]])
    agent.update([1, 1], [0, 0], [0, 0], [0, 2], [True, False], [False, False])
    assert_allclose(agent.probabilities([3, 3]), [[0.25, 0.75], [0.5, 0.5]])


def test_a_schedule_that_leaves_its_range_is_refused_then():
    agent = feed(agents.Softmax(walk5(), tau=Schedule(lambda t: 3 - t)), WIN[:2])
    with pytest.raises(ValueError, match="tau from its schedule must be finite and above 0, got 0"):
        agent.act(3)


def test_features():
    env = walk5(n_states=6)
    assert features.aggregation(env, 3)[1:-1].argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 2]
    assert_allclose(features.polynomial(env, 2)[3], [1, 0.4, 0.16])
    assert_allclose(features.fourier(env, 2)[[1, 6]], [[1, 1, 1], [1, -1, 1]])
    tiles = features.tiles(env, 4, 2)
    active = [np.flatnonzero(row).tolist() for row in tiles]
    assert active == [[], [0, 2], [0, 2], [0, 3], [0, 3], [1, 3], [1, 3], []]
    assert features.aggregation(env, 8, margin=0).tolist() == np.eye(8).tolist()
    for build in partial(features.aggregation, env, 7), partial(features.tiles, env, 0):
        with pytest.raises(ValueError, match="must be"):
            build()


def test_importing_agents_loads_nothing_heavy():
    heavy = "{'matplotlib', 'pandas', 'xarray', 'torch', 'numba', 'gym_randomwalk'}"
    assert python(f"import sys, agents; print({heavy} & set(sys.modules))") == "set()"


def test_without_pytorch_the_error_gives_the_install_line():
    code = """
        import sys, gymnasium, agents
        sys.modules["torch"] = None
        try:
            agents.NeuralBandit(gymnasium.make("FrozenLake-v1"))
        except ImportError as error:
            print(error)
    """
    assert 'pip install ".[torch]"' in python(code)
