"""The window of recent steps."""

from collections.abc import Iterator

from agents.core.fields import Part, table
from agents.core.inventory import WINDOW

_SPARE = 4  # The memory grows between steps, so this many may be added within one.


class Window(Part):
    """The steps that wait for their update, oldest first. It holds as many as are added.

    `window[i]` is the state, action and reward of one, and `len(window)` their number. A loop
    over it, or over `reversed(window)`, gives each.
    """

    _states, _actions = table(WINDOW, dtype=int), table(WINDOW, dtype=int)
    _rewards = table(WINDOW)
    _first, _end = table(dtype=int), table(dtype=int)
    # A return costs the same however long it is: each step before `_split` keeps its discounted
    # sum up to there, and the steps since have one running sum.
    _sums, _powers = table(WINDOW), table(WINDOW)
    _split, _gamma, _later_sum, _later_power = table(dtype=int), table(), table(), table()
    _never_negative = ("_first", "_end")

    def __len__(self) -> int:
        return self._end - self._first  # type: ignore[no-any-return]

    def __getitem__(self, i: int) -> tuple[int, int, float]:
        if not -len(self) <= i < len(self):
            raise IndexError("the window has no such step")
        place = ((self._first if i >= 0 else self._end) + i) & (len(self._states) - 1)
        return self._states[place], self._actions[place], self._rewards[place]

    def __iter__(self) -> Iterator[tuple[int, int, float]]:
        for i in range(len(self)):
            yield self[i]

    def add(self, s: int, a: int, r: float) -> None:
        """Add the newest step."""
        room = len(self._states) - (self._end - self._first)
        if room <= _SPARE + 1:
            if room == 0:
                raise IndexError("at most four steps can be added to a window in one transition")
            self._crowded = True
        place = self._end & (len(self._states) - 1)
        self._states[place], self._actions[place], self._rewards[place] = s, a, r
        self._end += 1
        self._later_sum += self._later_power * r
        self._later_power *= self._gamma

    def pop(self) -> tuple[int, int, float]:
        """Remove the oldest step, and return its state, action and reward."""
        if self._first == self._end:
            raise IndexError("the window is empty")
        place = self._first & (len(self._states) - 1)
        self._first += 1
        return self._states[place], self._actions[place], self._rewards[place]

    def clear(self) -> None:
        """Remove every step."""
        self._first = self._end

    def discounted(self, gamma: float) -> tuple[float, float]:
        """Return R₁ + γ R₂ + ... + γⁿ⁻¹ Rₙ over the window's n steps, and γⁿ."""
        if self._first == self._end:
            return 0.0, 1.0
        sums, powers, mask = self._sums, self._powers, len(self._states) - 1
        if self._first >= self._split or gamma != self._gamma:
            total, power = 0.0, 1.0
            for t in range(self._end - 1, self._first - 1, -1):
                total, power = self._rewards[t & mask] + gamma * total, gamma * power
                sums[t & mask], powers[t & mask] = total, power
            self._split, self._gamma, self._later_sum, self._later_power = (
                self._end,
                gamma,
                0.0,
                1.0,
            )
        place = self._first & mask
        return sums[place] + powers[place] * self._later_sum, powers[place] * self._later_power
