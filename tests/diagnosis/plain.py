"""A plain, right learner for each covered agent. Mistakes are planted by editing their source."""

import math

import numpy as np

import agents


class Predictor:
    def __init__(self, env, *, alpha=None, gamma=1.0, initial=0.0, **settings):
        self.values = np.full(env.observation_space.n, float(initial))
        self.alpha, self.gamma = alpha, gamma
        self.steps, self.old = [], None
        self.z, self.counts = np.zeros((2, env.observation_space.n))
        vars(self).update(settings)


class NStepTD(Predictor):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.steps.append((obs, reward))
        if len(self.steps) == self.n:
            self.learn(next_obs, terminated)
        if terminated or truncated:
            for _ in range(len(self.steps)):
                self.learn(next_obs, terminated)

    def learn(self, last, terminated):
        target = sum(self.gamma**i * step[1] for i, step in enumerate(self.steps))
        if not terminated:
            target += self.gamma ** len(self.steps) * self.values[last]
        state = self.steps.pop(0)[0]
        self.values[state] += self.alpha * (target - self.values[state])


class MonteCarlo(Predictor):
    """The book's backward loop."""

    first_visit = False

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.steps.append((obs, reward))
        if terminated or truncated:
            g = 0.0 if terminated else self.values[next_obs]
            for t in range(len(self.steps) - 1, -1, -1):
                state = self.steps[t][0]
                g = self.gamma * g + self.steps[t][1]
                if not self.first_visit or state not in [step[0] for step in self.steps[:t]]:
                    self.counts[state] += 1
                    rate = 1 / self.counts[state] if self.alpha is None else self.alpha
                    self.values[state] += rate * (g - self.values[state])
            self.steps = []


class TDLambda(Predictor):
    trace = "accumulating"

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        future = 0.0 if terminated else self.values[next_obs]
        delta = reward + self.gamma * future - self.values[obs]
        self.z[obs] = 1 if self.trace == "replacing" else self.z[obs] + 1
        self.values += self.alpha * delta * self.z
        self.z *= self.gamma * self.lambda_
        if terminated or truncated:
            self.z[:] = 0


class TrueOnlineTDLambda(Predictor):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        value, future = self.values[obs], 0.0 if terminated else self.values[next_obs]
        old = 0.0 if self.old is None else self.old
        delta = reward + self.gamma * future - value
        self.z *= self.gamma * self.lambda_
        self.z[obs] += 1 - self.alpha * self.z[obs]
        self.values += self.alpha * (delta + value - old) * self.z
        self.values[obs] -= self.alpha * (value - old)
        self.old = future
        if terminated or truncated:
            self.z[:], self.old = 0, None


class LambdaReturn(Predictor):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.steps.append((obs, reward))
        if terminated or truncated:
            future, targets = 0.0 if terminated else self.values[next_obs], []
            for state, paid in self.steps[::-1]:
                g = paid + self.gamma * future
                future = (1 - self.lambda_) * self.values[state] + self.lambda_ * g
                targets.insert(0, (state, g))
            for state, g in targets:
                self.values[state] += self.alpha * (g - self.values[state])
            self.steps = []


class Chooser:
    def __init__(self, env, *, alpha=None, gamma=1.0, initial=0.0, seed=None, **settings):
        self.k, self.rng = env.action_space.n, np.random.default_rng(seed)
        self.q = np.full((env.observation_space.n, self.k), float(initial))
        self.alpha, self.gamma, self.epsilon = alpha, gamma, 0.1
        self.steps, self.next_action = [], None
        self.z, self.counts = np.zeros((2, *self.q.shape))
        vars(self).update(settings)

    def pick(self, obs):
        if self.rng.random() < self.epsilon:
            return int(self.rng.random() * self.k)
        row = self.q[obs].tolist()
        best = [a for a in range(self.k) if row[a] == max(row)]
        return best[int(self.rng.random() * len(best))]

    def act(self, obs):
        return self.pick(obs)

    def expected(self, obs):
        return (1 - self.epsilon) * max(self.q[obs]) + self.epsilon * sum(self.q[obs]) / self.k


class QLearning(Chooser):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        future = 0.0 if terminated else np.max(self.q[next_obs])
        self.q[obs, action] += self.alpha * (reward + self.gamma * future - self.q[obs, action])


class ExpectedSarsa(Chooser):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        chances = np.full(self.k, self.epsilon / self.k)
        chances[np.argmax(self.q[next_obs])] += 1 - self.epsilon
        future = 0.0 if terminated else sum(chances * self.q[next_obs])
        self.q[obs, action] += self.alpha * (reward + self.gamma * future - self.q[obs, action])


class NStepSarsa(Chooser):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        if len(self.steps) == self.n:
            self.learn(self.q[obs, action])
        self.steps.append((obs, action, reward))
        if terminated or truncated:
            for _ in range(len(self.steps)):
                self.learn(0.0 if terminated else self.expected(next_obs))

    def learn(self, future):
        target = sum(self.gamma**i * step[2] for i, step in enumerate(self.steps))
        target += self.gamma ** len(self.steps) * future
        pair = self.steps.pop(0)[:2]
        self.q[pair] += self.alpha * (target - self.q[pair])


class SarsaLambda(Chooser):
    """As the book prints it: it picks A', updates, and then plays A'."""

    def act(self, obs):
        return self.pick(obs) if self.next_action is None else self.next_action

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.next_action = self.pick(next_obs)
        future = 0.0 if terminated else self.q[next_obs, self.next_action]
        delta = reward + self.gamma * future - self.q[obs, action]
        self.z[obs, action] += 1
        self.q += self.alpha * delta * self.z
        self.z *= self.gamma * self.lambda_
        if terminated or truncated:
            self.z[:], self.next_action = 0, None


class EpsilonGreedy(Chooser):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.counts[obs, action] += 1
        self.q[obs, action] += (reward - self.q[obs, action]) / self.counts[obs, action]


class Softmax(EpsilonGreedy):
    def act(self, obs):
        weights = np.exp((self.q[obs] - np.max(self.q[obs])) / self.tau)
        return np.searchsorted(np.cumsum(weights / sum(weights)), self.rng.random())


class UCB(EpsilonGreedy):
    def act(self, obs):
        log_t = math.log(sum(self.counts[obs]) + 1)
        bounds = [
            math.inf if n == 0 else q + self.c * math.sqrt(log_t / n)
            for q, n in zip(self.q[obs], self.counts[obs], strict=True)
        ]
        return np.argmax(bounds)


_STEP = {"alpha": 0.3, "gamma": 0.9, "initial": 0.5}
SETTINGS = {
    NStepTD: _STEP | {"n": 3},
    MonteCarlo: {"gamma": 0.9, "initial": 0.5, "first_visit": True},
    TDLambda: _STEP | {"lambda_": 0.8},
    TrueOnlineTDLambda: _STEP | {"lambda_": 0.8},
    LambdaReturn: _STEP | {"lambda_": 0.8},
    QLearning: _STEP | {"epsilon": 0.2},
    ExpectedSarsa: _STEP | {"epsilon": 0.2},
    NStepSarsa: _STEP | {"epsilon": 0.2, "n": 3},
    SarsaLambda: _STEP | {"epsilon": 0.2, "lambda_": 0.8},
    EpsilonGreedy: {"epsilon": 0.1},
    Softmax: {"tau": 0.7},
    UCB: {"c": 2.0},
}


def ours(cls):
    return getattr(agents, cls.__name__)
