"""How the walk looks."""

from string import ascii_uppercase
from typing import TYPE_CHECKING, NamedTuple

from gym_randomwalk.walk.problem import Walk

if TYPE_CHECKING:
    from gym_randomwalk.rendering.canvas import Canvas

_TEXT_WIDTH = 51


class WalkScene(NamedTuple):
    """A walker on a walk. Up to 26 states have letters; a longer walk is drawn as a ruler."""

    walk: Walk
    state: int

    def text(self) -> str:
        """Return the walk as ASCII text."""
        n, (left, right) = self.walk.n_states, self._payouts()
        if self._lettered():
            cells = [f"|{left}|", *ascii_uppercase[:n], f"|{right}|"]
            row = "".join(f"[{c}]" if s == self.state else f" {c} " for s, c in enumerate(cells))
        else:
            track = ["."] * _TEXT_WIDTH
            track[round(self.state / (n + 1) * (_TEXT_WIDTH - 1))] = "@"
            row = f"|{left}| {''.join(track)} |{right}|"
        return f"{row.rstrip()}\n{self._caption()}\n"

    def draw(self, canvas: Canvas) -> None:
        """Draw the walk."""
        n, y = self.walk.n_states, 170
        first, last = 50, canvas.width - 50

        def x(state: int) -> float:
            inset = 0 if n < 13 else 36 if self._lettered() else 56
            if state in (0, n + 1):
                return last if state else first
            return first + inset + (last - first - 2 * inset) * state / (n + 1)

        canvas.label(canvas.width / 2, 40, self._caption(), size=22)
        canvas.box(first, y - 1, last, y + 1, "ink")
        if self._lettered():
            radius = min(22, 0.44 * (last - first - 72) / (n + 1))
            for state, letter in enumerate(ascii_uppercase[:n], 1):
                canvas.disc(x(state), y, radius, "active" if state == self.state else "plain")
                canvas.label(x(state), y, letter, size=int(min(20, 1.4 * radius)))
        else:
            for state in {1, *(round(n * quarter / 4) for quarter in (1, 2, 3, 4))}:
                canvas.box(x(state) - 1, y - 8, x(state) + 1, y + 8, "ink")
                canvas.label(x(state), y + 26, f"{state:,}")
            canvas.disc(x(self.state), y, 8, "active")
        for state, payout in zip((0, n + 1), self._payouts(), strict=True):
            colour = "active" if state == self.state else "quiet"
            canvas.box(x(state) - 26, y - 26, x(state) + 26, y + 26, colour)
            canvas.label(x(state), y, payout, size=20 if len(payout) < 5 else 12)
            canvas.label(x(state), y + 44, "exit")
        canvas.pointer(x(self.state), y - 32)

    def _lettered(self) -> bool:
        return self.walk.n_states <= len(ascii_uppercase)

    def _payouts(self) -> list[str]:
        return [f"{r:+g}" if r else "0" for r in (self.walk.left_reward, self.walk.right_reward)]

    def _caption(self) -> str:
        if self.state in (0, self.walk.n_states + 1):
            right = self.state > 0
            return f"{'right' if right else 'left'} exit, reward {self._payouts()[right]}"
        if self._lettered():
            return f"state {ascii_uppercase[self.state - 1]} (observation {self.state})"
        return f"state {self.state:,} of {self.walk.n_states:,}"
