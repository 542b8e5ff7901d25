"""The classic mistakes as code. Each class changes one step of a real rule."""

from typing import ClassVar

import numpy as np

from agents.blocks.choosing import greatest
from agents.blocks.estimates import step_size
from agents.blocks.traces import Traces
from agents.blocks.window import Window
from agents.diagnosis.cases import Step
from agents.diagnosis.rules import Place, Rule, Watching


class TruncationTerminates(Rule):
    """`done = terminated or truncated`."""

    def take(self, step: Step) -> None:
        """Merge the flags."""
        super().take(step._replace(terminated=step.ends))


class TruncationIgnored(Rule):
    """`if terminated:` around the end of an episode."""

    def take(self, step: Step) -> None:
        """Drop the flag."""
        super().take(step._replace(truncated=False))


class TerminalBootstraps(Rule):
    """No test of `terminated` in the target."""

    def take(self, step: Step) -> None:
        """Make every end a truncation."""
        super().take(step._replace(terminated=False, truncated=step.ends))


class BothFlagsBootstrap(Rule):
    """`if truncated: ... elif terminated: ...`."""

    def take(self, step: Step) -> None:
        """Let `truncated` win."""
        super().take(step._replace(terminated=step.terminated and not step.truncated))


class ZeroRewardIgnored(Rule):
    """`if not reward: return`."""

    def take(self, step: Step) -> None:
        """Take only steps that pay."""
        if step.reward:
            super().take(step)


class ZeroRewardUnlearned(Watching):
    """`if reward:` around the change to the table alone."""

    _reward = 0.0

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Note the reward."""
        self._reward = r
        super().learn(s, a, r, s2, terminated)

    def store(self, place: Place, value: float) -> None:
        """Store only after a reward."""
        if self._reward:
            super().store(place, value)


class ZeroIsNothing(Watching):
    """`if self.previous_state:`, or the same with an action if `axis` is 1."""

    axis: ClassVar[int] = 0
    spares_last: ClassVar[bool] = False  # An episode's last step has code of its own.
    _is_last = False

    def finish(self, s: int, terminated: bool) -> None:
        """Note that the episode is ending."""
        self._is_last = True
        super().finish(s, terminated)
        self._is_last = False

    def store(self, place: Place, value: float) -> None:
        """Skip number 0."""
        if place[self.axis] or (self.spares_last and self._is_last):
            super().store(place, value)


class Integers(Watching):
    """A table of whole numbers."""

    rounding: ClassVar[np.ufunc] = np.trunc

    def begin(self) -> None:
        """Round the starting values."""
        super().begin()
        self.table[...] = type(self).rounding(self.table)

    def store(self, place: Place, value: float) -> None:
        """Round the entry."""
        super().store(place, type(self).rounding(value))


class CountOff(Watching):
    """A sample average that divides by another count."""

    error: ClassVar[int] = 1
    least: ClassVar[int] = 1

    def store(self, place: Place, value: float) -> None:
        """Scale the step."""
        old, count = self.table[place], self.N[place]
        super().store(place, old + (value - old) * count / max(count + self.error, self.least))


class NothingSubtracted(Watching):
    """`Q += alpha * target`."""

    def store(self, place: Place, value: float) -> None:
        """Put back what was subtracted."""
        super().store(place, value + step_size(self.alpha, self.N[place]) * self.table[place])


class _Tail(Rule):
    """Goes wrong in the updates that an episode's end leaves waiting."""

    # Sarsa's window may be full at the end, and its oldest update may still be made rightly.
    spares_full: ClassVar[bool] = False

    def make_full_update(self, s: int, terminated: bool) -> None:
        if self.spares_full and len(self.window) == self.n:
            self.update_oldest(0.0 if terminated else self.expected_value(s))


class TailTerminates(_Tail):
    """The last updates never bootstrap."""

    def finish(self, s: int, terminated: bool) -> None:
        """Finish as if terminated."""
        self.make_full_update(s, terminated)
        super().finish(s, True)


class TailDropped(_Tail):
    """The last updates are never made, at the ends where `terminated` is one of `when`."""

    when: ClassVar[tuple[bool, ...]] = (False, True)

    def finish(self, s: int, terminated: bool) -> None:
        """Empty the window first."""
        if terminated in self.when:
            self.make_full_update(s, terminated)
            self.window.clear()
        super().finish(s, terminated)


class NeverFinished(_Tail):
    """Nothing is done at an episode's end."""

    def finish(self, s: int, terminated: bool) -> None:
        """Leave the rest for the next episode."""
        self.make_full_update(s, terminated)


class OnlyOldValueCleared(Rule):
    """True online TD(λ) that ends an episode with V_old ← 0 alone."""

    def finish(self, s: int, terminated: bool) -> None:
        """Keep the traces."""
        self.V_old = 0.0


class WindowKept(Rule):
    """The last updates are made, but their steps stay."""

    def finish(self, s: int, terminated: bool) -> None:
        """Put the steps back."""
        steps = self.waiting()
        super().finish(s, terminated)
        for step in steps:
            self.window.add(*step)


class TracesKept(Traces):
    """Traces that are never cleared."""

    def decay(self, factor: float) -> None:
        """Ignore a factor of 0."""
        super().decay(factor or 1.0)


class DiscountPower(Window):
    """γ in place of γⁿ before the bootstrap, in windows of at least `least` steps."""

    least: ClassVar[int] = 0

    def discounted(self, gamma: float) -> tuple[float, float]:
        """Replace γⁿ."""
        rewards, discount = super().discounted(gamma)
        return rewards, gamma if len(self) >= self.least else discount


class RewardsUndiscounted(Window):
    """`sum(rewards)`."""

    def discounted(self, gamma: float) -> tuple[float, float]:
        """Replace the sum."""
        return sum(self[i][2] for i in range(len(self))), super().discounted(gamma)[1]


class Greatest(Rule):
    """The greatest action value where the rule takes the expected one."""

    def expected_value(self, s: int) -> float:
        """Return the maximum."""
        return greatest(self.table[s])


class Argmax(Rule):
    """The best action's number where the rule takes the expected value."""

    def expected_value(self, s: int) -> float:
        """Return the place of the maximum."""
        return float(self.table[s].argmax())


class TakenIgnored(Rule):
    """Sarsa that bootstraps at every step as it does at a truncation."""

    _state: int | None = None

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Note where the next action is taken."""
        self._state = s
        super().learn(s, a, r, s2, terminated)
        self._state = None

    def update_oldest(self, future: float) -> None:
        """Replace the future of n-step Sarsa."""
        super().update_oldest(self._instead(future))

    def update_previous(self, future: float) -> None:
        """Replace the future of Sarsa(λ)."""
        super().update_previous(self._instead(future))

    def _instead(self, future: float) -> float:
        return future if self._state is None else self.expected_value(self._state)
