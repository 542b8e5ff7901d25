"""The agents end up where theory says."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from helpers import CLIFF, PREDICTION, assert_near

import agents

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("env_id", "episodes"), [("RandomWalk5-v0", 20_000), ("FrozenLake-v1", 1500)]
)
def test_prediction_converges_to_the_exact_values(env_id, episodes):
    env = gymnasium.make(env_id)
    # On the lake, random steps would seldom reach the states near the goal.
    policy = np.tile([0.35, 0.65], (7, 1)) if "Walk" in env_id else agents.optimal_policy(env, 0.9)
    alpha = agents.Schedule(lambda e: 6 / (30 + e), per="episode")
    rivals = {
        c.__name__: c if "Batch" in c.__name__ else partial(c, alpha=alpha) for c in PREDICTION
    }
    found = agents.sweep(
        rivals,
        env_id,
        runs=12,
        episodes=episodes,
        seed=0,
        agent_kwargs={"gamma": 0.9, "policy": policy},
        keep_values=True,
        n_jobs=1,
    )
    often = agents.state_distribution(env, policy) > 0.02
    found, exact = found.isel(observation=often), agents.state_values(env, policy, 0.9)[often]
    # An on-line update is biased in proportion to its step size.
    assert_near(found.estimate, exact, found.estimate_sem + alpha(episodes) / 4.5)
    assert found.estimate_sem.max() < 0.02


def test_on_the_cliff_q_learning_finds_the_edge_and_sarsa_earns_more():
    earned = {}
    for cls in agents.NStepSarsa, agents.QLearning:
        env = gymnasium.make_vec(CLIFF, 6)
        agent = cls(env, alpha=0.5, epsilon=0.1, seed=0)
        earned[cls] = agents.train(agent, env, episodes=400, seed=0).reward[:, 100:].mean("episode")
    gap = earned[agents.NStepSarsa] - earned[agents.QLearning]
    assert gap.mean() > 4 * gap.std(ddof=1) / np.sqrt(6)
    env = gymnasium.make(CLIFF, max_episode_steps=50)
    for q in agent.q:
        greedy = agents.QLearning(env, initial=q, epsilon=0, alpha=0)
        assert agents.train(greedy, env, episodes=1).reward == -13


@pytest.mark.parametrize(
    "cls",
    [
        agents.UCB,
        agents.GradientBandit,
        agents.GaussianThompson,
        partial(agents.BetaThompson, trials=10),
        partial(agents.Softmax, initial=10),
        agents.EpsilonGreedy,
    ],
)
def test_bandits_learn_each_context(cls):
    env = gymnasium.make("ContextBandit-v0", probs=0.1 + 0.8 * np.eye(3))
    agent = cls(env, seed=0)
    assert agents.train(agent, env, steps=3000, seed=0).optimal[-500:].mean() > 0.85
    assert agent.q.argmax(axis=1).tolist() == [0, 1, 2]
