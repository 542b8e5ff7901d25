"""The Kullback-Leibler divergence between two coins, and its inverse."""

import math

from agents.core.arrays import Floats


def kl(p: float, q: float) -> float:
    """Return p ln(p / q) + (1 - p) ln((1 - p) / (1 - q)), for 0 ≤ p < q < 1."""
    return (p * math.log(p / q) if p > 0 else 0.0) + (1 - p) * math.log((1 - p) / (1 - q))


def kl_bounds(means: Floats, radii: Floats, out: Floats, only_best: bool) -> Floats:
    """Fill `out` with `kl_bound` of each mean and radius. Return it.

    A mean of -inf stays so, and otherwise an infinite radius gives infinity. With `only_best`, a
    bound that is clearly not the greatest is left at its mean, which saves most of the work.
    """
    a, to_beat = 0, 0.0
    for b in range(len(radii)):  # The best known is likely to lead, so it goes first.
        a = b if radii[b] < radii[a] else a
    for _ in range(len(radii)):
        p, radius, below = means[a], radii[a], to_beat - 1e-9
        if p == -math.inf or radius == math.inf:
            out[a] = p if p == -math.inf else radius
        elif only_best and below > p and (below >= 1 or kl(p, below) > radius):
            out[a] = p
        else:
            out[a] = kl_bound(p, radius)
        a, to_beat = a + 1 if a + 1 < len(radii) else 0, max(to_beat, out[a])
    return out


def kl_bound(p: float, radius: float) -> float:
    """Return the greatest q ≤ 1 with kl(p, q) ≤ radius.

    Example:
        >>> round(kl_bound(0.0, math.log(4)), 9)
        0.75
    """
    if p >= 1:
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
