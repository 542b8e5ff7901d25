"""The Kullback-Leibler divergence between two coins, and its inverse."""

import math


def kl(p: float, q: float) -> float:
    """Return p ln(p / q) + (1 - p) ln((1 - p) / (1 - q)), for 0 ≤ p < q < 1."""
    return (p * math.log(p / q) if p > 0 else 0.0) + (1 - p) * math.log((1 - p) / (1 - q))


def kl_bound(p: float, radius: float, to_beat: float) -> float:
    """Return the greatest q ≤ 1 with kl(p, q) ≤ radius, or just p if q is clearly below `to_beat`.

    Example:
        >>> round(kl_bound(0.0, math.log(4), 0.0), 9)
        0.75
    """
    below = to_beat - 1e-9
    if p >= 1 or (below > p and (below >= 1 or kl(p, below) > radius)):
        return p
    # kl is convex in q, so Newton's method falls to the answer from these three bounds on it.
    q = p + min(math.sqrt(radius / 2), radius + math.sqrt(radius * (radius + 2 * p)))
    q = min(q, 1 - (1 - p) * math.exp(-1 - radius / (1 - p)))
    for _ in range(50):
        if not p < q < 1:
            break
        step = (kl(p, q) - radius) * q * (1 - q) / (q - p)
        q -= step
        if step <= 1e-6 * min(q - p, 1 - q):  # The error left is about the square of that.
            break
    return q
