"""`check_critic`: train at growing budgets, and compare the values with the predictions."""

from typing import NamedTuple

import numpy as np

from gym_randomwalk._checks import flag, real
from gym_randomwalk.arrays import Floats
from gym_randomwalk.probes import mistakes as m
from gym_randomwalk.probes.env import full_id, observations
from gym_randomwalk.probes.predictions import Prediction, exact_values, predictions
from gym_randomwalk.probes.report import Column, Report, bullets, findings, names, write
from gym_randomwalk.probes.tables import CRITIC, CRITIC_GAMMA, CRITIC_ROWS
from gym_randomwalk.probes.user import BUDGETS, Train, UserCodeError, require_function, trained

TOLERANCE = 0.1
_MARGIN = 0.15  # Two runs this close agree, and a prediction this close is not ruled out.

_SETTINGS = "Reward normalisation, reward scaling and entropy bonuses must be off."
_UNCHECKED = (
    "the policy and the choice of action value (use check_actor)",
    "traces, n-step windows and a rollout's last value (use check_gae or check_n_step)",
    "reward normalisation and entropy bonuses, which must be off",
)


class _Run(NamedTuple):
    steps: int
    values: Floats

    @property
    def errors(self) -> Floats:
        return np.abs(self.values - exact_values())

    @property
    def is_right(self) -> bool:
        return bool(self.errors.max() <= TOLERANCE)


def check_critic(train: Train, lambda_: float = 0.0, continuous: bool = False) -> Report:
    """Train a critic on a problem with known values, and name the mistakes that its values show.

    The budget doubles from 1,000 steps to 64,000, with a new seed each time, until two runs in a
    row are within 0.1 of the exact values or agree on those of a known mistake. Reward
    normalisation and entropy bonuses must be off.

    Args:
        train: Called as `train(env_id, gamma, steps, seed)`, it trains a new learner. It returns
            a function from a float32 NumPy batch of observations to their values or action values.
        lambda_: The λ of the critic's targets: GAE's, or 0 for one-step targets.
        continuous: Whether the actions are a `Box`. The problem ignores them.
    """
    require_function("train", train)
    lambda_ = real("lambda_", lambda_, 0, 1)
    env_id = full_id("ProbeCritic", flag("continuous", continuous))

    runs: list[_Run] = []
    fits: list[Prediction] = []
    for seed, steps in enumerate((*BUDGETS, 2 * BUDGETS[-1])):
        if steps > BUDGETS[-1] and not runs[-1].is_right:  # The extra run only confirms a pass.
            break
        arguments = env_id, CRITIC_GAMMA, steps, seed
        try:
            answers = trained(train, arguments, observations(CRITIC), widths=(1, 2))
        except UserCodeError as error:
            return error.report()
        # Only the greatest action value is sure to have been trained.
        runs.append(_Run(steps, answers.max(axis=1)))
        if len(runs) == 1:
            continue
        # One run is not enough: wrong values may pass through the right ones as they grow.
        if runs[-2].is_right and runs[-1].is_right:
            headline = f"at {_budgets(runs)}, every value is within {TOLERANCE} of the exact one."
            return write("passed", headline, columns=_columns(runs), unchecked=_UNCHECKED)
        fits = _fits(runs, lambda_)
        if m.singled_out(made for made, _ in fits):
            return _failed(runs, fits, lambda_)
    if not fits and (doubt := _doubt(runs)):
        return _unsettled(runs, doubt)
    return _failed(runs, fits, lambda_)


def _distance(values: Floats, reference: Floats) -> float:
    """Return the greatest gap, scaled down where large values make for large noise."""
    return float(np.abs(values - reference).max() / max(1, np.abs(reference).max() / 1.5))


def _agree(runs: list[_Run]) -> bool:
    return _distance(runs[-2].values, runs[-1].values) <= _MARGIN


def _fits(runs: list[_Run], lambda_: float) -> list[Prediction]:
    """Return the mistakes that the last two runs allow, with their values, nearest first."""
    if not _agree(runs):
        return []
    mean = (runs[-2].values + runs[-1].values) / 2
    near = [fit for fit in predictions(lambda_) if _distance(mean, fit[1]) <= _MARGIN]
    near.sort(key=lambda fit: _distance(mean, fit[1]))
    if not near or not all(made for made, _ in near):  # Nothing fits, or right code does.
        return []
    made, values = near[0]
    # A broadcast gets the whole margin, since a Huber loss settles a little off the mean.
    is_firm = _stayed(runs) if m.BROADCAST in made else _distance(mean, values) <= TOLERANCE
    return near if is_firm else []


def _stayed(runs: list[_Run]) -> bool:
    """Tell a broadcast from a slow network, which also starts with one value for all states."""
    if runs[-1].steps < BUDGETS[-1] or _near_zero(runs[-1]):
        return False
    return bool(np.ptp([run.values.mean() for run in runs[-4:]]) <= 2 * TOLERANCE)


def _near_zero(run: _Run) -> bool:
    return bool(np.abs(run.values).max() < 3 * TOLERANCE)


def _doubt(runs: list[_Run]) -> str | None:
    """Return why right code might still have given these values, if it might."""
    earlier, later = runs[-2:]
    if not _agree(runs):
        return "the values still differ from run to run"
    if min(earlier.errors.max(), later.errors.max()) <= 2 * TOLERANCE:
        return f"the values are near the exact ones, but not within {TOLERANCE} twice in a row"
    if _near_zero(later):
        return "the values have hardly left zero"
    if np.ptp(later.values) < 2 * TOLERANCE and not _stayed(runs):
        return "the states are not yet told apart"
    if later.errors.mean() < earlier.errors.mean() - TOLERANCE / 5:
        return "the values are still moving towards the exact ones"
    return None


def _failed(runs: list[_Run], fits: list[Prediction], lambda_: float) -> Report:
    headline = f"at {_budgets(runs)}, the critic settles on wrong values."
    if not fits:
        advice = bullets(
            "No known mistake, and no pair of them, gives these values. Things to rule out:",
            [
                _SETTINGS,
                f"The learner must use the gamma that it is given, and a lambda of {lambda_:g}.",
                "Rewards, masks and next values must have one shape.",
                "A target network must be updated, and every step must be learned from.",
                "A value rests on the next state's, so start from the last wrong row of a chain.",
            ],
        )
        return write("failed", headline, advice, columns=_columns(runs), unchecked=_UNCHECKED)

    explanations = m.simplest(made for made, _ in fits)
    named = m.singled_out(explanations)
    predicted = next(values for made, values in fits if made in explanations)
    hidden = ["other mistakes, which may hide behind these: check again after the fix"]
    return write(
        "failed",
        headline,
        *findings(named, explanations),
        mistakes=names(named),
        columns={**_columns(runs), "predicted": predicted.copy()},
        unchecked=[*hidden, *_UNCHECKED],
    )


def _unsettled(runs: list[_Run], doubt: str) -> Report:
    advice = bullets(
        "That is no evidence of a mistake, nor of right code. Things to try:",
        [
            "If learning is slow, raise the learning rate, update any target network more often, "
            "or train for a multiple of steps.",
            "If the values never move, see that the loss reaches the critic's parameters.",
            "If they are noisy, let the learning rate decay, or use larger batches.",
            "If they grow without end, look at both gamma and the terminal mask.",
            _SETTINGS,
        ],
    )
    unchecked = ["the critic, until its values settle", *_UNCHECKED]
    headline = f"at {_budgets(runs)}, {doubt}."
    return write("unsettled", headline, advice, columns=_columns(runs), unchecked=unchecked)


def _budgets(runs: list[_Run]) -> str:
    return f"{runs[-2].steps:,} and {runs[-1].steps:,} steps"


def _columns(runs: list[_Run]) -> dict[str, Column]:
    return {
        "state": list(CRITIC_ROWS),
        "reward": CRITIC.reward[:, 0].copy(),
        "then": [f"{end}, showing {s}" if end else s for _, s, end in CRITIC_ROWS.values()],
        "earlier": runs[-2].values,
        "learned": runs[-1].values,
        "exact": exact_values(),
    }
