"""How a bandit looks."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_randomwalk.arrays import Floats

if TYPE_CHECKING:
    from gym_randomwalk.rendering.canvas import Canvas

Pull = tuple[int, int, float]  # context, arm, reward

_ARMS_PER_LINE = 10
_MOST_ARMS_SHOWN = 200


class BanditScene(NamedTuple):
    """The arms' expected rewards and the last pull, in the context of that pull."""

    means: Floats
    context: int
    last: Pull | None

    def text(self) -> str:
        """Return the arms as ASCII text, with the last one pulled in brackets."""
        means, arms, pulled = self._shown()
        lines = []
        for first in range(0, len(arms), _ARMS_PER_LINE):
            row = arms[first : first + _ARMS_PER_LINE]
            names = (f"[{arm}]" if arm == pulled else f"{arm} " for arm in row)
            lines.append("arm " + "".join(f" {name:>6}" for name in names))
            lines.append("mean" + "".join(f" {means[arm]:6.2f}" for arm in row))
        return "\n".join([*lines, self._caption(), ""])

    def draw(self, canvas: Canvas) -> None:
        """Draw a bar for each arm's expected reward."""
        means, arms, pulled = self._shown()
        low, high = min(0.0, float(means.min())), max(0.0, float(means.max()))
        left, top, bottom = 70, 100, canvas.height - 50
        width = (canvas.width - 20 - left) / len(arms)

        def y(value: float) -> float:
            return bottom - (bottom - top) * (value - low) / (high - low or 1)

        canvas.label(canvas.width / 2, 24, self._caption(), size=22)
        canvas.label(canvas.width / 2, 52, "bars show each arm's expected reward")
        for value in {low, high}:
            canvas.label(left / 2, y(value), f"{value:.3g}")
        every = 1 if len(arms) <= 25 else 10 * (1 + len(arms) // 150)
        for place, arm in enumerate(arms):
            x, ends = left + (place + 0.5) * width, sorted([y(0), y(means[arm])])
            colour = "active" if arm == pulled else "quiet"
            canvas.box(x - 0.35 * width, ends[0], x + 0.35 * width, ends[1], colour)
            if place % every == 0:
                canvas.label(x, bottom + 14, str(arm))
            if arm == pulled:
                canvas.pointer(x, ends[0] - 4)
        canvas.box(left, y(0), canvas.width - 20, y(0), "ink")
        canvas.label(canvas.width / 2, bottom + 34, "arm")

    def _shown(self) -> tuple[Floats, range, int | None]:
        """Return the row of means, the page of arms that holds the last pull, and that arm."""
        context, pulled = self.last[:2] if self.last else (self.context, None)
        means = np.asarray(self.means[context])
        first = (pulled or 0) // _MOST_ARMS_SHOWN * _MOST_ARMS_SHOWN
        return means, range(first, min(first + _MOST_ARMS_SHOWN, len(means))), pulled

    def _caption(self) -> str:
        pull = f"arm {self.last[1]} paid {self.last[2]:.4g}" if self.last else "no pull yet"
        if len(self.means) == 1:
            return pull
        if self.last is None:
            return f"context {self.context}: {pull}"
        return f"context {self.last[0]}: {pull}; next is context {self.context}"
