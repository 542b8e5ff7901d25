"""Batch TD(0) and batch Monte Carlo (Sutton and Barto, section 6.3).

Presenting all the data again and again, with a small step size, converges to the values at which
each state's errors sum to zero. Each target has the form rewards + discount · V(later state), so
those values solve a linear system, and it is solved directly after every episode.

Row s of `me.equations[0]` sums the targets of s: a weight for each later state, then the weight
that bootstraps from nothing, then the rewards.
"""

from typing import Any

from numpy.typing import ArrayLike

from agents.core.compile import rule
from agents.core.episode import WHOLE_EPISODE, recall, remember, sum_to_end
from agents.core.learner import Learner, Step
from agents.core.loops import Rules
from agents.core.policy import Policy
from agents.prediction.base import Predictor, follow_policy

_ENDING, _REWARDS = -2, -1


@rule
def _add_target(me: Learner, state: int, rewards: float, discount: float, later: int) -> None:
    row = me.equations[0, state]
    row[later] += discount
    row[_ENDING] += 1 - discount
    row[_REWARDS] += rewards
    me.counts[state] += 1


@rule
def _solve(me: Learner, last_state: int, terminated: bool) -> None:
    """Set V(s) to the mean of its targets for every s, by Gaussian elimination.

    A pivot is a sum of weights, with no subtraction, so it is 0 exactly where the data leave a
    value open: at a state with no targets, or at γ = 1 in a loop that no episode has left.
    That state keeps its value.
    """
    data, rows, n = me.equations[0], me.equations[1], len(me.counts)
    for s in range(n):
        for j in range(n + 2):
            rows[s, j] = data[s, j]
    for s in range(n):
        pivot = 0.0
        for j in range(s + 1, n + 1):
            pivot += rows[s, j]
        if pivot == 0:
            pivot, rows[s, _ENDING], rows[s, _REWARDS] = 1.0, 1.0, me.v[s, 0]
        rest = rows[s, s + 1 :]
        for j in range(len(rest)):
            rest[j] /= pivot
        for other in range(s + 1, n):
            weight, others = rows[other, s], rows[other, s + 1 :]
            if weight != 0:
                for j in range(len(rest)):
                    others[j] += weight * rest[j]
    for s in range(n - 1, -1, -1):
        value = rows[s, _REWARDS]
        for j in range(s + 1, n):
            value += rows[s, j] * me.v[j, 0]
        me.v[s, 0] = value


@rule
def batch_td(me: Learner, step: Step) -> None:
    """Add the target R + γ V(S')."""
    _add_target(me, step.state, step.reward, 0.0 if step.terminated else me.gamma, step.next_state)


@rule
def batch_monte_carlo(me: Learner, last_state: int, terminated: bool) -> None:
    """Add every visit's return as a target, and solve."""
    sum_to_end(me, 0)
    for t in range(me.clock.t):
        past = recall(me, t)
        _add_target(me, past.state, past.reward, 0.0 if terminated else past.discount, last_state)
    _solve(me, last_state, terminated)


class _Batch(Predictor):
    def __init__(
        self,
        env: Any,
        *,
        gamma: ArrayLike = 1.0,
        policy: Policy = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, policy, initial, seed, gamma=gamma)
        self._keep(equations=self._zeros(2, self._observations.n, self._observations.n + 2))
        if self._rules.on_step is remember:
            self._look_back(WHOLE_EPISODE)


class BatchTD(_Batch):
    """TD(0) run to convergence on all episodes so far: the values of the observed model.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The values of states that have not been visited.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(follow_policy, batch_td, _solve)


class BatchMonteCarlo(_Batch):
    """Every-visit Monte Carlo run to convergence on all episodes so far: the mean returns.

    It takes the arguments of `BatchTD`.
    """

    _rules = Rules(follow_policy, remember, batch_monte_carlo)
