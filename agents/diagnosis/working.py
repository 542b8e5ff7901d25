"""Wording an update: the real rule is run on numbers that remember how they were found."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

from agents.blocks.window import Window
from agents.diagnosis.cases import Step
from agents.diagnosis.rules import Entries, Place, Watching, change

_SUM, _PRODUCT, _ATOM = range(3)  # how tightly a text binds


def _operation(
    function: Callable[[float, float], float], sign: str, binding: int, reflected: bool = False
) -> Callable[[Worded, float], Worded]:
    def apply(self: Worded, other: float) -> Worded:
        left, right = self, other if isinstance(other, Worded) else Worded(other)
        if reflected:
            left, right = right, left
        if sign == "*" and "1" in (left.text, right.text):
            return right if left.text == "1" else left
        text = left.within(binding) + sign + right.within(binding + (sign == " - "))
        return Worded(function(float(left), float(right)), text, binding)

    return apply


class Worded(float):
    """A number with the text of its arithmetic."""

    __array_ufunc__ = None  # NumPy's numbers then leave the operation to this class.
    text: str
    binding: int

    def __new__(cls, value: float, text: str = "", binding: int = _ATOM) -> Worded:
        """Without `text`, show the number itself."""
        self = super().__new__(cls, value)
        plain = f"{float(value) + 0.0:.6g}"
        self.text, self.binding = text or (f"({plain})" if value < 0 else plain), binding
        return self

    def within(self, binding: int) -> str:
        """Return the text, in brackets if it would otherwise come apart."""
        return self.text if self.binding >= binding else f"({self.text})"

    __add__ = _operation(operator.add, " + ", _SUM)
    __radd__ = _operation(operator.add, " + ", _SUM, reflected=True)
    __sub__ = _operation(operator.sub, " - ", _SUM)
    __rsub__ = _operation(operator.sub, " - ", _SUM, reflected=True)
    __mul__ = _operation(operator.mul, "*", _PRODUCT)
    __rmul__ = _operation(operator.mul, "*", _PRODUCT, reflected=True)


class _WordedWindow(Window):
    def __getitem__(self, i: int) -> tuple[int, int, Worded]:
        s, a, r = super().__getitem__(i)
        return s, a, Worded(r)

    def discounted(self, gamma: float) -> tuple[float, float]:
        rewards, discount = super().discounted(gamma)
        terms = [(Worded(gamma**i) * self[i][2]).text for i in range(len(self))]
        return Worded(rewards, " + ".join(terms), _SUM), Worded(discount)


class Working(Watching):
    """Keeps the arithmetic of every update.

    Attributes:
        lines: For each update so far, its episode, its entry and its text.
    """

    lines: ClassVar[tuple[tuple[int, Place, str], ...]] = ()
    _episode = 0

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name != "G":
            return value
        returns = vars(self).setdefault("_returns", {})  # An array would lose their words.
        return Entries(value, returns.__getitem__, returns.__setitem__)

    def take(self, step: Step) -> None:
        """Count the episodes."""
        super().take(step)
        self._episode += step.ends

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Word the reward."""
        super().learn(s, a, Worded(r), s2, terminated)

    def recall(self, place: Place) -> float:
        """Word an entry."""
        return Worded(super().recall(place))

    def store(self, place: Place, value: Any) -> None:
        """Keep the words."""
        line = self._episode, place, f"{value.text} = {float(value) + 0.0:.6g}"
        vars(self)["lines"] = (*self.lines, line)
        super().store(place, value)


WORKING = change(Working, _WordedWindow)
