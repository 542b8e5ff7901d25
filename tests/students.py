"""Learners as students write them: on line, with their own buffers. `bug` plants a mistake."""

from collections import defaultdict, deque

import numpy as np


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
        self.q, self.waiting = {}, None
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
            row = [self.q.get((next_obs, a), 0) for a in range(2)]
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
