"""What `diagnose` returns, and how it reads. The text is ASCII, so any console can print it."""

from dataclasses import dataclass
from typing import Any

from agents.diagnosis.scripts import Script, Step

_MOST_LINES = 8


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of `diagnose`. Print it, or write `assert report.ok, report`.

    Attributes:
        ok: Whether the learner matched ours after every scripted episode.
        mistakes: The classic mistakes that explain every difference, if any do.
        unchecked: What the settings kept the scripts from checking.
        text: The whole report.
    """

    ok: bool
    mistakes: tuple[str, ...]
    unchecked: tuple[str, ...]
    text: str

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text


def call(step: Step) -> str:
    """Return a transition as the call that passed it."""
    return (
        f"update(obs={step.state}, action={step.action}, reward={step.reward:g}, "
        f"next_obs={step.next_state}, terminated={step.terminated}, truncated={step.truncated})"
    )


def episodes(script: Script) -> list[str]:
    """Return the lines that list what a new learner was fed."""
    lines = []
    for number, episode in enumerate(script, 1):
        if len(script) > 1:
            lines.append(f"  episode {number}:")
        lines += shortened([f"    {call(step)}" for step in episode])
    return lines


def arithmetic(template: str, numbers: tuple[Any, ...]) -> str:
    """Return one update, with its numbers filled in."""
    *given, result = (f"{x + 0.0:.6g}" for x in numbers)
    return "    " + template.format(*(f"({x})" if x[0] == "-" else x for x in given), result)


def shortened(lines: list[str]) -> list[str]:
    """Return the lines, without the middle of a long list."""
    if len(lines) <= 2 * _MOST_LINES + 1:
        return lines
    gap = f"    ... {len(lines) - 2 * _MOST_LINES} more ..."
    return [*lines[:_MOST_LINES], gap, *lines[-_MOST_LINES:]]
