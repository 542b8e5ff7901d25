"""What every check returns, and how it reads. The text is ASCII, so any console can print it."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gym_randomwalk.arrays import Floats
from gym_randomwalk.probes.mistakes import Made

Verdict = Literal["passed", "failed", "unsettled", "error"]
Column = Floats | Sequence[str]

_WIDTH = 74  # what a notebook shows in a window 1,024 pixels wide


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of a check. Print it, or write `assert report.ok, report`.

    Attributes:
        verdict: `"passed"`; `"failed"`; `"unsettled"`, if training gave no firm answer; or
            `"error"`, for an exception, a wrong shape or a NaN from the code under test.
        mistakes: The mistakes that the evidence singles out, if any.
        unchecked: What the check could not see.
        text: The whole report.
        columns: The table in the report, by heading.
    """

    verdict: Verdict
    mistakes: tuple[str, ...]
    unchecked: tuple[str, ...]
    text: str
    columns: Mapping[str, Column] = field(compare=False)

    @property
    def ok(self) -> bool:
        """Whether the check passed."""
        return self.verdict == "passed"

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text


def write(
    verdict: Verdict,
    headline: str,
    *paragraphs: str,
    unchecked: Sequence[str],
    mistakes: Iterable[str] = (),
    columns: Mapping[str, Column] | None = None,
) -> Report:
    """Return a report: the headline, the paragraphs, the table, then what was not checked."""
    parts = [
        wrap(f"{verdict.upper()}: {headline}"),
        *paragraphs,
        _table(columns) if columns else "",
        bullets("Not checked:", unchecked),
    ]
    text = "\n\n".join(filter(None, parts)).encode("ascii", "backslashreplace").decode()
    return Report(verdict, tuple(mistakes), tuple(unchecked), text, columns or {})


def wrap(text: str, lead: str = "") -> str:
    """Return `text` in lines that fit a notebook, the first of them after `lead`."""
    hang = " " * len(lead)
    return textwrap.fill(
        text, _WIDTH, initial_indent=lead, subsequent_indent=hang, break_on_hyphens=False
    )


def bullets(title: str, items: Iterable[str]) -> str:
    """Return a list under a title."""
    return "\n".join([wrap(title), *(wrap(item, "  - ") for item in items)])


def names(made: Made) -> list[str]:
    """Return the mistakes' names, in a fixed order."""
    return sorted(mistake.name for mistake in made)


def findings(named: Made, explanations: Sequence[Made]) -> list[str]:
    """Return a paragraph for each named mistake, and one for rivals that cannot be told apart."""
    paragraphs = [f"Mistake: {name}.\n{wrap(fix, '  ')}" for name, _, fix in sorted(named)]
    if len(explanations) > 1:
        rivals = [" and ".join(names(made - named)) for made in explanations]
        paragraphs.append(bullets(f"These {'also ' * bool(named)}fit, and look alike:", rivals))
    return paragraphs


def _table(columns: Mapping[str, Column]) -> str:
    aligned = []
    for heading, column in columns.items():
        words = isinstance(column[0], str)
        cells = [heading, *(x if isinstance(x, str) else _number(x) for x in column)]
        width = max(map(len, cells))
        aligned.append([cell.ljust(width) if words else cell.rjust(width) for cell in cells])
    return "\n".join(f"  {'  '.join(row)}".rstrip() for row in zip(*aligned, strict=True))


def _number(x: float) -> str:
    return f"{x:z.2f}" if abs(x) < 1e4 else f"{x:.1e}"
