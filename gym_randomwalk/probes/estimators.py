"""GAE and n-step returns, as right code and as code with given mistakes computes them."""

import numpy as np

from gym_randomwalk.arrays import Floats
from gym_randomwalk.probes import mistakes as m
from gym_randomwalk.probes.targets import Batch, Style, delayed, terms

_SHARED = (*m.ONE_STEP, m.BOTH_FLAGS, m.STALE_LAST, m.NO_LAST)
GAE_MISTAKES = (*_SHARED, m.TRACE_CROSSES, m.TRACE_NO_GAMMA, m.TRACE_NO_LAMBDA, m.RETURNS)
N_STEP_MISTAKES = (
    *_SHARED,
    m.WINDOW_CROSSES,
    m.WINDOW_NO_GAMMA,
    m.WRONG_POWER,
    m.LONG_WINDOW,
    m.SHORT_WINDOW,
)


def gae(batch: Batch, gamma: float, lambda_: float, made: m.Made, style: Style) -> Floats:
    """Return A[t] = δ[t] + γ λ A[t + 1], where A[t + 1] counts only within an episode."""
    rewards, future, cut = terms(batch, gamma, made, style)
    decay = 1.0 if m.TRACE_NO_LAMBDA in made else lambda_
    if not (m.TRACE_NO_GAMMA in made or (m.NO_GAMMA in made and not style.variant)):
        decay *= gamma
    advantages = rewards + (1.0 if m.NO_GAMMA in made else gamma) * future - batch.values
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += decay * ~cut[t] * advantages[t + 1]
    return advantages + batch.values if m.RETURNS in made else advantages


def n_step(batch: Batch, gamma: float, n: float, made: m.Made, style: Style) -> Floats:
    """Return G[t] = r[t] + ... + γ^(k-1) r[t+k-1] + γ^k (the next value at t+k-1, masked).

    The window has k = n steps, or fewer if the episode or the batch ends first.
    """
    rewards, future, cut = terms(batch, gamma, made, style)
    length = max(1, int(n) + (m.LONG_WINDOW in made) - (m.SHORT_WINDOW in made))
    reward_gamma = 1.0 if m.WINDOW_NO_GAMMA in made else gamma
    if m.NO_GAMMA in made:
        gamma, reward_gamma = 1.0, gamma if style.variant else 1.0

    # Each pass makes every window that can grow one step longer.
    grows = ~cut & (np.arange(len(cut)) < len(cut) - 1)[:, None]
    total, last, k = rewards, future, np.ones_like(rewards)
    for _ in range(length - 1):
        total = rewards + reward_gamma * grows * delayed(total, -1)
        last = np.where(grows, delayed(last, -1), future)
        k = 1 + grows * delayed(k, -1)
    power = (1 if style.variant else length) if m.WRONG_POWER in made else k
    return total + gamma**power * last
