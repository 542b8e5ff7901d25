"""The values to which a critic converges, if it makes given mistakes.

A critic stops moving when, in each state, its mean advantage is zero. The advantage is linear in
the values, whatever the mistakes, so that condition is a linear system.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from gym_randomwalk.arrays import Floats
from gym_randomwalk.probes import mistakes as m
from gym_randomwalk.probes.tables import CRITIC, CRITIC_GAMMA
from gym_randomwalk.probes.targets import RIGHT_CUTS, Batch, Style, styles, terms

MISTAKES = (*m.ONE_STEP, m.AUTORESET, m.BROADCAST)
Prediction = tuple[m.Made, Floats]
_STATES = len(CRITIC.reward)


class _Step(NamedTuple):
    state: int
    reward: float
    shown: int
    terminated: bool = False
    truncated: bool = False
    is_reset: bool = False


class _Chain(NamedTuple):
    """One lane of experience, as a Markov chain whose nodes are three steps in a row.

    A mistake looks at most one step back or ahead, so a node fixes its middle step's TD error.
    Each number in `batch` is a vector: its coefficients on the states' values, then a constant.
    """

    batch: Batch
    moves: Floats  # the chance of going from each node to each
    share: Floats  # of time, spent in each node
    is_reset: Floats


def _next_steps(step: _Step, reset_steps: bool) -> list[_Step]:
    """Return the steps that may follow, all equally likely."""
    if not (step.terminated or step.truncated):
        return [_step_from(step.shown)]
    if reset_steps:
        return [_Step(step.shown, 0.0, start, is_reset=True) for start in CRITIC.starts]
    return [_step_from(start) for start in CRITIC.starts]


def _step_from(state: int) -> _Step:
    columns = CRITIC.reward, CRITIC.next_state, CRITIC.terminated, CRITIC.truncated
    return _Step(state, *(column[state, 0].item() for column in columns))


@cache
def _chain(reset_steps: bool) -> _Chain:
    steps = [_step_from(state) for state in range(_STATES)]
    steps = sorted({*steps, *(b for a in steps for b in _next_steps(a, reset_steps))})
    after = {step: _next_steps(step, reset_steps) for step in steps}
    nodes = [(a, b, c) for a in steps for b in after[a] for c in after[b]]
    moves = np.array([[old[1:] == new[:2] for new in nodes] for old in nodes], float)
    moves /= moves.sum(axis=1, keepdims=True)
    # share = share @ moves, and share sums to 1.
    share = np.linalg.solve(np.eye(len(nodes)) - moves.T + 1, np.ones(len(nodes)))

    state, reward, shown, terminated, truncated, is_reset = np.array(nodes, float).T
    basis = np.eye(_STATES + 1)
    batch = Batch(
        reward[..., None] * basis[-1],
        basis[state.astype(int)],
        basis[shown.astype(int)],
        terminated[..., None] == 1,
        truncated[..., None] == 1,
    )
    return _Chain(batch, moves, share, is_reset[1])


def fixed_point(made: m.Made, lambda_: float, style: Style, reset_steps: bool) -> Floats | None:
    """Return the values at which the critic rests, or None if there are none.

    Args:
        made: The critic's mistakes.
        lambda_: The λ of its targets.
        style: How its code is written.
        reset_steps: Whether its buffer holds autoreset steps, learned from or not.
    """
    batch, moves, share, is_reset = _chain(reset_steps)
    gamma = 1.0 if m.NO_GAMMA in made else CRITIC_GAMMA
    reward, future, cut = (rows[1] for rows in terms(batch, CRITIC_GAMMA, made, style))
    value = batch.values[1]
    weight = share if m.AUTORESET in made else share * (1 - is_reset)
    # The values are `tied @ unknowns`. A loss that broadcasts gives all the states one value.
    tied = np.ones((_STATES, 1)) if m.BROADCAST in made else np.eye(_STATES)

    # advantage = delta + γ λ (the next step's advantage, unless cut)
    delta = reward + gamma * future - value
    trace = np.eye(len(moves)) - gamma * lambda_ * ~cut * moves
    if _singular(trace):
        return None
    mean_advantage = tied.T @ (value[:, :-1].T * weight) @ np.linalg.solve(trace, delta)
    slope, constant = mean_advantage[:, :-1] @ tied, mean_advantage[:, -1]
    return None if _singular(slope) else tied @ np.linalg.solve(slope, -constant)


def _singular(matrix: Floats) -> bool:
    return bool(np.linalg.matrix_rank(matrix, tol=1e-9) < len(matrix))


def exact_values() -> Floats:
    """Return the true values, which solve v = r + γ v(next state, unless terminated)."""
    moves = np.eye(_STATES)[CRITIC.next_state[:, 0]] * ~CRITIC.terminated[:, :1]
    values = np.linalg.solve(np.eye(_STATES) - CRITIC_GAMMA * moves, CRITIC.reward[:, 0])
    return values.astype(float)


@lru_cache(maxsize=8)
def predictions(lambda_: float) -> list[Prediction]:
    """Return the values for no mistake, each mistake and each pair, in every style of code."""
    # A trace that crosses a truncation moves no value by itself, so it counts as a style here.
    ways = styles((*RIGHT_CUTS, "mask") if lambda_ else RIGHT_CUTS[:1])
    found = [(m.Made(), exact_values())]
    for made in (*m.together(MISTAKES, 1), *m.together(MISTAKES, 2)):
        options = [] if m.AUTORESET in made else [(style, False) for style in ways]
        # Next-step autoreset hands over the final observation like any other. And a late mask
        # that falls on a skipped step is just no mask.
        if m.RESET_AS_FINAL not in made and (m.LATE_MASK not in made or m.AUTORESET in made):
            options += [(style, True) for style in ways if style.storage == "final"]
        for style, reset_steps in options:
            if (values := fixed_point(made, lambda_, style, reset_steps)) is not None:
                # A broadcast leaves one number, which is too little to name a second mistake by.
                found.append((made & {m.BROADCAST} or made, values))
    return found
