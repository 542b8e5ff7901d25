"""Exact answers, against closed forms, value iteration and brute force."""

import itertools
from contextlib import suppress

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from helpers import CLIFF, TAXI, Tabulated, walk5
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import agents


def iterate(env, gamma, combine, sweeps=3000):
    model = env.unwrapped.P
    n, m = len(model), len(model[0])
    entries = [(s * m + a, *entry) for s in model for a in model[s] for entry in model[s][a]]
    row, p, after, reward, ended = np.array(entries).T
    v, live = np.zeros(n), np.ones(n)
    live[after[ended == 1].astype(int)] = 0  # In these problems, such a state is never acted in.
    for _ in range(sweeps):
        targets = reward + gamma * (1 - ended) * v[after.astype(int)]
        q = np.bincount(row.astype(int), p * targets).reshape(n, m) * live[:, None]
        v = combine(q, axis=1)
    return v, q


def certain(*rows):
    """Return an environment from a row of (next state or None, reward) for each state."""
    return Tabulated(
        {
            s: {a: [(1.0, to or 0, r, to is None)] for a, (to, r) in enumerate(row)}
            for s, row in enumerate(rows)
        }
    )


def test_the_walks():
    assert_allclose(agents.state_values(walk5()), [0, *np.arange(1, 6) / 6, 0])
    assert_allclose(
        agents.state_values(gymnasium.make("RandomWalk-v0"))[1:-1],
        np.linspace(-0.8, 0.8, 9),
        atol=1e-14,
    )
    assert agents.state_values(gymnasium.make("RandomWalk1000-v0"))[1] == pytest.approx(
        -0.92196, abs=5e-6
    )
    assert_allclose(agents.action_values(walk5())[5], [4 / 6, 1])
    assert_allclose(agents.state_distribution(walk5()), np.array([0, 1, 2, 3, 2, 1, 0]) / 9)


def test_every_form_of_policy_means_the_same():
    for policy in [1] * 7, np.ones(7), np.eye(2)[[1] * 7], lambda s: 1, dict.fromkeys(range(7), 1):
        assert_allclose(
            agents.state_values(walk5(), policy, 0.5), [0, *0.5 ** np.arange(5)[::-1], 0]
        )


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "FrozenLake8x8-v1", CLIFF, TAXI])
@pytest.mark.parametrize("gamma", [0, 0.9, 1])
def test_toy_text_against_value_iteration(env_id, gamma):
    env = gymnasium.make(env_id)
    best = iterate(env, gamma, np.max)[0]
    assert_allclose(agents.optimal_values(env, gamma), best, atol=1e-8)
    assert_allclose(
        agents.state_values(env, agents.optimal_policy(env, gamma), gamma), best, atol=1e-8
    )
    v, q = agents.state_values(env, gamma=gamma), agents.action_values(env, gamma=gamma)
    assert_allclose(v, q.mean(axis=1), atol=1e-8)
    if gamma < 1 or "Lake" in env_id:
        assert_allclose(q, iterate(env, gamma, np.mean)[1], atol=1e-8)


def test_the_flag_ends_the_return_on_the_cliff():
    assert agents.optimal_values(gymnasium.make(CLIFF))[36] == pytest.approx(-13)


@pytest.mark.parametrize("keywords", [{}, {"slip": 0.2}, {"left_reward": 1}, {"right_reward": 0}])
def test_the_optimal_policy_does_not_dither(keywords):
    env = walk5(**keywords)
    policy = agents.optimal_policy(env)
    assert_allclose(agents.state_values(env, policy), agents.optimal_values(env))
    counting = walk5(**keywords | {"step_reward": 1})  # Its values are finite only if walks end.
    assert agents.state_values(counting, policy).max() < 15


def test_never_ending_can_be_best():
    env = walk5(left_reward=-1, right_reward=-2)
    assert not agents.optimal_values(env).any()
    assert not agents.state_values(env, agents.optimal_policy(env)).any()


def test_a_policy_that_never_ends():
    dither = [0, 1, 1, 1, 0, 1, 0]
    assert_allclose(agents.state_values(walk5(), dither), [0, 0, 0, 0, 0, 1, 0])
    assert_allclose(agents.state_distribution(walk5(), dither), [0, 0, 0, 0.5, 0.5, 0, 0])
    assert_allclose(agents.state_values(certain([(1, 3.0)], [(1, 0.0)])), [3, 0])
    with pytest.raises(ValueError, match="state 3 is not finite: the policy never ends"):
        agents.state_values(walk5(step_reward=-1), dither)
    for env in walk5(step_reward=1), certain([(0, -1.0)]), gymnasium.make("MultiArmedBandit-v0"):
        with pytest.raises(ValueError, match="not finite"):
            agents.optimal_values(env)


def test_an_answer_beyond_floating_point_is_refused():
    inward = [[0.1, 0.9] if s < 50 else [0.9, 0.1] for s in range(101)]
    with pytest.raises(ValueError, match="too many for an accurate answer"):
        agents.state_values(walk5(n_states=99), inward)


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), gamma=st.sampled_from([0.8, 1.0]))
def test_optimal_values_against_trying_every_policy(seed, gamma):
    rng = np.random.default_rng(seed)

    def outcomes():
        count = rng.integers(1, 3)
        ends = rng.random(count) < 0.25
        rewards = [rng.integers(-3, 3) if end else rng.choice([0, 0, -1]) for end in ends]
        return [(1 / count, rng.integers(4), r, end) for r, end in zip(rewards, ends, strict=True)]

    env, best = Tabulated({s: {a: outcomes() for a in range(2)} for s in range(4)}), None
    for policy in itertools.product(range(2), repeat=4):
        with suppress(ValueError):
            values = agents.state_values(env, policy, gamma)
            best = values if best is None else np.maximum(best, values)
    if best is None:
        with pytest.raises(ValueError, match="not finite"):
            agents.optimal_values(env, gamma)
    else:
        assert_allclose(agents.optimal_values(env, gamma), best, atol=1e-10)
        assert_allclose(
            agents.state_values(env, agents.optimal_policy(env, gamma), gamma), best, atol=1e-10
        )


def test_state_distribution_with_discounting_and_with_closed_sets():
    assert_allclose(agents.state_distribution(walk5(), [1] * 7, 0.5)[3:6], np.array([4, 2, 1]) / 7)
    env = certain([(1, 0), (2, 0)], [(1, 0), (1, 0)], [(3, 0), (3, 0)], [(2, 0), (3, 0)])
    assert_allclose(agents.state_distribution(env), [0, 1 / 2, 1 / 6, 1 / 3])


def test_fixed_arms_have_a_model():
    env = gymnasium.make("ContextBandit-v0", terminate=True)
    assert_allclose(agents.action_values(env), env.unwrapped.means)
    assert (agents.optimal_policy(env) == env.unwrapped.means.argmax(axis=1)).all()
    endless = gymnasium.make("MultiArmedBandit-v0")
    assert_allclose(agents.optimal_values(endless, 0.9), 10 * endless.unwrapped.means.max())


def test_a_long_walk():
    env = walk5(n_states=100_000, slip=0.25, left_reward=-1)
    assert_allclose(agents.state_values(env)[1:-1], np.linspace(-1, 1, 100_002)[1:-1], atol=1e-6)
    assert_allclose(
        agents.optimal_values(env)[1:-1], 1 - 2 * (1 / 3) ** np.arange(1, 100_001), atol=1e-9
    )


def test_a_long_walk_whose_best_direction_changes_far_from_the_middle():
    env = walk5(n_states=20_000, slip=0.3, left_reward=-1, step_reward=-5e-5)
    left, right = (agents.state_values(env, [action] * 20_002) for action in (0, 1))
    assert_allclose(agents.optimal_values(env), np.maximum(left, right), atol=1e-3)
    assert agents.optimal_policy(env)[1:-1].argmax() == pytest.approx(2000, abs=5)


def test_harmless_wrappers_are_looked_through():
    env = wrappers.RecordEpisodeStatistics(gymnasium.Wrapper(walk5(max_episode_steps=2)))
    assert agents.state_values(env)[3] == pytest.approx(0.5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.TransformReward(walk5(), lambda r: 2 * r),
        lambda: wrappers.TimeLimit(wrappers.TransformAction(walk5(), lambda a: 1 - a, None), 9),
        lambda: wrappers.TransformObservation(walk5(), lambda s: 6 - s, None),
        lambda: wrappers.FlattenObservation(walk5()),
        lambda: wrappers.vector.ClipReward(gymnasium.make_vec("RandomWalk-v0"), 0, 1),
    ],
)
def test_other_wrappers_are_refused(make):
    with pytest.raises(ValueError, match=r"wrapper .* may change .* env.unwrapped"):
        agents.state_values(make())


@pytest.mark.parametrize("env_id", ["CartPole-v1", "TenArmedTestbed-v0", "DriftingBandit-v0"])
def test_no_model(env_id):
    with pytest.raises(ValueError, match="publishes no model"):
        agents.optimal_values(gymnasium.make(env_id), 0.9)


@pytest.mark.parametrize(
    "entry", [(0.5, 0, 0, False), (1, 5, 0, False), (1, 0, np.nan, True), (1, 0)]
)
def test_a_broken_model_is_refused(entry):
    with pytest.raises(ValueError, match="the model P"):
        agents.state_values(Tabulated({0: {0: [entry]}}), gamma=0.5)


def test_return_moments_against_listing_every_walk():
    values, returns = np.linspace(2, -1, 7), []
    for moves in itertools.product((-1, 1), repeat=4):
        state, total, discount = 4, 0.0, 1.0
        for move in moves:
            state += move
            total += discount * {0: 0, 6: 1}.get(state, 0.2)
            discount *= 0.9
            if state in (0, 6):
                break
        returns.append(total + discount * values[state] * (state not in (0, 6)))
    mean, variance = agents.n_step_return_moments(walk5(step_reward=0.2), values, 4, gamma=0.9)
    assert_allclose([mean[3, 4], variance[3, 4]], [np.mean(returns), np.var(returns)])


SIXTHS = [0, *np.arange(1, 6) / 6, 0]


def test_a_policy_that_samples_is_refused():
    env, rng = walk5(), np.random.default_rng(0)
    for policy in (
        lambda s: env.action_space.sample(),
        agents.QLearning(env, epsilon=0.02, initial=[0, 1], seed=0).act,
        lambda s: s != 2 or rng.random() > 0.02,
    ):
        for call in agents.state_values, lambda env, p: agents.NStepTD(env, policy=p):
            with pytest.raises(ValueError, match="must return probabilities"):
                call(env, policy)


@pytest.mark.parametrize(
    "policy",
    [
        agents.QLearning(walk5()).probabilities,
        lambda s: {0: 0.5, 1: 0.5},
        lambda s: dict.fromkeys(range(1, 6), (0.5, 0.5))[s],
        {s: [0.5, 0.5] for s in range(1, 6)},
        {s: {0: 0.5, 1: 0.5} for s in range(7)},
        [[0, 0], *[[0.5, 0.5]] * 5, [0, 0]],
        [None, *[[0.5, 0.5]] * 5, None],
    ],
)
def test_probabilities_in_any_form_and_nothing_for_the_exits(policy):
    assert_allclose(agents.state_values(walk5(), policy), SIXTHS)
    assert_allclose(agents.NStepTD(walk5(), policy=policy).policy, 0.5)


def test_only_an_exit_may_be_left_out_or_left_to_chance():
    initial = np.outer([0, 1, 1, 1, 1, 1, 0], [0, 1])
    greedy = agents.QLearning(walk5(), epsilon=0, initial=initial)
    assert_allclose(agents.state_values(walk5(), greedy.act)[1:-1], 1)
    with pytest.raises(ValueError, match=r"no answer.*at observation 5"):
        agents.state_values(walk5(), dict.fromkeys(range(5), 1))


def gambler(illegal, terminal):
    def stake(s, a):
        return [(p, to, float(to == 4), to in (0, 4)) for p, to in ((0.4, s + a), (0.6, s - a))]

    model = {s: dict.fromkeys(range(3), illegal) if illegal is not None else {} for s in range(5)}
    for s in 1, 2, 3:
        model[s] |= {a: stake(s, a) for a in range(1, min(s, 4 - s) + 1)}
    env = Tabulated(model | {0: terminal, 4: terminal}, np.eye(5)[2])
    env.action_space = gymnasium.spaces.Discrete(3)
    return env


@pytest.mark.parametrize("illegal", [None, [], [(1.0, 0, -np.inf, False)]])
@pytest.mark.parametrize("terminal", [{0: []}, [[], [], []], {0: [(1.0, 0, 0, True)]}])
def test_illegal_actions(illegal, terminal):
    env = gambler(illegal, terminal)
    assert_allclose(agents.optimal_values(env), [0, 0.16, 0.4, 0.64, 0])
    assert agents.optimal_policy(env)[1:4].tolist() == [1, 2, 1]
    assert agents.state_values(env)[2] == pytest.approx(0.28 / 0.76)
    assert agents.action_values(env)[1, 2] == -np.inf
    with pytest.raises(ValueError, match="illegal action 2, at observation 1"):
        agents.state_values(env, [2] * 5)
    learned = agents.train(agents.MonteCarlo(env, seed=0), env, episodes=500, seed=0)
    assert learned.rms_error[-1] < 4 * 0.5 / np.sqrt(500 / 4)


@pytest.mark.parametrize("start", [[0, 1], {1: 1.0}])
def test_the_start_may_be_called_isd(start):
    env = certain([(None, 0.0)], [(0, 0.0)])
    del env.initial_state_distrib
    env.isd = start
    assert_allclose(agents.state_distribution(env), [0.5, 0.5])


@pytest.mark.parametrize("entry", [(0.5, 0, 0, True), (1, 7, 0, False)])
def test_a_fault_in_a_model_is_placed(entry):
    good = [(1, 0, 0, True)]
    with pytest.raises(ValueError, match="state 1, action 0"):
        agents.state_values(Tabulated({0: {0: good, 1: good}, 1: {0: [entry], 1: good}}))


def test_a_state_that_is_entered_only_by_terminating_is_worth_nothing():
    cliff, taxi = gymnasium.make(CLIFF), gymnasium.make(TAXI)
    assert agents.state_values(cliff)[47] == agents.optimal_values(cliff)[47] == 0
    assert not agents.action_values(cliff)[47].any()
    assert agents.optimal_values(taxi)[taxi.unwrapped.encode(0, 0, 0, 0)] == 0


@pytest.mark.parametrize(
    "rows",
    [
        [[(None, 0), (1, 1)], [(0, -1), (0, -1)]],
        [[(None, -1), (1, 2)], [(2, -1), (None, -9)], [(0, -1), (None, -9)]],
    ],
)
def test_a_cycle_whose_rewards_average_zero_is_refused(rows):
    with pytest.raises(ValueError, match="average 0"):
        agents.optimal_values(certain(*rows))


def test_such_a_cycle_does_no_harm_where_ending_is_better():
    assert_allclose(agents.optimal_values(certain([(None, 5), (1, 1)], [(0, -1), (0, -1)])), [5, 4])


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_the_one_hot_wrapper_is_looked_through(make):
    env, plain = make("RandomWalkOneHot-v0"), gymnasium.make("RandomWalk-v0")
    assert_allclose(agents.optimal_values(env, 0.9), agents.optimal_values(plain, 0.9))
    outward = agents.state_values(env, lambda obs: int(obs.argmax() > 4))
    assert_allclose(outward[1:-1], [-1] * 4 + [1] * 5)
