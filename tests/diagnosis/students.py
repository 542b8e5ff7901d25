"""Learners as students write them: on line, with their own buffers. `bug` plants a mistake."""

import math
import random
from collections import defaultdict, deque
from functools import partial

import numpy as np
from diagnosis import plain
from diagnosis.mutants import edited

import agents

MODULE_RNG = np.random.default_rng()


class WindowTD:
    def __init__(self, env, *, n=1, alpha, gamma=1.0, initial=0.0, bug=None, dtype=float):
        self.values = np.full(env.observation_space.n, initial, int if bug == "int" else dtype)
        self.n = n + {"long": 1, "short": -1}.get(bug, 0)
        self.alpha, self.gamma, self.bug, self.window = alpha, gamma, bug or "", deque()

    def learn_oldest(self, next_obs, terminated):
        decay = 1 if "undiscounted" in self.bug else self.gamma
        target = sum(decay**i * reward for i, (_, reward) in enumerate(self.window))
        if not terminated or self.bug == "terminal":
            power = 1 if "once" in self.bug else len(self.window)
            target += (
                self.gamma ** (self.n if self.bug == "full power" else power)
                * self.values[next_obs]
            )
        state, _ = self.window.pop() if self.bug == "wrong end" else self.window.popleft()
        self.values[state] += self.alpha * (target - self.values[state] * (self.bug != "no error"))

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        stop = terminated or (truncated and self.bug == "done")
        self.window.append((obs, reward))
        if len(self.window) == self.n:
            self.learn_oldest(next_obs, stop)
        if self.bug == "carried" or not (terminated or (truncated and self.bug != "goes on")):
            return
        if self.bug == "no tail":
            self.window.clear()
        while self.window:
            self.learn_oldest(next_obs, stop)


class HoldingTD:
    """Waits for the episode's end, keeps a dict, and zeroes an exit instead of testing the flag."""

    def __init__(self, env, *, n=1, alpha, gamma=1.0, initial=0.0):
        self.values, self.steps = defaultdict(lambda: initial), []
        self.n, self.alpha, self.gamma = n, alpha, gamma

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.steps.append((obs, reward, next_obs))
        if terminated:
            self.values[next_obs] = 0
        while (terminated or truncated) and self.steps:
            target = self.values[self.steps[: self.n][-1][2]]
            for _, paid, _ in reversed(self.steps[: self.n]):
                target = paid + self.gamma * target
            state = self.steps.pop(0)[0]
            self.values[state] += self.alpha * (target - self.values[state])


class ListMC:
    def __init__(self, env, *, alpha=None, gamma=1.0, first_visit=False, bug=None):
        self.values, self.visits = [0.0] * env.observation_space.n, defaultdict(int)
        self.alpha, self.gamma, self.bug, self.steps = alpha, gamma, bug, []
        self.first_visit = first_visit != (bug == "visits")

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.steps.append((obs, reward))
        if not (terminated or truncated):
            return
        g, returns = 0 if terminated else self.values[next_obs], []
        for t, (state, paid) in reversed(list(enumerate(self.steps))):
            g = paid + self.gamma * g
            if not (self.first_visit and state in dict(self.steps[:t])):
                returns.append((state, g))
        for state, g in returns if self.bug == "backwards" else reversed(returns):
            self.visits[state] += 1
            rate = self.alpha or 1 / (self.visits[state] + (self.bug == "count"))
            self.values[state] += rate * (g - self.values[state])
        self.steps = self.steps if self.bug == "carried" else []


class Traces:
    def __init__(self, env, *, lambda_, alpha, gamma=1.0, trace="accumulating", bug=None):
        self.values, self.z = np.zeros((2, env.observation_space.n))
        self.lambda_, self.alpha, self.gamma, self.bug = lambda_, alpha, gamma, bug
        self.replacing = (trace == "replacing") != (bug == "kind")

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.z[obs] = 1 if self.replacing else self.z[obs] + 1
        error = reward + self.gamma * self.values[next_obs] * (not terminated) - self.values[obs]
        self.values += self.alpha * error * self.z
        self.z *= self.lambda_ * (1 if self.bug == "no gamma" else self.gamma)
        if self.bug != "carried" and (terminated or (truncated and self.bug != "goes on")):
            self.z[:] = 0


class OneStepControl:
    def __init__(self, env, *, alpha, gamma=1.0, epsilon=0.1, uses, bug=None):
        self.q, self.waiting, self.actions = {}, None, range(env.action_space.n)
        self.alpha, self.gamma, self.epsilon, self.uses, self.bug = alpha, gamma, epsilon, uses, bug

    def learn(self, state, action, reward, future):
        old = self.q.get((state, action), 0)
        self.q[state, action] = old + self.alpha * (reward + self.gamma * future - old)

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        if self.waiting:
            self.learn(*self.waiting, self.q.get((obs, action), 0))
        ended = terminated or (truncated and self.bug != "goes on")
        self.waiting = (obs, action, reward) if self.uses == "taken" and not ended else None
        if not self.waiting:
            row = [self.q.get((next_obs, a), 0) for a in self.actions]
            mix = 0 if self.uses == "greatest" else self.epsilon
            self.learn(
                obs, action, reward, (not terminated) * ((1 - mix) * max(row) + mix * np.mean(row))
            )


class Averages:
    def __init__(self, env, *, bug=None, **ignored):
        self.q, self.pulls, self.bug = (
            np.zeros(env.action_space.n),
            np.zeros(env.action_space.n),
            bug,
        )

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.pulls[action] += 1
        count = self.pulls[action] + {"late": -1, "early": 1}.get(self.bug, 0)
        self.q[action] += (reward - self.q[action]) / count


class BookSarsa:
    """It picks A', updates, and then plays A'. Its generator is NumPy's global one."""

    def __init__(self, env, alpha, gamma=1.0, epsilon=0.1):
        self.q = defaultdict(lambda: np.zeros(env.action_space.n))
        self.alpha, self.gamma, self.epsilon, self.planned = alpha, gamma, epsilon, None
        self.explore = env.action_space.sample

    def pick(self, obs):
        if np.random.rand() < self.epsilon:  # noqa: NPY002
            return self.explore()
        return random.choice(np.flatnonzero(self.q[obs] == self.q[obs].max()))

    def act(self, obs):
        if self.planned is None:
            self.planned = self.pick(obs)
        return self.planned

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.planned = self.pick(next_obs)
        target = reward + self.gamma * self.q[next_obs][self.planned]
        self.q[obs][action] += self.alpha * (target - self.q[obs][action])
        if terminated or truncated:
            self.planned = None


class BookNStepSarsa(BookSarsa):
    """Section 7.2, with its lists and its tau."""

    def __init__(self, env, n, **settings):
        super().__init__(env, **settings)
        self.n, self.pairs, self.rewards = n, [], []

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.pairs, self.planned = self.pairs or [(obs, action)], self.pick(next_obs)
        self.pairs.append((next_obs, self.planned))
        self.rewards.append(reward)
        t, done = len(self.rewards), terminated or truncated
        for tau in range(max(0, t - self.n), t if done else t - self.n + 1):
            g = sum(self.gamma**i * r for i, r in enumerate(self.rewards[tau:]))
            if not terminated:
                g += self.gamma ** (t - tau) * self.q[next_obs][self.planned]
            s, a = self.pairs[tau]
            self.q[s][a] += self.alpha * (g - self.q[s][a])
        if done:
            self.planned, self.pairs, self.rewards = None, [], []


class RememberingBandit:
    """It keeps its own last action, a list called `values`, and the module's generator."""

    def __init__(self, env, epsilon=0.1):
        self.values, self.counts = [0.0] * env.action_space.n, [0] * env.action_space.n
        self.epsilon = epsilon

    def act(self, obs):
        best = [a for a, value in enumerate(self.values) if math.isclose(value, max(self.values))]
        arms = range(len(self.values)) if MODULE_RNG.random() < self.epsilon else best
        self.arm = arms[int(MODULE_RNG.random() * len(arms))]
        self.counts[self.arm] += 1
        return self.arm

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        n = self.counts[self.arm]
        self.values[self.arm] = (n - 1) / n * self.values[self.arm] + reward / n


class GumbelSoftmax:
    """It works in float32, and fixes its own seed."""

    def __init__(self, env, tau, alpha):
        self.q, self.tau, self.alpha = np.zeros(env.action_space.n, np.float32), tau, alpha
        self.rng = np.random.default_rng(42)

    def act(self, obs):
        return np.argmax(self.q / self.tau + self.rng.gumbel(size=len(self.q)))

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.q[action] = (1 - self.alpha) * self.q[action] + self.alpha * reward


class QueueUCB:
    """UCB1, which takes the untried arms from a shuffled queue."""

    def __init__(self, env, c):
        self.sums, self.pulls = np.zeros((2, env.action_space.n))
        self.c, self.queue = c, random.sample(range(len(self.sums)), len(self.sums))

    @property
    def q(self):
        return self.sums / np.maximum(self.pulls, 1)

    def act(self, obs):
        if self.queue:
            return self.queue.pop()
        return np.argmax(self.q + self.c * np.sqrt(np.log(self.pulls.sum()) / self.pulls))

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.sums[action] += reward
        self.pulls[action] += 1


class RememberingTD:
    """It takes the state from `act`, and zeroes the exits of a walk."""

    def __init__(self, env, alpha, initial):
        self.values, self.alpha = np.full(env.observation_space.n, initial), alpha
        self.values[[0, -1]] = 0

    def act(self, obs):
        self.state = obs
        return random.randrange(2)

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        error = reward + self.values[next_obs] - self.values[self.state]
        self.values[self.state] += self.alpha * error


class OnlyLearns(agents.Agent):
    alpha: float = 0.1
    Q = agents.table("state", "action")

    def learn(self, s, a, r, s2, terminated):
        future = 0.0 if terminated else self.Q[s2].max()
        self.Q[s, a] += self.alpha * (r + future - self.Q[s, a])


TD, STEP = {"n": 3, "alpha": 0.5, "gamma": 0.9}, {"alpha": 0.5, "gamma": 0.9}
LAMBDA = STEP | {"lambda_": 0.8}
taken, greatest, expected = (
    partial(OneStepControl, uses=u) for u in ("taken", "greatest", "expected")
)
_SAMPLES = "self.expected(next_obs)", "self.q[next_obs, sample]"
_SAMPLES += (
    "        if terminated or truncated:\n",
    ("        if terminated or truncated:\n            sample = self.pick(next_obs)\n"),
)
_RESAMPLES = "self.expected(next_obs)", "self.q[next_obs, self.pick(next_obs)]"
_CLEARS = "self.z[obs, action] += 1", "self.z[obs] = np.arange(self.k) == action"
_SUMS = "targets.insert(0, (state, g))", "targets.append((state, g - self.values[state]))"
_SUMS += "(g - self.values[state])\n", "g\n"

# Each right learner, our agent, the settings, and some words of the form that it has.
RIGHT = {
    "window": (WindowTD, agents.NStepTD, TD, "oldest first"),
    "float32": (partial(WindowTD, dtype="float32"), agents.NStepTD, TD | {"initial": 5}, ""),
    "long window": (WindowTD, agents.NStepTD, {"n": 40, "alpha": 0.01}, ""),
    "holding": (HoldingTD, agents.NStepTD, TD | {"initial": 5}, ""),
    "remembering TD": (RememberingTD, agents.NStepTD, {"alpha": 1, "initial": 0.5}, "walk's exits"),
    "averaging MC": (ListMC, agents.MonteCarlo, {}, "read once"),
    "first-visit MC": (ListMC, agents.MonteCarlo, STEP | {"first_visit": True}, ""),
    "backward MC": (plain.MonteCarlo, agents.MonteCarlo, STEP, "newest first"),
    "traces": (Traces, agents.TDLambda, LAMBDA, ""),
    "replacing": (Traces, agents.TDLambda, LAMBDA | {"trace": "replacing"}, ""),
    "summed": (edited(plain.LambdaReturn, *_SUMS), agents.LambdaReturn, LAMBDA, "summed"),
    "waiting Sarsa": (taken, agents.NStepSarsa, STEP, "expected action value"),
    "book Sarsa": (BookSarsa, agents.NStepSarsa, STEP, "sampled action"),
    "greedy book Sarsa": (BookSarsa, agents.NStepSarsa, STEP | {"epsilon": 0}, "staying 0"),
    "book n-step Sarsa": (BookNStepSarsa, agents.NStepSarsa, TD | {"epsilon": 0.3}, "sampled"),
    "sampling Sarsa": (edited(plain.NStepSarsa, *_SAMPLES), agents.NStepSarsa, TD, "sampled"),
    "resampling Sarsa": (edited(plain.NStepSarsa, *_RESAMPLES), agents.NStepSarsa, TD, "for each"),
    "clearing Sarsa": (
        edited(plain.SarsaLambda, *_CLEARS),
        agents.SarsaLambda,
        LAMBDA | {"trace": "replacing"},
        "other actions",
    ),
    "dict Q": (greatest, agents.QLearning, STEP, ""),
    "dict Expected Sarsa": (expected, agents.ExpectedSarsa, STEP | {"epsilon": 0.3}, ""),
    "Agent without choose": (OnlyLearns, agents.QLearning, {"alpha": 0.5}, ""),
    "bandit without act": (Averages, agents.Softmax, {}, ""),
    "remembering bandit": (RememberingBandit, agents.EpsilonGreedy, {}, ""),
    "Gumbel": (GumbelSoftmax, agents.Softmax, {"tau": 0.2, "alpha": 0.1}, ""),
    "UCB1": (QueueUCB, agents.UCB, {"c": 1.5}, "pulls so far"),
    "book UCB": (plain.UCB, agents.UCB, {"c": 1}, "coming pull"),
}
