"""The Lai-Robbins lower bound on regret."""

import numpy as np
from numpy.typing import ArrayLike

from agents.blocks.divergence import kl
from agents.core import checks
from agents.core.arrays import Floats


def lai_robbins(
    probs: ArrayLike | None = None,
    *,
    trials: int | None = None,
    means: ArrayLike | None = None,
    noise: ArrayLike | None = None,
) -> float:
    """Return the rate C = Σ_a (μ* - μ(a)) / KL(a, best), over the arms that are not the best.

    An agent that does well on all such arms has regret of at least C ln t, in the limit of many
    pulls. Over a finite run it may have less.

    Args:
        probs: Each arm's chance of success, for arms that pay Binomial(trials, p).
        trials: 1 by default, for Bernoulli arms.
        means: Each arm's mean instead, for arms with normal noise.
        noise: Its standard deviation: one number, 1 by default, or one for each arm.

    Example:
        >>> lai_robbins(means=[1.0, 0.5, 0.0])
        6.0
    """
    if probs is not None and means is None and noise is None:
        # Both the gap and the divergence grow in proportion to the trials.
        checks.whole("trials", 1 if trials is None else trials)
        p = _arms("probs", checks.reals("probs", probs, 0, 1))
        best = float(p.max())
        return float(sum((best - x) / kl(x, best) for x in p.tolist() if x < best < 1))
    if means is None or probs is not None or trials is not None:
        raise ValueError(
            "give either probs, with or without trials, or means, with or without noise"
        )
    mu = _arms("means", checks.reals("means", means))
    sigma, gaps = checks.reals("noise", 1 if noise is None else noise, 0), mu.max() - mu
    if sigma.shape not in ((), mu.shape):
        raise ValueError(f"noise must be one number or {len(mu)}, got shape {sigma.shape}")
    return float(np.sum(2 * sigma**2 / np.where(gaps > 0, gaps, np.inf)))  # KL = gap² / 2σ²


def _arms(name: str, values: Floats) -> Floats:
    values = values[0] if values.shape[:-1] == (1,) else values  # a bandit's own, with one context
    if values.ndim != 1 or values.size == 0:
        raise ValueError(f"{name} must hold a number for each arm, got shape {values.shape}")
    return values
