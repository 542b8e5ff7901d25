"""The sweeps as fused, compiled JAX: environment and learner in one loop, in float32.

Settings run on a thread each, and all step sizes share one walk. The walks come in two forms.
`per_run` maps a loop for one run over the runs, as JAX is usually written. `by_hand` batches the
runs itself, which spares it a pass over every table at every step.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count

import jax
import numpy as np
from jax import lax
from jax import numpy as jnp


def across(job, settings):
    with ThreadPoolExecutor(cpu_count()) as pool:
        return np.stack(list(pool.map(lambda setting: np.asarray(job(setting)), settings)))


def _rms(v):
    """Take a table of shape (..., states, alphas) to its errors."""
    exact = jnp.linspace(-1, 1, v.shape[-2])[:, None]
    return jnp.sqrt(jnp.square(v - exact)[..., 1:-1, :].mean(-2))


def _payout(position, size):
    return (position > size).astype(float) - (position < 1)


def _n_step(size, n, alphas, v, walker, rightward, active=True):
    """Take one run a step on. Past the exit, it spends a step on each update still owed."""
    position, clock, length, window = walker
    inside = _payout(position, size) == 0
    window = window.at[clock % n].set(position)
    position += inside * jnp.where(rightward, 1, -1)
    length, clock = length + inside, clock + 1
    reward, oldest = _payout(position, size), window[clock % n]
    error = reward + v[position] - v[oldest]  # An exit's entry stays 0.
    v = v.at[oldest].add(alphas * error * ((clock >= n) & active))
    return v, (position, clock, length, window), (reward != 0) & (clock - n + 1 >= length)


def _td_lambda(size, lambda_, alphas, v, walker, rightward, active=True):
    position, trace = walker
    after = jnp.clip(position + jnp.where(rightward, 1, -1), 0, size + 1)
    trace, reward = (lambda_ * trace).at[position].add(1), _payout(after, size)
    v += jnp.outer(trace * active, alphas * (reward + v[after] - v[position]))
    return v, (after, trace), reward != 0


def _learner(rule, size, setting, alphas):
    middle = jnp.int32((size + 1) // 2)
    if rule == "n":
        return partial(_n_step, size, setting, alphas), (middle, 0, 0, jnp.zeros(setting, int))
    return partial(_td_lambda, size, setting, alphas), (middle, jnp.zeros(size + 2))


@partial(jax.jit, static_argnums=range(5))
def per_run(rule, size, runs, episodes, setting, alphas):
    advance, fresh = _learner(rule, size, setting, alphas)

    def body(loop):
        done, key, v, walker, total = loop
        key, draw = jax.random.split(key)
        v, walker, ended = advance(v, walker, jax.random.bernoulli(draw))
        walker = jax.tree.map(partial(jnp.where, ended), fresh, walker)
        return done + ended, key, v, walker, total + jnp.where(ended, _rms(v), 0)

    def one(key):
        first = 0, key, jnp.zeros((size + 2, alphas.size)), fresh, jnp.zeros(alphas.size)
        return lax.while_loop(lambda loop: loop[0] < episodes, body, first)[-1]

    return jax.vmap(one)(jax.random.split(jax.random.key(0), runs)).mean(0) / episodes


@partial(jax.jit, static_argnums=range(5))
def by_hand(rule, size, runs, episodes, setting, alphas):
    advance, fresh = _learner(rule, size, setting, alphas)
    walkers = jax.tree.map(lambda x: jnp.broadcast_to(x, (runs, *jnp.shape(x))), fresh)

    def body(loop):
        active, key, v, walker = loop
        key, draw = jax.random.split(key)
        coins = jax.random.bernoulli(draw, shape=(runs,))
        v, walker, ended = jax.vmap(advance)(v, walker, coins, active)
        return active & ~ended, key, v, walker

    def episode(v, key):
        v = lax.while_loop(
            lambda loop: loop[0].any(), body, (jnp.ones(runs, bool), key, v, walkers)
        )[2]
        return v, _rms(v).mean(0)

    keys = jax.random.split(jax.random.key(0), episodes)
    return lax.scan(episode, jnp.zeros((runs, size + 2, alphas.size)), keys)[1].mean(0)


@partial(jax.jit, static_argnums=range(5))
def bandit(rule, gaussian, arms, runs, steps, setting):
    """Return the mean reward and the share of best pulls at each step."""
    problem_key, key = jax.random.split(jax.random.key(0))
    levels = (jax.random.normal if gaussian else jax.random.uniform)(problem_key, (runs, arms))
    best = levels.argmax(1)

    def step(tables, key):
        (estimates, pulls), (for_arm, for_pay) = tables, jax.random.split(key)
        u = jax.random.uniform(for_arm, (runs,))
        if rule == "tau":
            edges = jnp.cumsum(jnp.exp((estimates - estimates.max(1)[:, None]) / setting), 1)
            arm = jnp.sum(edges < (u * edges[:, -1])[:, None], 1)
        else:  # Ties go to the first arm, which is cheaper than our random choice.
            arm = jnp.where(u >= setting, estimates.argmax(1), jnp.int32(arms * u / setting))
        mask = jnp.arange(arms) == arm[:, None]
        level = jnp.sum(levels * mask, 1)
        if gaussian:
            paid = level + jax.random.normal(for_pay, (runs,))
        else:
            paid = jnp.sum(jax.random.uniform(for_pay, (10, runs)) < level, 0) * 1.0
        pulls = pulls + mask
        estimates = estimates + jnp.where(mask, (paid[:, None] - estimates) / pulls, 0)
        return (estimates, pulls), jnp.array([paid.mean(), jnp.mean(arm == best)])

    return lax.scan(step, (jnp.zeros((runs, arms)),) * 2, jax.random.split(key, steps))[1]


if __name__ == "__main__":  # The n-step study's figure, as a script.
    import sys

    from matplotlib.figure import Figure

    alphas, ns, figure = np.linspace(0.01, 1, 100), (1, 2, 4, 8), Figure(layout="constrained")
    ax = figure.subplots()
    ax.plot(alphas, across(lambda n: by_hand("n", 9, 1000, 6, n, alphas), ns).T, label=ns)
    ax.set(xlabel="step size", ylabel="RMS error")
    ax.legend()
    figure.savefig(sys.argv[1], dpi=110)
