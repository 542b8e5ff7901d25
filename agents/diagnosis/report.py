"""What `diagnose` returns, and how it reads. The text is ASCII, so any console can print it."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agents.diagnosis.cases import Episode, Step

UNKNOWN = "No known mistake explains the difference."
_MOST_LINES = 8
_NO_BREAK = "\xa0"
_STEP = "    "  # the indent of a transition or an update, which is one of a list
_WIDTH = 74  # what a notebook shows in a window 1,024 pixels wide


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of `diagnose`. Print it, or write `assert report.ok, str(report)`.

    Attributes:
        ok: Whether the learner learned and chose as a right one does.
        mistakes: The classic mistakes that explain every difference, if any do.
        unchecked: What was not checked, and how it could be.
        text: The whole report.
        forms: Where a rule has several right forms, which the learner has.
    """

    ok: bool
    mistakes: tuple[str, ...]
    unchecked: tuple[str, ...]
    text: str
    forms: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text


class Mistake(NamedTuple):
    """What a mistake is called, and what to change."""

    name: str
    fix: str


class Explanation(NamedTuple):
    """The mistakes that the evidence singles out, the evidence, and any remarks in their place."""

    mistakes: Sequence[Mistake]
    evidence: list[str]
    remarks: Sequence[str] = (UNKNOWN,)
    traceback: str = ""  # if the learner raised an error

    def text(self) -> str:
        """Return the body of a report. A traceback stays as Python prints it."""
        named = [line for m in self.mistakes for line in (f"Mistake: {m.name}.", f"  {m.fix}")]
        parts = fill(named or self.remarks), fill(self.evidence), self.traceback
        return "\n\n".join(filter(None, parts))


# A failure. Calling it does the further work of explaining it.
Failure = Callable[[], Explanation]


def fill(lines: Iterable[str]) -> str:
    """Return the lines as one text, with each long one wrapped."""
    return "\n".join(map(_wrapped, "\n".join(lines).splitlines()))


def _wrapped(line: str) -> str:
    text = re.sub("^ *(- |FAILED: |OK: |Mistake: )?", "", line)
    lead = line[: len(line) - len(text)]
    hang = " " * (len(lead) + 2 * (lead == _STEP))
    # Arithmetic breaks before a sign, and keeps its result beside its last term.
    text = re.sub("(?<= [-+=]) | (?== )", _NO_BREAK, text)
    lines = textwrap.fill(
        text,
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=hang,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace(_NO_BREAK, " ")


def call(step: Step) -> str:
    """Return a transition as the call that passed it, in two lines."""
    return (
        f"update(obs={step.obs}, action={step.action}, reward={step.reward:g}, "
        f"next_obs={step.next_obs},\n"
        f"       terminated={step.terminated}, truncated={step.truncated})"
    )


def episodes(given: list[Episode]) -> list[str]:
    """Return the lines that list what a new learner was given."""
    lines = []
    for number, episode in enumerate(given, 1):
        if len(given) > 1:
            lines.append(f"  episode {number}:")
        lines += [textwrap.indent(call(step), _STEP) for step in episode]
    return shortened(lines)


def row(numbers: Iterable[float], digits: int = 6) -> str:
    """Return numbers as a list."""
    return "[" + ", ".join(f"{x + 0.0:.{digits}g}" for x in numbers) + "]"


def listed(title: str, items: Sequence[str]) -> list[str]:
    """Return a list under its title, or nothing if it is empty."""
    return [title, *(f"  - {item}" for item in items)] if items else []


def shortened(lines: list[str]) -> list[str]:
    """Return the lines, without the middle of a long list."""
    if len(lines) <= 2 * _MOST_LINES + 1:
        return lines
    gap = f"{_STEP}... {len(lines) - 2 * _MOST_LINES} more ..."
    return [*lines[:_MOST_LINES], gap, *lines[-_MOST_LINES:]]
