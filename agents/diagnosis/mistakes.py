"""The classic mistakes in learning: what each is called, what to change, and how it is written."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import agents
from agents.diagnosis import slips
from agents.diagnosis.forms import Sampled
from agents.diagnosis.report import Mistake
from agents.diagnosis.rules import Change, change, variant
from agents.diagnosis.scope import CONTROL, SARSAS, Scope

_GREATEST, _EXPECTED = "the greatest action value", "the expected action value"
_TAKEN = "the taken action's value"
_ADVICE = {
    _GREATEST: "use max(q[next_obs])",
    _EXPECTED: "weight q[next_obs] by the chance of each action",
    _TAKEN: "wait for the next update, and use its action",
}
INTEGERS = Mistake(
    "an integer table that rounds the update",
    "Make the table of floats, as np.zeros(n) or np.full(n, 0.0) does.",
)


class Suspect(NamedTuple):
    """A mistake, and each way of writing it as a change to the real rule."""

    mistake: Mistake
    changes: tuple[Change, ...]


def suspects(scope: Scope) -> Iterator[Suspect]:
    """Yield the mistakes that a learner of this kind can make."""
    yield from _in_tables(scope)
    if not scope.is_bandit:
        yield from _at_ends(scope)
        yield from _in_memory(scope)
        yield from _in_returns(scope)
    if scope.like in CONTROL:
        yield from _in_next_values(scope)


def _suspect(name: str, fix: str, *ways: Change | type) -> Suspect:
    changes = (way if isinstance(way, Change) else change(way) for way in ways)
    return Suspect(Mistake(name, fix), tuple(changes))


def _has_traces(scope: Scope) -> bool:
    return scope.like in (agents.TDLambda, agents.TrueOnlineTDLambda, agents.SarsaLambda)


def _tails(scope: Scope, cls: type, **attributes: object) -> list[type]:
    spared = (False, True) if scope.like is agents.NStepSarsa else (False,)
    return [variant(cls, spares_full=spares, **attributes) for spares in spared]


def _in_tables(scope: Scope) -> Iterator[Suspect]:
    yield _suspect(*INTEGERS, slips.Integers, variant(slips.Integers, rounding=np.round))
    if scope.get("alpha") is None:
        yield _suspect(
            "a sample average whose count is off by one",
            "Start each count at 0, add 1, and only then divide by it.",
            *(variant(slips.CountOff, error=e, least=n) for e, n in ((1, 1), (-1, 1), (-1, 0))),
        )
    if not _has_traces(scope):
        yield _suspect(
            "the old estimate not subtracted from the target",
            "Move by alpha * (target - estimate), not by alpha * target.",
            slips.NothingSubtracted,
        )
    yield _suspect(
        "a reward of 0 skipped",
        "Learn from every step: `if reward:` is false for 0.",
        slips.ZeroRewardIgnored,
        slips.ZeroRewardUnlearned,
    )
    for axis, word in enumerate(("state", "action")):
        if not (scope.predicts if axis else scope.is_bandit):
            lasts = (False, True) if scope.like in SARSAS else (False,)
            yield _suspect(
                f"{word} 0 skipped",
                f"Test a remembered {word} with `is not None`: `if {word}:` is false for 0.",
                *(variant(slips.ZeroIsNothing, axis=axis, spares_last=last) for last in lasts),
            )


def _at_ends(scope: Scope) -> Iterator[Suspect]:
    fix = "Leave out the value of next_obs only if terminated; if truncated, bootstrap from it."
    yield _suspect("truncation treated as termination", fix, slips.TruncationTerminates)
    if (scope.get("n") or 1) > 1:
        name = "truncation treated as termination in an episode's last updates"
        yield _suspect(name, fix, _tails(scope, slips.TailTerminates)[-1])
    yield _suspect(
        "bootstrapping from a terminal state whose entry is not zero",
        "If terminated, the return ends with the last reward: leave out the value of next_obs.",
        slips.TerminalBootstraps,
    )
    yield _suspect(
        "bootstrapping when both flags are set",
        "If terminated, leave out the value of next_obs, whether or not truncated is set too.",
        slips.BothFlagsBootstrap,
    )


def _in_memory(scope: Scope) -> Iterator[Suspect]:
    if scope.like in (agents.QLearning, agents.ExpectedSarsa):
        return
    yield _suspect(
        "truncation not treated as an episode's end",
        "Finish the episode, and clear what you remember of it, if terminated or truncated.",
        slips.TruncationIgnored,
    )
    if _has_traces(scope):
        if scope.get("gamma") * scope.get("lambda_") > 0:
            yield _suspect(
                "a trace carried into the next episode",
                "Set every trace to 0 when an episode ends.",
                slips.TracesKept,
                *[slips.NeverFinished, slips.OnlyOldValueCleared]
                * (scope.like is agents.TrueOnlineTDLambda),
            )
        return
    yield _suspect(
        "a window carried into the next episode",
        "When an episode ends, make its pending updates and then empty the stored steps.",
        slips.WindowKept,
        *(_tails(scope, slips.NeverFinished) if scope.get("n") else []),
    )
    if scope.get("n"):
        ends = (False, True), (False,), (True,)
        yield _suspect(
            "the last n-1 updates of an episode never made",
            "When an episode ends, update each step still waiting, with the rewards that it has.",
            *(cls for when in ends for cls in _tails(scope, slips.TailDropped, when=when)),
        )


def _in_returns(scope: Scope) -> Iterator[Suspect]:
    n, is_monte_carlo = scope.get("n"), scope.like is agents.MonteCarlo
    for wrong, word in ((n + 1, "many"), (n - 1, "few")) if n else ():
        if wrong:
            fix = f"Each return has one reward too {word}: sum exactly n, then bootstrap."
            yield _suspect("n off by one", fix, change(n=wrong))
    if scope.get("gamma") < 1 and not is_monte_carlo:
        fix = "Multiply by gamma once for each step that a reward or a value lies ahead."
        yield _suspect("gamma left out", fix, change(gamma=1.0))
    if scope.get("gamma") < 1 and (is_monte_carlo or (n or 1) > 1):
        yield _suspect(
            "gamma applied once instead of to the power n",
            "Multiply the value that you bootstrap from by gamma ** (the number of rewards).",
            slips.DiscountPower,
            *([variant(slips.DiscountPower, least=n)] if n else []),
        )
        yield _suspect(
            "gamma not applied to the rewards",
            "Multiply the i-th reward of a return, counted from 0, by gamma ** i.",
            slips.RewardsUndiscounted,
            *[change(gamma=1.0)] * is_monte_carlo,
        )
    if is_monte_carlo:
        first = scope.get("first_visit")
        used, wanted = ("every-visit", "first-visit")[:: 1 if first else -1]
        times = "only its first visit in an episode" if first else "each of its visits"
        name, fix = f"{used} where {wanted} belongs", f"Update a state for {times}."
        yield _suspect(name, fix, change(first_visit=not first))
    if wanted := scope.get("trace"):
        used = "accumulating" if wanted == "replacing" else "replacing"
        fix = "set the trace to 1" if wanted == "replacing" else "add 1 to the trace"
        name = f"{used} traces where {wanted} ones belong"
        yield _suspect(name, f"On a visit, {fix}.", change(trace=used))


def _in_next_values(scope: Scope) -> Iterator[Suspect]:
    ways: dict[str, list[Change]]
    if scope.like in SARSAS:
        wanted = _TAKEN
        ways = {
            _GREATEST: [change(slips.TakenIgnored, slips.Greatest)],
            _EXPECTED: [change(slips.TakenIgnored)],
        }
        yield _suspect(
            f"{_GREATEST} where the expected one belongs, at a truncation",
            f"There is no next action there, so {_ADVICE[_EXPECTED]}, or sample one.",
            slips.Greatest,
        )
    else:
        wanted = _GREATEST if scope.like is agents.QLearning else _EXPECTED
        ends = (), (slips.Greatest,), (Sampled,)
        ways = {
            _GREATEST: [change(agent=agents.QLearning)],
            _EXPECTED: [change(agent=agents.ExpectedSarsa)],
            _TAKEN: [change(*end, agent=agents.NStepSarsa) for end in ends],
        }
    for used, changes in ways.items():
        if used != wanted:
            fix = f"To bootstrap, {_ADVICE[wanted]}."
            yield _suspect(f"{used} where {wanted} belongs", fix, *changes)
    if wanted == _GREATEST:
        yield _suspect(
            "argmax where max belongs",
            "Bootstrap from the best action's value, max(q[next_obs]), not from its number.",
            change(slips.Argmax, agent=agents.ExpectedSarsa),
        )
