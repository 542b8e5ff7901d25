"""Ways to choose an action. Each gives a valid one even if the estimates have diverged.

A score of -inf, as `Agent.masked` gives to an illegal action, rules that action out.
"""

import math

from numpy.random import Generator

from agents.core.arrays import Floats
from agents.core.fields import Part, table
from agents.engine.forms import differences, listed, seldom, ties
from agents.engine.forms import greatest as greatest


def greedy(scores: Floats, rng: Generator) -> int:
    """Return an action with the greatest score. Ties are broken at random.

    Example:
        >>> import numpy as np
        >>> greedy(np.array([1.0, 3.0, 2.0]), np.random.default_rng(0))
        1
    """
    top = greatest(scores)
    count, place = ties(scores, top)
    if count == 1 and top > -math.inf:
        return place
    if top == -math.inf and count < len(scores):  # Those that are not ruled out are all NaN.
        place = 0
        while scores[place] == top:
            place += 1
        return place
    skipped, passed, action = int(rng.random() * count), 0, 0
    for score in listed(scores):
        passed += 1 if score == top else 0
        action += 1 if passed <= skipped else 0
    return action


def epsilon_greedy(scores: Floats, epsilon: float, rng: Generator) -> int:
    """Return any action with chance ε, and otherwise a greedy one."""
    if rng.random() < epsilon:
        while True:
            a = int(rng.random() * len(scores))
            if scores[a] != -math.inf or ties(scores, -math.inf)[0] == len(scores):
                return a
    return greedy(scores, rng)


def epsilon_greedy_chances(scores: Floats, epsilon: float, out: Floats) -> Floats:
    """Fill `out` with ε / |A|, plus an equal share of 1 - ε for each greedy action. Return it."""
    top = greatest(scores)
    barred = ties(scores, -math.inf)[0] if top > -math.inf else 0
    each, share = epsilon / (len(scores) - barred), (1 - epsilon) / max(1, ties(scores, top)[0])
    for a in range(len(scores)):
        out[a] = 0.0 if barred and scores[a] == -math.inf else each
        out[a] += share if scores[a] == top else 0.0
    return out


def softmax(scores: Floats, tau: float, out: Floats) -> Floats:
    """Fill `out` with exp(Q(a) / τ) / Σ_b exp(Q(b) / τ), without overflow. Return it."""
    if len(out) != len(scores):
        raise ValueError("out must be as long as scores")
    top = greatest(scores)
    for a in range(len(scores)):
        out[a] = math.exp((scores[a] - top) / tau)
    mass = _total(out)
    for a in range(len(scores)):
        out[a] /= mass
    return out


def draw(weights: Floats, rng: Generator) -> int:
    """Return an index, with a chance in proportion to its weight."""
    mass = _total(weights)
    if mass <= 0:
        raise ValueError("weights must have a sum above 0")
    return _find(weights, rng.random() * mass)


def _total(weights: Floats) -> float:
    mass = 0.0
    for weight in listed(weights):
        mass += weight
    return mass


def _find(weights: Floats, point: float) -> int:
    """Lay the weights end to end, and return the one whose stretch holds `point`."""
    place, mass = 0, 0.0
    for weight in listed(weights[:-1]):
        mass += weight
        place += 1 if mass <= point else 0
    return place


class LatestSoftmax(Part):
    """Softmax at τ = 1, for a rule that asks twice for the same."""

    _scores, _chances = table("action", start=math.nan), table("action")

    def of(self, scores: Floats) -> Floats:
        """Return the chance of each action, until the next call."""
        if differences(scores, self._scores):
            for a in range(len(scores)):
                self._scores[a] = scores[a]
            softmax(scores, 1.0, self._chances)
        return self._chances  # type: ignore[no-any-return]


class SoftmaxSampler(Part):
    """Draws actions by softmax. It keeps the weights, as usually only the last one changes."""

    _scores, _weights = table("action"), table("action")
    _shift, _tau, _last = table(), table(), table(dtype=int)
    _never_negative = ("_last",)

    def draw(self, scores: Floats, tau: float) -> int:
        """Return an action, with a chance in proportion to exp(score / τ)."""
        seen, weights, a = self._scores, self._weights, self._last
        if len(scores) != len(seen):
            raise ValueError("scores must hold a number for each action")
        is_current = tau == self._tau and differences(scores, seen) == (scores[a] != seen[a])
        seen[a], power = scores[a], (scores[a] - self._shift) / tau
        weights[a] = math.exp(power if power < 700 else 700.0)
        mass = _total(weights)
        if not (is_current and 1e-100 < mass < 1e100):
            mass = self._refresh(scores, tau)
        self._last = _find(weights, self.rng.random() * mass)
        return self._last  # type: ignore[no-any-return]

    @seldom
    def _refresh(self, scores: Floats, tau: float) -> float:
        self._shift, self._tau = greatest(scores), tau
        for b in range(len(scores)):
            self._scores[b], weight = scores[b], math.exp((scores[b] - self._shift) / tau)
            if math.isnan(weight):  # A score that has diverged counts as the greatest.
                weight = 0.0 if scores[b] == -math.inf else 1.0
            self._weights[b] = weight
        return _total(self._weights)
