"""Sweeps beside JAX and plain Python."""

import math
import random
from functools import partial
from itertools import product

import jax_peers
import numpy as np
from timing import compare

import agents

ALPHAS, EPISODES = np.linspace(0.01, 1, 100), 6
NS, LAMBDAS = [1, 2, 4, 8], [0, 0.4, 0.8, 0.9]


def plain_python(size, runs):
    """A tight loop, with each run's walks shared by all settings."""
    exact, totals = np.linspace(-1, 1, size + 2)[1:-1].tolist(), {}
    for _ in range(runs):
        walks = [[(size + 1) // 2] for _ in range(EPISODES)]
        for walk in walks:
            while 0 < walk[-1] <= size:
                walk.append(walk[-1] + 2 * random.getrandbits(1) - 1)
        for n in NS:
            pairs = [list(zip(w[:-1], w[n:] + w[-1:] * n, strict=False)) for w in walks]
            for alpha in ALPHAS.tolist():
                v, error = [-1.0, *[0.0] * size, 1.0], 0.0  # An exit holds its reward.
                for episode in pairs:
                    for state, later in episode:
                        v[state] += alpha * (v[later] - v[state])
                    error += math.dist(v[1:-1], exact)
                totals[n, alpha] = totals.get((n, alpha), 0) + error
    return np.reshape(list(totals.values()), (len(NS), -1)) / (runs * EPISODES * size**0.5)


def walk_sweep(cls, key, values, size, runs):
    grid, keywords = {key: values, "alpha": ALPHAS}, {"n_states": size}
    return agents.sweep(
        cls, "RandomWalk-v0", grid, runs=runs, episodes=EPISODES, seed=0, env_kwargs=keywords
    )


def check(ours, sem, theirs):
    """Make sure that a peer does the same work."""
    if (np.abs(ours - theirs) > 7 * sem).any():
        raise AssertionError(f"the peer gives {theirs}, and we give {ours}")


def walks():
    kinds = (
        ("n-step", agents.NStepTD, "n", NS),
        ("TD(lambda)", agents.TDLambda, "lambda_", LAMBDAS),
    )
    for (name, cls, key, values), size, runs in product(kinds, (9, 19), (100, 1000)):
        ours, peers = partial(walk_sweep, cls, key, values, size, runs), {}
        for label, form in ("JAX", jax_peers.per_run), ("JAX, by hand", jax_peers.by_hand):
            one = partial(form, key, size, runs, EPISODES, alphas=ALPHAS)
            peers[label] = partial(jax_peers.across, one, values)
        if (key, size, runs) == ("n", 9, 1000):
            peers["plain Python"] = partial(plain_python, size, runs)
        found = ours().isel(alpha=9)
        for job in peers.values():
            check(found.rms_error_avg.values, found.rms_error_avg_sem.values, job()[:, 9])
        compare(f"{name} sweep", f"{size} states, {runs:,} runs", ours, peers, rounds=3)


def bandits():
    rules = (agents.EpsilonGreedy, "epsilon", [0.1, 0.2]), (agents.Softmax, "tau", [0.5, 1.0])
    for (cls, key, values), gaussian, arms, runs in product(
        rules, (False, True), (10, 100), (2000, 16_000)
    ):
        env, keywords = (
            "GaussianBandit-v0" if gaussian else "MultiArmedBandit-v0",
            {"n_arms": arms, "resample": True},
        )
        ours = partial(
            agents.sweep, cls, env, {key: values}, runs=runs, steps=500, seed=0, env_kwargs=keywords
        )
        theirs = partial(
            jax_peers.across, partial(jax_peers.bandit, key, gaussian, arms, runs, 500), values
        )
        found = ours()
        check(found.reward_avg.values, found.reward_avg_sem.values, theirs()[..., 0].mean(axis=1))
        work = f"{cls.__name__} sweep, {'Gaussian' if gaussian else 'binomial'}, a pull"
        compare(work, f"{arms} arms, {runs:,} runs", ours, {"JAX": theirs}, 1000 * runs, rounds=3)
