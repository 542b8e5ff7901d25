"""Explaining a learner that raised an error."""

import traceback
from pathlib import Path

import agents
from agents.diagnosis import report
from agents.diagnosis.report import Explanation, Mistake
from agents.diagnosis.scope import Scope
from agents.diagnosis.subject import Life

OVERFLOW = Mistake(
    "a softmax that overflows",
    "Subtract the greatest estimate from each one before exp: the chances stay the same.",
)
_LOG_OF_ZERO = Mistake(
    "log(0) at the first pull",
    "Pull each untried arm first, before any bound is worked out.",
)


def explain_crash(scope: Scope, life: Life) -> Explanation:
    """Return what the learner was doing, what it had been given, and its traceback."""
    error = life.error
    assert error is not None
    trace = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in trace.stack if not _is_ours(frame.filename)]
    trace.stack = traceback.StackSummary.from_list(theirs)
    after = ", after these transitions:" if life.episodes else "."
    lines = [
        f"It raised {type(error).__name__} when {life.doing}{after}",
        *report.episodes(life.episodes),
    ]
    mistakes = []
    overflowed = has_fault(life, "overflow encountered in exp") or "math range error" in str(error)
    if scope.get("tau") and (overflowed or made_nan_by_exp(life)):
        mistakes = [OVERFLOW]
    elif scope.like is agents.UCB and not life.episodes and _took_log_of_zero(life, error):
        mistakes = [_LOG_OF_ZERO]
    return Explanation(mistakes, lines, remarks=(), traceback="".join(trace.format()).rstrip())


def has_fault(life: Life, words: str) -> bool:
    """Return whether NumPy reported such a fault in the learner's latest step."""
    return any(words in fault for fault in life.faults)


def made_nan_by_exp(life: Life) -> bool:
    """Return whether `exp` went out of range, and a NaN followed."""
    return has_fault(life, "flow encountered in exp") and has_fault(life, "invalid value")


def _took_log_of_zero(life: Life, error: Exception) -> bool:
    if has_fault(life, "divide by zero encountered in log"):
        return True
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    is_domain = "math domain error" in str(error) or "expected a positive input" in str(error)
    return is_domain and "log" in frame.f_code.co_names


def _is_ours(filename: str) -> bool:
    return Path(filename).is_relative_to(Path(agents.__file__).parent)
