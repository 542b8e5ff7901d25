"""Ways to choose an action from one row of estimates, for bandit and control agents alike.

A choice spends one uniform number `u`. It is a valid action even if the estimates have diverged.
"""

import math
from typing import Any

import numpy as np

from agents.core.agent import Agent
from agents.core.compile import rule, summing_rule
from agents.core.learner import Floats, Learner
from agents.core.settings import Setting


@rule
def greatest(scores: Floats) -> float:
    """Return the greatest score."""
    top = -math.inf
    for a in range(len(scores)):
        top = scores[a] if scores[a] > top else top
    return top


@rule
def _ties(scores: Floats, top: float) -> tuple[int, int]:
    """Return how many scores equal `top`, and the last of them."""
    count = last = 0
    for a in range(len(scores)):
        count += scores[a] == top
        last = max(last, a if scores[a] == top else 0)
    return count, last


@rule
def uniform(n: int, u: float) -> int:
    """Return one of 0 to n - 1, with equal chances."""
    return min(int(u * n), n - 1)


@rule
def greedy(scores: Floats, u: float) -> int:
    """Return an action with the greatest score. Ties are broken at random."""
    top = greatest(scores)
    count, last = _ties(scores, top)
    if count <= 1:
        return last
    skip, action, passed = uniform(count, u), 0, 0
    for a in range(len(scores)):
        passed += scores[a] == top
        action += passed <= skip
    return action


@rule
def epsilon_greedy(q: Floats, epsilon: float, u: float) -> int:
    """Return any action with chance ε, and otherwise a greedy one."""
    if u < epsilon:
        return uniform(len(q), u / epsilon)
    return greedy(q, (u - epsilon) / (1 - epsilon))


@rule
def epsilon_greedy_chances(q: Floats, epsilon: float, out: Floats) -> None:
    """Write π(a) = ε / |A|, plus an equal share of 1 - ε for each greedy action."""
    top = greatest(q)
    count, _ = _ties(q, top)
    for a in range(len(q)):
        out[a] = epsilon / len(q) + (1 - epsilon) * (q[a] == top) / count


@rule
def softmax_weight(estimate: float, shift: float, tau: float) -> float:
    """Return exp((Q(a) - shift) / τ). A shift near the greatest Q prevents overflow."""
    return math.exp((estimate - shift) / tau)


@rule
def softmax_chances(q: Floats, tau: float, out: Floats) -> float:
    """Write π(a) = exp(Q(a) / τ) / Σ_b exp(Q(b) / τ). Return the shift that gives the same."""
    top = greatest(q)
    for a in range(len(q)):
        out[a] = softmax_weight(q[a], top, tau)
    mass = total(out)
    for a in range(len(q)):
        out[a] /= mass
    return top + tau * math.log(mass)


@summing_rule
def total(weights: Floats) -> float:
    """Return the sum."""
    mass = 0.0
    for a in range(len(weights)):
        mass += weights[a]
    return mass


@rule
def sample(weights: Floats, point: float) -> int:
    """Lay the weights end to end, and return the action whose stretch holds `point`."""
    action, mass = 0, 0.0
    for a in range(len(weights) - 1):
        mass += weights[a]
        action += mass <= point
    return action


@rule
def explore(me: Learner, state: int, u: float) -> int:
    """Choose by ε-greedy or softmax, whichever the learner has."""
    if math.isnan(me.tau):
        return epsilon_greedy(me.q[state], me.epsilon, u)
    softmax_chances(me.q[state], me.tau, me.scores)
    return sample(me.scores, u * total(me.scores))


@rule
def explore_chances(me: Learner, state: int, out: Floats) -> None:
    """Write the chances with which `explore` chooses."""
    if math.isnan(me.tau):
        epsilon_greedy_chances(me.q[state], me.epsilon, out)
    else:
        softmax_chances(me.q[state], me.tau, out)


class HasProbabilities(Agent):
    """An agent whose chances of choosing each action have a closed form."""

    def probabilities(self, obs: Any) -> Floats:
        """Return the chance that `act(obs)` chooses each action."""
        return self._read(self._rules.chances, obs)


class Explorer(HasProbabilities):
    """An agent that explores by `epsilon` or by `tau`."""

    epsilon = Setting()
    tau = Setting()

    def _declare_exploration(self, epsilon: Any, tau: Any, default: dict[str, float]) -> None:
        given = {k: v for k, v in (("epsilon", epsilon), ("tau", tau)) if v is not None}
        if len(given) > 1:
            raise ValueError(f"give epsilon or tau, not both, got {epsilon!r} and {tau!r}")
        self._keep(epsilon=np.full(self._lanes, np.nan), tau=np.full(self._lanes, np.nan))
        self._keep(scores=self._zeros(self._actions.n))
        self._declare(**given or default)
