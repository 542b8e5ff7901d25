"""The same work by different paths through this package."""

from functools import partial

import gymnasium
import numpy as np
from own import own_loop, trained
from timing import compare

import agents

TESTBED = "TenArmedTestbed-v0"


class Subclass(agents.Agent):
    epsilon: float = 0.1
    Q, N = agents.table("state", "action"), agents.table("state", "action")

    def choose(self, s):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(self.n_actions)
        return agents.greedy(self.Q[s], self.rng)

    def learn(self, s, a, r, s2, terminated):
        self.N[s, a] += 1
        self.Q[s, a] += (r - self.Q[s, a]) / self.N[s, a]


class Plain:
    def __init__(self, env, seed):
        (self.q, self.n), self.rng = np.zeros((2, env.action_space.n)), np.random.default_rng(seed)

    def act(self, obs):
        if self.rng.random() < 0.1:
            return self.rng.integers(len(self.q))
        best = np.flatnonzero(self.q == self.q.max())
        return best[0] if len(best) == 1 else self.rng.choice(best)

    def update(self, obs, action, reward, *rest):
        self.n[action] += 1
        self.q[action] += (reward - self.q[action]) / self.n[action]


class PlainQ:
    def __init__(self, env, seed):
        self.q = np.zeros((env.observation_space.n, env.action_space.n))
        self.rng = np.random.default_rng(seed)

    def act(self, obs):
        row = self.q[obs]
        return int(self.rng.integers(len(row)) if self.rng.random() < 0.1 else row.argmax())

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        target = reward + (0 if terminated else self.q[next_obs].max())
        self.q[obs, action] += 0.1 * (target - self.q[obs, action])


def swept(agent, env, runs, steps):
    """Return a job, and its number of steps."""
    return partial(agents.sweep, agent, env, runs=runs, steps=steps, seed=0), runs * steps


def per_step(work, size, ours, peers):
    """Like `compare`, for jobs of unequal sizes."""
    jobs, steps = ({name: peer[i] for name, peer in peers.items()} for i in (0, 1))
    compare(work, size, ours[0], jobs, ours[1], rounds=3, peers_per=steps)


def subclasses():
    peers = {
        "`act` and `update`": swept(Plain, TESTBED, 300, 1000),
        "`EpsilonGreedy`": swept(agents.EpsilonGreedy, TESTBED, 4000, 1000),
    }
    per_step("a user's subclass, a pull", "4,000 runs", swept(Subclass, TESTBED, 4000, 1000), peers)


def toy_text():
    for stem in "CliffWalking", "FrozenLake", "Taxi":
        env_id = next(name for name in gymnasium.registry if name.startswith(f"{stem}-"))
        wrapped = partial(_wrapped, env_id)
        peer = {"through Gymnasium": swept(agents.QLearning, wrapped, 16, 15_000)}
        ours = swept(agents.QLearning, env_id, 400, 15_000)
        per_step("Q-learning sweep, a step", stem, ours, peer)
        work = PlainQ, gymnasium.make(env_id), 20_000
        peer = {"own loop": partial(own_loop, *work)}
        compare("`train`, a plain Q-learning, a step", stem, partial(trained, *work), peer, work[2])


def _wrapped(env_id):
    return gymnasium.Wrapper(gymnasium.make(env_id))


def long_runs():
    falling = partial(agents.EpsilonGreedy, epsilon=agents.Schedule(lambda t: t**-0.5))
    for name, agent in ("UCB", agents.UCB), ("scheduled ε", falling):
        peer = {"2,000 runs of 500": swept(agent, TESTBED, 2000, 500)}
        per_step(
            f"{name} sweep, a pull", "10 runs of 100,000", swept(agent, TESTBED, 10, 10**5), peer
        )
    for cls, env_id in (agents.QLearning, "RandomWalk19-v0"), (agents.UCB, "GaussianBandit-v0"):
        env = gymnasium.make(env_id)
        peer = {"own loop": (partial(own_loop, cls, env, 10**5), 10**5)}
        ours = partial(trained, cls, env, 10**6), 10**6
        per_step(f"`train`, {cls.__name__}, a step", "1,000,000 steps", ours, peer)
