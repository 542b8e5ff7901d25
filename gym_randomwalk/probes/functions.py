"""`check_gae` and `check_n_step`: compare a function with the exact answer on a few batches."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gym_randomwalk.arrays import Floats
from gym_randomwalk.probes import mistakes as m
from gym_randomwalk.probes.estimators import GAE_MISTAKES, N_STEP_MISTAKES, gae, n_step
from gym_randomwalk.probes.report import Column, Report, findings, names, wrap, write
from gym_randomwalk.probes.targets import CROSSING_CUTS, RIGHT_CUTS, Batch, Style, styles
from gym_randomwalk.probes.user import UserCodeError, call, numbers, require_function

_TOLERANCE = 1e-4  # enough for float32
_ENDS = {".": "", "x": "terminated", "/": "truncated", "*": "both"}
# A string is a lane. Wrong code has many ways to treat a batch's edges, so nothing happens at the
# edges of the first batch, and mistakes are named from that one where possible.
_QUIET = ("...x....", ".../....", "........", ".x./.x..", "..//.xx.", "..*...*.")
_EDGES = ("x....x", "/..../", "*....*", "......", ".x./..", "xx//xx")
_ONE_LANE = ("..x.../..",)
_UNCHECKED = ("how the batch is filled, such as an autoreset step in it (use check_critic)",)


class _Estimator(NamedTuple):
    compute: Callable[[Batch, float, float, m.Made, Style], Floats]
    mistakes: Sequence[m.Mistake]
    results: str
    setting: str
    settings: tuple[tuple[float, float], ...]  # γ, and λ or n


_GAE = _Estimator(
    gae, GAE_MISTAKES, "advantages", "lambda_", ((0.8, 0.7), (0.5, 1.0), (0.9, 0.2), (1.0, 0.9))
)
_N_STEP = _Estimator(
    n_step, N_STEP_MISTAKES, "returns", "n", ((0.8, 3), (0.5, 2), (0.9, 1), (1.0, 5))
)


class _Case(NamedTuple):
    lanes: Sequence[str]
    batch: Batch
    gamma: float
    setting: float
    returned: Floats

    def answer(self, estimator: _Estimator, made: m.Made, style: Style) -> Floats:
        return estimator.compute(self.batch, self.gamma, self.setting, made, style)

    def differs(self, estimator: _Estimator, made: m.Made, style: Style) -> bool:
        return bool(np.abs(self.returned - self.answer(estimator, made, style)).max() > _TOLERANCE)


def check_gae(f: Callable[..., object]) -> Report:
    """Test a function for generalised advantage estimation exactly, and name its mistakes.

    Args:
        f: Called by position as `f(rewards, values, next_values, terminated, truncated, gamma,
            lambda_)`, it returns the advantages. The arrays are NumPy's, of shape (T, N): steps by
            parallel environments. The flags are bools. `next_values[t]` is the value of what step
            `t` showed, which at an episode's end is the final observation, and is never masked.
    """
    return _check(f, _GAE)


def check_n_step(f: Callable[..., object]) -> Report:
    """Test a function for n-step returns exactly, and name its mistakes.

    Args:
        f: As for `check_gae`, with `n` in place of `lambda_`. It returns each step's return, with
            a window that stops early at the end of the episode or of the batch.
    """
    return _check(f, _N_STEP)


def _check(f: Callable[..., object], estimator: _Estimator) -> Report:
    require_function("f", f)
    try:
        cases = list(_cases(f, estimator))
    except UserCodeError as error:
        return error.report()
    wrong = [case for case in cases if case.differs(estimator, m.Made(), Style())]
    if not wrong:
        headline = f"the {estimator.results} are exact in all {len(cases)} cases."
        return write("passed", headline, unchecked=_UNCHECKED)

    case = wrong[0]
    evidence = [each for each in cases if each.lanes is _QUIET] if case.lanes is _QUIET else cases
    fits = _fits(evidence, estimator)
    explanations = m.simplest(fits)
    named = m.singled_out(explanations)
    answers = {"returned": case.returned, "exact": case.answer(estimator, m.Made(), Style())}
    if fits:
        answers["predicted"] = case.answer(estimator, explanations[0], fits[explanations[0]])
    errors = np.abs(answers["returned"] - answers["exact"]).max(axis=0)
    lane = int(np.argmax(errors > min(0.01, errors.max() / 2)))  # the first that visibly differs
    columns: dict[str, Column] = {
        "t": [str(t) for t in range(len(case.returned))],
        "reward": case.batch.rewards[:, lane],
        "value": case.batch.values[:, lane],
        "next value": case.batch.next_values[:, lane],
        "end": [_ENDS[mark] for mark in case.lanes[lane]],
        **{heading: answer[:, lane] for heading, answer in answers.items()},
    }
    return write(
        "failed",
        f"the {estimator.results} are wrong in {len(wrong)} of {len(cases)} cases.",
        *(findings(named, explanations) or ["No known mistake, and no pair of them, gives these."]),
        wrap(
            f"Column {lane} of a batch of shape {case.returned.shape}, with gamma={case.gamma} and "
            f"{estimator.setting}={case.setting}, is off by up to {errors[lane]:.2g}:"
        ),
        mistakes=names(named),
        columns=columns,
        unchecked=_UNCHECKED,
    )


def _cases(f: Callable[..., object], estimator: _Estimator) -> Iterator[_Case]:
    for lanes in _QUIET, _EDGES, _ONE_LANE:
        batch = _batch(lanes)
        shape = batch.rewards.shape
        for gamma, setting in estimator.settings:
            what = f"f, given shape {shape}, gamma={gamma} and {estimator.setting}={setting},"
            result = call(what, f, *(array.copy() for array in batch), gamma, setting)
            yield _Case(lanes, batch, gamma, setting, numbers(what, result, [shape]))


def _batch(lanes: Sequence[str]) -> Batch:
    marks = np.array([list(lane) for lane in lanes]).T.copy()
    terminated, truncated = np.isin(marks, ["x", "*"]), np.isin(marks, ["/", "*"])
    # Tenths, so that a row of the report can be checked by hand.
    tenths = np.random.default_rng(0).integers(-20, 21, (3, *marks.shape))
    rewards, values, next_values = tenths / 10
    if lanes is _QUIET:
        rewards[[0, -1]] = 0
        values[0] = values[-1]
    ended = terminated | truncated
    next_values[:-1] = np.where(ended[:-1], next_values[:-1], values[1:])
    return Batch(rewards, values, next_values, terminated, truncated)


def _fits(cases: list[_Case], estimator: _Estimator) -> dict[m.Made, Style]:
    """Return the single mistakes that give every returned number, or else the pairs that do."""
    for count in 1, 2:
        fits = {
            made: style
            for made in m.together(estimator.mistakes, count)
            for style in _styles(made)
            if not any(case.differs(estimator, made, style) for case in cases)
        }
        if fits:
            break
    return fits


def _styles(made: m.Made) -> list[Style]:
    parts = {mistake.part for mistake in made}
    cuts = RIGHT_CUTS if "mask" in parts else RIGHT_CUTS[:1]
    variants = (False, True) if "gamma" in parts else (False,)
    return styles(CROSSING_CUTS if "cut" in parts else cuts, variants)
