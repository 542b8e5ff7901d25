"""`check_actor`: train on tiny problems, each of which needs one thing more than the last."""

from typing import NamedTuple

import numpy as np

from gym_randomwalk._checks import flag
from gym_randomwalk.arrays import Floats, Ints
from gym_randomwalk.probes.env import full_id, observations
from gym_randomwalk.probes.report import Column, Report, bullets, wrap, write
from gym_randomwalk.probes.tables import TABLES, Table
from gym_randomwalk.probes.user import BUDGETS, Train, UserCodeError, require_function, trained

_REPEATS = 50  # of each observation, so that a policy that samples does not pass by luck
_ENOUGH = 0.75  # the least chance of the best action: a Box action must be 0.5 from zero


class _Stage(NamedTuple):
    """Two trials with opposite answers. They share a seed, so an untrained policy fails one."""

    name: str
    trials: tuple[tuple[str, float], tuple[str, float]]  # the problem and γ
    usual_causes: tuple[str, ...]


_STAGES = (
    _Stage(
        "one good action",
        (("ProbeAction0", 0.9), ("ProbeAction1", 0.9)),
        (
            "The policy's loss or the advantage has the wrong sign.",
            "No gradient reaches the policy, or the optimiser does not hold its parameters.",
            "Rewards or log-probabilities are paired with the wrong actions.",
            "The learner does not explore.",
        ),
    ),
    _Stage(
        "an action that depends on the observation",
        (("ProbeObservation0", 0.9), ("ProbeObservation1", 0.9)),
        (
            "Observations are a step out of line with actions, or are shuffled apart from them.",
            "The buffer holds one array that each step overwrites.",
            "The policy's network ignores its input.",
        ),
    ),
    _Stage(
        "a delayed reward",
        (("ProbeDelay", 0.9), ("ProbeDelay", 0.1)),
        (
            "If it never waits: later rewards do not reach earlier steps, so look at the "
            "bootstrap, the mask and the direction in which returns are summed.",
            "If it always waits: the gamma that was passed in is not used.",
        ),
    ),
)
_UNCHECKED = (
    "values, truncations and the terminal mask (use check_critic)",
    "clipping, importance ratios, and exploration on a hard problem",
    "reward normalisation and entropy bonuses, which must be off",
)


def check_actor(train: Train, continuous: bool = False) -> Report:
    """Train a policy on three stages of tiny problems, and say which is the first that it fails.

    The stages are one good action, an action that depends on the observation, and a delayed
    reward whose best choice depends on γ. In each, the budget doubles from 1,000 steps until the
    policy is right or 64,000 were not enough. Reward normalisation and entropy bonuses must be off.

    Args:
        train: Called as `train(env_id, gamma, steps, seed)`, it trains a new learner. It returns
            a function from a float32 NumPy batch of observations to their greedy actions.
        continuous: Whether the actions are a `Box(-1, 1, (1,))`, rather than `Discrete(2)`.
    """
    require_function("train", train)
    flag("continuous", continuous)
    passed: list[str] = []
    for number, stage in enumerate(_STAGES, 1):
        try:
            steps, miss = _attempt(stage, train, continuous)
        except UserCodeError as error:
            return error.report()
        if miss:
            trial, columns = miss
            causes = [*stage.usual_causes, "The code is right, but learns too slowly."]
            return write(
                "failed",
                f"stage {number}, {stage.name}, is not learned in {steps:,} steps.",
                bullets("Passed:", passed) if passed else "",
                bullets("This usually means one of these:", causes),
                wrap(f"On {trial}, the best action needs a chance of {_ENOUGH} or more:"),
                mistakes=[f"does not learn {stage.name}"],
                columns=columns,
                unchecked=[*(f"learning {later.name}" for later in _STAGES[number:]), *_UNCHECKED],
            )
        passed.append(f"stage {number}, {stage.name}, in {steps:,} steps")
    headline = "the policy learns the best actions at every stage."
    return write("passed", headline, bullets("Passed:", passed), unchecked=_UNCHECKED)


def _attempt(
    stage: _Stage, train: Train, continuous: bool
) -> tuple[int, tuple[str, dict[str, Column]] | None]:
    """Return the last budget, and the trial that failed at it with its table, if one did."""
    for seed, steps in enumerate(BUDGETS):
        for problem, gamma in stage.trials:
            table, env_id = TABLES[problem], full_id(problem, continuous)
            states, best = _best_actions(table, gamma)
            ones = _chance_of_one(train, (env_id, gamma, steps, seed), table, continuous)[states]
            chance = np.where(best == 1, ones, 1 - ones)
            if chance.min() < _ENOUGH:
                break
        else:
            return steps, None
    columns: dict[str, Column] = {
        "observation": [str(row) for row in observations(table)[states].astype(int)],
        "best action": [("-1", "+1")[a] if continuous else str(a) for a in best],
        "its chance": chance,
    }
    return steps, (f"{env_id} with gamma={gamma}", columns)


def _best_actions(table: Table, gamma: float) -> tuple[list[int], Ints]:
    """Return the states in which the action matters, and the best action in each."""
    q = np.zeros_like(table.reward)
    for _ in range(len(q)):  # No episode visits a state twice.
        q = table.reward + gamma * ~table.terminated * q.max(axis=1)[table.next_state]
    states = [s for s, (first, second) in enumerate(q) if first != second]
    return states, q[states].argmax(axis=1)


def _chance_of_one(
    train: Train, arguments: tuple[str, float, int, int], table: Table, continuous: bool
) -> Floats:
    """Train, and return each state's chance of action 1."""
    batch = observations(table).repeat(_REPEATS, axis=0)
    actions = trained(train, arguments, batch, widths=(1,))
    if continuous:
        actions = (1 + actions.clip(-1, 1)) / 2
    elif (bad := actions[~np.isin(actions, (0, 1))]).size:
        raise UserCodeError(
            f"the function from train{arguments} must return the actions 0 and 1, but returned "
            f"{bad[0]:g}. For Box actions, pass continuous=True."
        )
    chances: Floats = actions.reshape(-1, _REPEATS).mean(axis=1)
    return chances
