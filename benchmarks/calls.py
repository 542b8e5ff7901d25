"""The calls of a user's own loop, and `train`, beside other libraries."""

import contextlib
import io
from functools import partial

import buffalo_gym  # noqa: F401
import gym_classics
import gymnasium
import gymnax
import jax
import numpy as np
from bettermdptools.algorithms.rl import RL
from mabwiser.mab import MAB, LearningPolicy
from timing import compare

import agents

STEPS = 20_000
gym_classics.register("gymnasium")


def stepping(env_id, **keywords):
    env = gymnasium.make(env_id, disable_env_checker=True, **keywords)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=STEPS).tolist()
    env.reset(seed=0)

    def job():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return job


def steps():
    for size, lake in (5, "FrozenLake-v1"), (19, "FrozenLake8x8-v1"):
        peers = {"FrozenLake": stepping(lake), "gym-classics": stepping(f"{size}Walk-v0")}
        compare("walk `step`", f"{size} states", stepping(f"RandomWalk{size}-v0"), peers, STEPS)
    for arms in 10, 1000:
        peer = {"buffalo-gym": stepping("Buffalo-v0", arms=arms)}
        compare(
            "bandit `step`",
            f"{arms:,} arms",
            stepping("GaussianBandit-v0", n_arms=arms),
            peer,
            STEPS,
        )


def vector_steps():
    for lanes in 256, 4096:
        actions = np.arange(lanes) % 2
        ours = gymnasium.make_vec(
            "BernoulliBandit-v0", lanes, n_arms=2, resample=True, max_episode_steps=100
        )
        ours.reset(seed=0)

        def job(env=ours, actions=actions):
            for _ in range(500):
                env.step(actions)

        peer = {"gymnax": gymnax_job(lanes, jax.numpy.asarray(actions))}
        compare("vector bandit `step`", f"{lanes:,} lanes", job, peer, 500)


def gymnax_job(lanes, actions):
    env, params = gymnax.make("BernoulliBandit-misc")
    first = jax.vmap(env.reset, (0, None))(jax.random.split(jax.random.key(0), lanes), params)[1]

    @jax.jit
    def step(key, state, actions):
        keys = jax.random.split(key, lanes + 1)
        obs, state, *rest = jax.vmap(env.step, (0, 0, 0, None))(keys[1:], state, actions, params)
        return keys[0], state, obs, rest

    def job():
        key, state = jax.random.key(1), first
        for _ in range(500):
            key, state, *outputs = step(key, state, actions)
        jax.block_until_ready(outputs)

    return job


def choosing():
    for arms in 10, 100:
        rewards = np.random.default_rng(0).random(500).tolist()
        agent = agents.EpsilonGreedy(gymnasium.make("GaussianBandit-v0", n_arms=arms), seed=0)
        peer = MAB(list(range(arms)), LearningPolicy.EpsilonGreedy(0.1))
        peer.fit([0], [0.0])

        def ours(agent=agent, rewards=rewards):
            for reward in rewards:
                agent.update(0, agent.act(0), reward, 0, False, False)

        def theirs(peer=peer, rewards=rewards):
            for reward in rewards:
                peer.partial_fit([peer.predict()], [reward])

        compare("`act` and `update`", f"{arms} arms", ours, {"MABWiser": theirs}, len(rewards))


def training():
    # At ε = 1 both walk at random, and so take as many steps, on average.
    for size, episodes in (9, 1000), (19, 2000):
        env = gymnasium.make("RandomWalk-v0", n_states=size)

        def ours(env=env, episodes=episodes):
            agent = agents.QLearning(env, gamma=0.99, epsilon=1, seed=0)
            agents.train(agent, env, episodes=episodes, progress=False)

        learn = partial(RL(env).q_learning, init_epsilon=1, min_epsilon=1, n_episodes=episodes)

        def theirs(learn=learn):
            with contextlib.redirect_stderr(io.StringIO()):
                learn()

        work, peer = "`train`, Q-learning", {"bettermdptools": theirs}
        compare(work, f"{size} states, {episodes:,} episodes", ours, peer)
