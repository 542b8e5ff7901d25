"""A schedule's values, worked out ahead so that compiled code can look them up."""

import numpy as np

from agents.core.arrays import Floats
from agents.core.checks import show
from agents.core.fields import Setting
from agents.core.schedule import Schedule

_AHEAD = (2**10, 2**18)
_FROM_THE_START = 2**20  # Up to this count, a table serves each new run as it is.


class Timetable:
    """One scheduled setting's values, over a stretch of counts. Copies of an agent share it."""

    def __init__(self, setting: Setting, schedule: Schedule) -> None:
        self._setting, self.schedule = setting, schedule
        self._stretch: tuple[int, Floats] = 1, np.zeros(0)

    def __reduce__(self) -> tuple[type, tuple[Setting, Schedule]]:
        return Timetable, (self._setting, self.schedule)

    def foresee(self, unit: str, size: int) -> None:
        """Work out at once just what runs of this length need."""
        if unit == self.schedule.per and size <= _FROM_THE_START:
            self.covering(1, size, ahead=False)

    def covering(self, low: int, high: int, ahead: bool = True) -> tuple[int, Floats]:
        """Return a first count and the values from there, past `high` if the schedule allows."""
        first, values = self._stretch
        if first <= low and high < first + len(values):
            return first, values
        last = high + ahead * int(np.clip(7 * high, *_AHEAD))
        first = 1 if last <= _FROM_THE_START else low
        with np.errstate(all="ignore"):
            values = self._values(np.arange(first, last + 1), high)
        rule = self._setting
        good = np.isfinite(values) & (values >= rule.low) & (values <= rule.high)
        good &= (values != rule.low) | (not rule.above)
        # A bad value is an error only once it is needed.
        usable = len(values) if good.all() else int(good.argmin())
        rule.numbers(values[usable : high + 1 - first], f"{rule.name} from its schedule")
        self._stretch = stretch = first, values[:usable]
        return stretch

    def _values(self, counts: np.ndarray, needed: int) -> Floats:
        try:
            values = np.asarray(self.schedule(counts), float)
            if values.shape == counts.shape:
                return values
        except Exception:  # It may cover fewer counts.
            pass
        found = []
        for count in counts[:, None]:
            try:
                value = np.asarray(self.schedule(count), float)
                if value.size != 1:
                    rule = "must give a value for each count"
                    raise ValueError(f"{self._setting.name}'s schedule {rule}, got {show(value)}")
            except Exception:
                if count[0] <= needed:
                    raise
                break
            found.append(value.item())
        return np.array(found)
