"""Double Q-learning, Dyna-Q and Monte Carlo control against plain loops, with illegal actions."""

import copy
from collections import defaultdict

import gymnasium
import numpy as np
import pytest
import reference
import xarray
from helpers import feed, modes, random_episodes, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents

GAMMA = 0.9


def moved(q, counts, pair, target, alpha):
    counts[pair] += 1
    q[pair] += (alpha or 1 / counts[pair]) * (target - q[pair])


def double_q(episodes, q, legal, rng, alpha):
    tables, counts = [q.copy(), q.copy()], [defaultdict(int), defaultdict(int)]
    for s, a, r, after, terminated, _ in (step for episode in episodes for step in episode):
        i = int(rng.random() >= 0.5)
        best = max(legal[after], key=tables[i][after].__getitem__)
        target = r if terminated else r + GAMMA * tables[1 - i][after, best]
        moved(tables[i], counts[i], (s, a), target, alpha)
    return np.mean(tables, axis=0)


def dyna_q(episodes, q, legal, rng, alpha, planning):
    model, counts = defaultdict(dict), defaultdict(int)
    for s, a, *outcome, _ in (step for episode in episodes for step in episode):
        model[s][a] = outcome
        for turn in range(1 + planning):
            if turn:
                s = list(model)[int(rng.random() * len(model))]
                a = list(model[s])[int(rng.random() * len(model[s]))]
            r, after, terminated = model[s][a]
            target = r if terminated else r + GAMMA * q[after, legal[after]].max()
            moved(q, counts, (s, a), target, alpha)
    return q


def monte_carlo(episodes, q, legal, rng, alpha, first_visit):
    counts = defaultdict(int)

    def expected(s):
        return reference.chances(q[s, legal[s]]) @ q[s, legal[s]]

    for episode in episodes:
        pairs, last = [step[:2] for step in episode], episode[-1][3]
        for t, pair in enumerate(pairs):
            if not (first_visit and pair in pairs[:t]):
                target = reference.n_step_return(
                    episode, t, 99, GAMMA, lambda _, s=last: expected(s)
                )
                moved(q, counts, pair, target, alpha)
    return q


@pytest.mark.parametrize("alpha", [0.3, None])
@pytest.mark.parametrize(
    ("cls", "plain", "settings"),
    [
        (agents.DoubleQLearning, double_q, {}),
        (agents.DynaQ, dyna_q, {"planning": 3}),
        (agents.MonteCarloControl, monte_carlo, {"first_visit": False}),
        (agents.MonteCarloControl, monte_carlo, {"first_visit": True}),
    ],
)
def test_each_agent_equals_a_plain_loop(cls, plain, settings, alpha):
    env = gymnasium.make("Gambler-v0", goal=8)
    legal = [list(actions) for actions in env.unwrapped.P.values()]
    episodes = [
        [(s, legal[s][a % len(legal[s])], *rest) for s, a, *rest in episode]
        for episode in random_episodes(0, count=40, states=9, actions=5)
    ]
    initial = np.random.default_rng(0).normal(size=(9, 5))
    initial[1:-1, 0] = 99  # No stake of 0 may be bootstrapped from.
    agent = cls(env, alpha=alpha, gamma=GAMMA, initial=initial, seed=0, **settings)
    wanted = plain(episodes, initial.copy(), legal, copy.deepcopy(agent.rng), alpha, **settings)
    feed(agent, *episodes)
    for s, actions in enumerate(legal):
        assert_allclose(agent.q[s, actions], wanted[s, actions])


def test_dyna_without_planning_is_q_learning():
    rivals = agents.DynaQ(walk5(), planning=0), agents.QLearning(walk5())
    assert_array_equal(*(feed(agent, *random_episodes(0)).q for agent in rivals))


def test_a_table_is_the_same_in_python_compiled_and_through_gymnasium():
    def work(wrap=lambda env: env):
        env = wrap(gymnasium.make("Tabular-v0", noise={1: 0.5}, start=[0.5, 0.3, 0.2, 0]))
        agent = agents.DoubleQLearning(env, epsilon=0.5, seed=0)
        found = agents.train(agent, env, episodes=200, seed=0)
        assert agent.counts[0, 0] == agent.counts[2, 1] == 0 < agent.counts[1].min()
        return found.reward

    for found in modes(work):
        xarray.testing.assert_equal(found, work(gymnasium.wrappers.RecordEpisodeStatistics))


def test_monte_carlo_control_learns_blackjack_as_it_comes():
    env = gymnasium.make("Blackjack-v1")
    agent = agents.MonteCarloControl(env, epsilon=0.5, seed=0)
    agents.train(agent, env, episodes=4000, seed=0)
    stick, hit = agent.q[20, 1:, 0].mean(axis=0)  # on a hard 20, over the dealer's cards
    assert stick > 0.3 > -0.3 > hit
