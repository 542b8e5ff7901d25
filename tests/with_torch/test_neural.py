import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from helpers import assert_near, feed, play, random_episodes, walk5
from numpy.testing import assert_allclose, assert_array_equal

import agents
from agents import NeuralBandit
from gym_randomwalk import experiments


def test_it_equals_the_usual_pytorch_loop():
    agent, episodes = NeuralBandit(walk5(), hidden=16, alpha=0.01, seed=0), random_episodes(0)
    model = torch.nn.Sequential(torch.nn.Linear(7, 16), torch.nn.ReLU(), torch.nn.Linear(16, 2))
    ours = agent._network
    for theirs, start in zip(
        model.parameters(), (ours._w1.T, ours._b1, ours._w2.T, ours._b2), strict=True
    ):
        theirs.data = start.detach().clone()
    adam = torch.optim.Adam(model.parameters(), 0.01)
    for context, arm, reward, *_ in (step for episode in episodes for step in episode):
        adam.zero_grad()
        ((model(torch.eye(7)[context])[arm] - reward) ** 2).backward()
        adam.step()
    assert_allclose(feed(agent, *episodes).q, model(torch.eye(7)).detach(), atol=1e-4)


def test_it_learns_a_different_best_arm_in_each_context():
    env = gymnasium.make("ContextBandit-v0", probs=0.1 + 0.8 * np.eye(3))
    agent = NeuralBandit(env, seed=0)
    agents.train(agent, env, steps=2000, seed=0)
    assert agent.q.argmax(axis=1).tolist() == [0, 1, 2]
    weights = np.exp(agent.q[1] / 2)
    assert_allclose(agent.probabilities(1), weights / weights.sum(), rtol=1e-4)


def test_global_random_state_plays_no_part():
    def run(global_seed):
        before, env = torch.manual_seed(global_seed).get_state(), walk5()
        agent = NeuralBandit(env, seed=0)
        play(agent, env, 30, env.reset(seed=0)[0])
        assert torch.equal(before, torch.get_rng_state())
        return agent.q

    assert_array_equal(run(1), run(2))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_alike(clone):
    env = gymnasium.make("ContextBandit-v0")
    agent = NeuralBandit(env, epsilon=agents.Schedule(lambda t: 1 / t), seed=0)
    _, obs = play(agent, env, 20, env.reset(seed=0)[0])
    twin, twin_env = clone((agent, env))
    assert play(agent, env, 100, obs) == play(twin, twin_env, 100, obs)
    assert_array_equal(agent.q, twin.q)


def test_bad_input_changes_nothing():
    agent = NeuralBandit(walk5(), seed=0)
    before = agent.q
    for step in (3, 2, 0.0), (3, 1, np.nan), (7, 1, 0.0), (3, 1, 1e300):
        with pytest.raises(ValueError, match="must be"):
            agent.update(*step, 3, False, False)
    assert_array_equal(agent.q, before)
    with pytest.raises(ValueError, match="single environment"):
        NeuralBandit(gymnasium.make_vec("ContextBandit-v0", 2))


def test_it_learns_in_inference_mode_too():
    agent, twin = (NeuralBandit(walk5(), seed=0) for _ in range(2))
    with torch.inference_mode():
        feed(agent, *random_episodes(0, 2))
    assert_array_equal(agent.q, feed(twin, *random_episodes(0, 2)).q)


def test_it_meets_the_same_drawn_arms_as_the_tables():
    rivals, one_arm = {"network": NeuralBandit, "table": agents.UCB}, {"n_arms": 1, "noise": 0}
    found = agents.sweep(
        rivals, "TenArmedTestbed-v0", runs=4, steps=3, env_kwargs=one_arm, keep_runs=True
    )
    assert_array_equal(*found.reward_runs.values)


def test_the_study():
    found = experiments.run("context-bandit", runs=1).data
    means = gymnasium.make("ContextBandit-v0").unwrapped.means
    with_perfect_values = np.average(means, 1, np.exp(means / 2)).mean()
    last = found.reward.tail(step=1000).mean("step")
    # A reward's spread under this policy is about 2.3.
    assert_near(
        last.sel(agent=["network, tau=2", "table, tau=2"]), with_perfect_values, 2.3 / 1000**0.5
    )
    assert last.sel(agent="network, tau=0.5") > last.sel(agent="network, tau=2")


def test_a_record_holds_the_networks_estimates_in_every_context():
    env = gymnasium.make("GaussianBandit-v0", n_contexts=3)
    agent = NeuralBandit(env, seed=0)
    found = agents.train(agent, env, steps=4, seed=0, record=True)
    assert_array_equal(found.estimate[-1], agent.q)
