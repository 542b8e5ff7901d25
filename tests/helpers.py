"""Small environments, scripted episodes and checks that several test modules use."""

import math
import subprocess
import sys
import textwrap
from unittest import mock

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode

import agents
from agents.core.learner import Learner

MODES = list(AutoresetMode)
CLIFF, TAXI = (
    next(name for name in gymnasium.registry if name.startswith(f"{stem}-"))
    for stem in ("CliffWalking", "Taxi")
)
EXPORTED = [getattr(agents, name) for name in agents.__all__]
# Every tabular agent that the package exports.
TABULAR = [c for c in EXPORTED if isinstance(c, type) and c is not agents.Agent]
TABULAR = [c for c in TABULAR if issubclass(c, agents.Agent) and c.vectorized]
PREDICTION, CONTROL, BANDITS = (
    [c for c in TABULAR if f".{kind}." in c.__module__]
    for kind in ("prediction", "control", "bandits")
)
DRAW_TO_LEARN = [agents.DoubleQLearning, agents.DynaQ]  # a coin, and steps to plan from
ON_LINE = [agents.NStepTD, agents.MonteCarlo, agents.TDLambda, agents.TrueOnlineTDLambda]


def walk5(**keywords):
    return gymnasium.make("RandomWalk5-v0", **keywords)


def table(agent):
    if hasattr(agent, "preferences"):
        return np.stack([agent.preferences, agent.q], axis=-1)
    return agent.values if hasattr(agent, "values") else agent.q


def path(letters, end):
    """Return the steps of the 5-state walk along `letters`, to "win", "lose" or "cut"."""
    states = ["_ABCDE".index(letter) for letter in letters] + {"win": [6], "lose": [0]}.get(end, [])
    steps = []
    for t in range(len(states) - 1):
        s, after, last = states[t], states[t + 1], t == len(states) - 2
        flags = last and end != "cut", last and end == "cut"
        steps.append((s, int(after > s), float(after == 6), after, *flags))
    return steps


WIN, LOSE = path("CDE", "win"), path("CBA", "lose")


def feed(agent, *episodes):
    for episode in episodes:
        for step in episode:
            agent.update(*step)
    return agent


def random_episodes(seed, count=12, states=7, actions=2, longest=14, cut=0.4):
    """Return episodes with rewards from 0 to 1 that revisit states and end anywhere."""
    rng, episodes = np.random.default_rng(seed), []
    for _ in range(count):
        visited = rng.integers(states, size=rng.integers(2, longest + 2)).tolist()
        is_cut, episode = bool(rng.random() < cut), []
        for t in range(len(visited) - 1):
            last, action = t == len(visited) - 2, int(rng.integers(actions))
            flags = last and not is_cut, last and is_cut
            episode.append((visited[t], action, rng.random(), visited[t + 1], *flags))
        episodes.append(episode)
    return episodes


def play(agent, env, steps, obs):
    """Run a user's own loop, and return the transitions and the observation it stops at."""
    seen = []
    for _ in range(steps):
        action = agent.act(obs)
        after, reward, terminated, truncated, _ = env.step(action)
        seen.append((obs, action, reward, after, terminated, truncated))
        agent.update(*seen[-1])
        obs = env.reset()[0] if terminated or truncated else after
    return seen, obs


def assert_near(measured, expected, sem, sigmas=4.5):
    gap = np.abs(np.asarray(measured) - expected)
    assert np.all(gap <= sigmas * np.asarray(sem) + 1e-12), f"{measured} is not {expected} ± {sem}"


def python(code, **options):
    """Run code in a fresh interpreter, and return what it prints."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Tabulated(gymnasium.Env):
    """An environment that follows a given toy-text model."""

    def __init__(self, model, start=None, first_action=0):
        self.P, first = model, min(model)
        self.observation_space = Discrete(len(model), start=first)
        self.action_space = Discrete(len(model[first]), start=first_action)
        self.initial_state_distrib = np.eye(len(model))[0] if start is None else np.array(start)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = min(self.P) + self.np_random.choice(len(self.P), p=self.initial_state_distrib)
        return self.state, {}

    def step(self, action):
        outcomes = self.P[self.state][action]
        chosen = self.np_random.choice(len(outcomes), p=[outcome[0] for outcome in outcomes])
        _, self.state, reward, terminated = outcomes[chosen]
        return self.state, reward, terminated, False, {}


class PlainTD:
    """A user's own class: TD(0) under the uniform policy."""

    def __init__(self, env, *, alpha=0.1, seed=None):
        self.values, self.alpha = np.zeros(env.observation_space.n), alpha
        self.rng, self.flags = np.random.default_rng(seed), []

    def act(self, obs):
        return int(self.rng.random() < 0.5)

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.flags.append((terminated, truncated))
        target = reward + (0 if terminated else self.values[next_obs])
        self.values[obs] += self.alpha * (target - self.values[obs])


class Watching(gymnasium.Wrapper):
    """Changes nothing, and so has to see every step."""

    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


def compiling(after):
    return mock.patch.object(agents.Agent, "compile_after", after)


def modes(work):
    """Return what `work` gives in Python, and compiled. Each is seen to have run as it should."""
    found = []
    for after in math.inf, 0:
        calls = []

        def note(frame, event, argument, calls=calls):
            if frame.f_code is Learner._learn.__code__:
                calls.append(event)
                sys.setprofile(None)

        with compiling(after):
            sys.setprofile(note)
            try:
                found.append(work())
            finally:
                sys.setprofile(None)
        assert bool(calls) == (after > 0)
    return found
