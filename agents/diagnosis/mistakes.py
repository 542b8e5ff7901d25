"""The classic mistakes: what each is called, what to change, and the forms that it takes."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from agents.diagnosis.sketch import Recipe

_VALUES = {
    "greatest": ("the greatest action value", "use max(q[next_obs])"),
    "expected": ("the expected action value", "weight q[next_obs] by the chance of each action"),
    "taken": ("the taken action's value", "wait for the next update, and use its action"),
}


class Mistake(NamedTuple):
    """One mistake. Each of its forms is a set of changes to the right `Recipe`."""

    name: str
    fix: str
    topic: str  # what was not checked, if the settings hide the mistake
    forms: list[dict[str, Any]]


def possible_mistakes(right: Recipe, *, is_bandit: bool, has_n: bool) -> Iterator[Mistake]:
    """Yield the mistakes that a learner of this kind can make."""
    yield Mistake(
        "an integer table that rounds the update",
        "Make the table of floats, as np.zeros(n) or np.full(n, 0.0) does.",
        "the table's number type",
        [{"rounding": np.trunc}, {"rounding": np.round}],
    )
    if right.alpha is None:
        yield Mistake(
            "a sample average whose count is off by one",
            "Start each count at 0, add 1, and only then divide by it.",
            "the counts",
            [{"count_error": 1}, {"count_error": -1}, {"count_error": -1, "least_count": 0}],
        )
    if is_bandit:
        return
    yield from _at_ends(right, has_n)
    yield from _in_targets(right, has_n)
    if right.family == "eligibility":
        used, wanted = ("accumulating", "replacing")[:: 1 if right.replacing else -1]
        yield Mistake(
            f"{used} traces where {wanted} ones belong",
            "On a visit, " + ("set the trace to 1." if right.replacing else "add 1 to the trace."),
            "the kind of trace (use a lambda_ above 0)",
            [{"replacing": not right.replacing}],
        )


def _at_ends(right: Recipe, has_n: bool) -> Iterator[Mistake]:
    yield Mistake(
        "truncation treated as termination",
        "Leave out the value of next_obs only if terminated; if truncated, bootstrap from it.",
        "bootstrapping at a time limit",
        [{"truncation": "terminates"}],
    )
    yield Mistake(
        "bootstrapping from a terminal state whose entry is not zero",
        "If terminated, the return ends with the last reward: leave out the value of next_obs.",
        "what an exit is worth (use an initial other than 0)",
        [{"terminal_bootstraps": True}],
    )
    has_traces = right.family in ("eligibility", "dutch")
    if not (has_n or has_traces or right.n > 1):
        return
    topic = "what is kept between steps" + " (use an n above 1)" * has_n
    yield Mistake(
        "truncation not treated as an episode's end",
        "Finish the episode, and clear what you remember of it, if terminated or truncated.",
        topic,
        [{"truncation": "ignored", "own_next_state": own} for own in (False, True)],
    )
    lingering = [
        {"carried": how, "own_next_state": own}
        for how in ("unfinished", "repeated")
        for own in (False, True)
    ]
    if has_traces:
        yield Mistake(
            "a trace carried into the next episode",
            "Set every trace to 0 when an episode ends.",
            topic,
            [{"carried": "traces"}, {"carried": "traces", "keeps_old_value": True}],
        )
    else:
        yield Mistake(
            "a window carried into the next episode",
            "When an episode ends, make its pending updates and then empty the stored steps.",
            topic,
            (lingering if has_n else lingering[2:]) + [{"carried": "repeated", "frozen": True}],
        )
    if has_n:
        yield Mistake(
            "the last n-1 updates of an episode never made",
            "When an episode ends, update each step still waiting, with the rewards that it has.",
            topic,
            [
                {"tail_dropped": ends, "lagging_tail": lagging}
                for ends in (("terminated", "truncated"), ("truncated",), ("terminated",))
                for lagging in (False, True)
            ],
        )


def _in_targets(right: Recipe, has_n: bool) -> Iterator[Mistake]:
    is_monte_carlo = right.family == "window" and right.n == math.inf
    if has_n:
        for n, word in (right.n + 1, "many"), (right.n - 1, "few"):
            if n > 0:
                fix = f"Each return has one reward too {word}: sum exactly n, then bootstrap."
                yield Mistake("n off by one", fix, "the exact n", [{"n": n}])
    if has_n or is_monte_carlo:
        topic = "discounting (use a gamma below 1" + (" and an n above 1)" if has_n else ")")
        yield Mistake(
            "gamma applied once instead of to the power n",
            "Multiply the value that you bootstrap from by gamma ** (the number of rewards).",
            topic,
            [{"bootstrap_power": 1}, {"bootstrap_power": 1, "power_in_tail": False}],
        )
        yield Mistake(
            "gamma not applied to the rewards",
            "Multiply the i-th reward of a return, counted from 0, by gamma ** i.",
            topic,
            [{"discounts_rewards": False}]
            + [{"discounts_rewards": False, "bootstrap_power": 0}] * is_monte_carlo,
        )
    if is_monte_carlo:
        used, wanted = ("every-visit", "first-visit")[:: 1 if right.first_visit else -1]
        times = "only its first visit in an episode" if right.first_visit else "each of its visits"
        forms = [{"first_visit": not right.first_visit}]
        name, fix = f"{used} where {wanted} belongs", f"Update a state for {times}."
        yield Mistake(name, fix, "which visits count", forms)
    if right.next_value == "state":
        return
    topic = "which next action counts (use an epsilon above 0)"
    belongs, advice = _VALUES[right.next_value]
    for kind, (used, _) in _VALUES.items():
        if kind != right.next_value:
            changes = [{"next_value": kind, "at_truncation": at} for at in ("expected", "greatest")]
            yield Mistake(
                f"{used} where {belongs} belongs", f"To bootstrap, {advice}.", topic, changes
            )
    if right.next_value == "taken":
        yield Mistake(
            "the greatest action value where the expected one belongs, at a truncation",
            f"There is no next action there, so {_VALUES['expected'][1]}.",
            topic,
            [{"at_truncation": "greatest"}],
        )
