"""How a table and a grid look."""

from typing import TYPE_CHECKING, NamedTuple

from gym_randomwalk.tables.grid import MOVES, Grid
from gym_randomwalk.tables.layout import FLOOR, WALL
from gym_randomwalk.tables.table import Table

if TYPE_CHECKING:
    from gym_randomwalk.rendering.canvas import Canvas

_MOST_SHOWN = 13  # states in a row


class TableScene(NamedTuple):
    """A state after an action, which is -1 at the start. A table is drawn as a row of states."""

    table: Table
    state: int
    action: int
    reward: float

    def text(self) -> str:
        """Return the scene as text, where @ is the agent on a grid."""
        if isinstance(self.table, Grid):
            rows = list(self.table.layout)
            r, c = divmod(self.state, len(rows[0]))
            rows[r] = f"{rows[r][:c]}@{rows[r][c + 1 :]}"
        else:
            rows = ["".join(f"[{s}]" if s == self.state else f" {s} " for s in self._nearby())]
        return "\n".join([*map(str.rstrip, rows), self._caption(), ""])

    def draw(self, canvas: Canvas) -> None:
        """Draw the scene."""
        canvas.label(canvas.width / 2, 20, self._caption(), size=18)
        if isinstance(self.table, Grid):
            self._draw_grid(canvas, self.table)
            return
        shown = self._nearby()
        for i, s in enumerate(shown):
            x = canvas.width / 2 + 58 * (i - (len(shown) - 1) / 2)
            canvas.disc(x, 160, 25, "active" if s == self.state else "plain")
            canvas.label(x, 160, str(s), size=18 if s < 10_000 else 12)

    def _draw_grid(self, canvas: Canvas, grid: Grid) -> None:
        height, width = len(grid.layout), len(grid.layout[0])
        side = min((canvas.width - 20) / width, (canvas.height - 62) / height, 64)
        left, top = (canvas.width - side * width) / 2, (canvas.height + 18 - side * height) / 2
        gap, exits = float(side >= 8), set(grid.metadata["exits"])
        canvas.box(left, top, left + side * width, top + side * height, "plain" if gap else "faint")
        for s, cell in enumerate("".join(grid.layout)):
            x, y = left + s % width * side, top + s // width * side
            colour = "ink" if cell == WALL else "quiet" if s in exits else "faint"
            if gap or colour != "faint":
                canvas.box(x + gap, y + gap, x + side - gap, y + side - gap, colour)
            if cell not in (WALL, FLOOR) and side >= 12:
                canvas.label(x + side / 2, y + side / 2, cell, size=int(0.6 * side))
        if grid.wind.any() and side >= 12:
            for c, strength in enumerate(grid.wind):
                canvas.label(left + (c + 0.5) * side, top + height * side + 11, str(strength))
            canvas.label(left - 24, top + height * side + 11, "wind")
        r, c = divmod(self.state, width)
        canvas.disc(left + (c + 0.5) * side, top + (r + 0.5) * side, max(4, 0.36 * side), "active")

    def _nearby(self) -> range:
        n = self.table.n_observations
        first = max(0, min(self.state - _MOST_SHOWN // 2, n - _MOST_SHOWN))
        return range(first, min(n, first + _MOST_SHOWN))

    def _caption(self) -> str:
        if self.action < 0:
            return f"state {self.state}"
        name = list(MOVES)[self.action] if isinstance(self.table, Grid) else f"action {self.action}"
        return f"state {self.state}, after {name} paid {self.reward:.4g}"
