"""A pencil-and-paper learner that shows its arithmetic, and can make mistakes on purpose.

It never decides what is right: our real agents do. It words their numbers, and it predicts what a
learner with a given mistake would hold. Only tables at episode ends matter, so it can work through
a whole episode at once, oldest step first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from agents.blocks.choosing import epsilon_greedy_chances, softmax
from agents.core.arrays import Floats
from agents.diagnosis.scripts import Episode, Step

NextValue = Literal["state", "taken", "greatest", "expected"]


@dataclass(frozen=True)
class Recipe:
    """An algorithm with its settings, and then the ways to get it wrong."""

    family: Literal["window", "eligibility", "dutch", "lambda"]
    next_value: NextValue
    alpha: float | None
    gamma: float
    n: float  # infinite for whole episodes
    lambda_: float
    epsilon: float | None
    tau: float | None
    first_visit: bool
    replacing: bool
    at_truncation: NextValue = "expected"  # where no action is taken

    truncation: Literal["bootstraps", "terminates", "ignored"] = "bootstraps"
    terminal_bootstraps: bool = False
    tail_dropped: tuple[str, ...] = ()  # at which of "terminated" and "truncated"
    lagging_tail: bool = False  # Sarsa drops the update that waits for an action, too
    carried: Literal["nothing", "unfinished", "repeated", "traces"] = "nothing"
    keeps_old_value: bool = False
    own_next_state: bool = False  # across a missed end, use `next_obs` and not the next `obs`
    frozen: bool = False  # bootstrap from the table as it was before this episode
    bootstrap_power: int | None = None  # of γ, instead of the number of rewards
    power_in_tail: bool = True
    discounts_rewards: bool = True
    count_error: int = 0
    least_count: int = 1
    rounding: Callable[[Any], Any] | None = None
    newest_first: bool = False


class Sketch:
    """One learner that follows a `Recipe`."""

    def __init__(self, recipe: Recipe, initial: Floats) -> None:
        self.table = (recipe.rounding or np.array)(initial)
        self.working: list[tuple[Any, str, tuple[Any, ...]]] = []  # entry, template, numbers
        self._recipe, self._counts = recipe, np.zeros(initial.shape)
        self._steps: list[Step] = []
        self._traces: dict[Any, float] = {}
        self._next, self._old = 0, 0.0  # the first step not learned from; true online's V_old

    def learn(self, episode: Episode) -> None:
        """Learn from an episode. `working` then holds its updates."""
        r, end = self._recipe, "terminated" if episode[-1].terminated else "truncated"
        self._steps += episode
        self.working, self._frozen = [], self.table.copy()
        size = len(self._steps)
        ready = int(max(self._next, size - r.n + 1))  # The steps before this have n rewards.
        waiting = int(max(self._next, size - r.n + (r.next_value != "taken")))
        missed = end == "truncated" and r.truncation == "ignored"
        if missed or (end in r.tail_dropped and r.lagging_tail):
            order = list(range(self._next, waiting))
        elif end in r.tail_dropped or r.carried == "unfinished":
            order = list(range(self._next, ready))
        else:
            order = [*range(self._next, ready), *range(ready, size)[:: -1 if r.newest_first else 1]]
        for t in order:
            getattr(self, f"_{r.family}")(t)
        if missed or r.carried in ("unfinished", "repeated"):
            self._next = ready if r.carried == "unfinished" and not missed else waiting
            return
        self._steps, self._next = [], 0
        self._traces = self._traces if r.carried == "traces" else {}
        self._old = self._old if r.keeps_old_value else 0.0

    def _entry(self, t: int) -> Any:
        step = self._steps[t]
        return step.state if self.table.ndim == 1 else (step.state, step.action)

    def _value_after(self, t: int, table: Floats) -> Any:
        r, step, is_last = self._recipe, self._steps[t], t == len(self._steps) - 1
        if is_last and step.terminated and not r.terminal_bootstraps:
            return 0.0
        if is_last and step.truncated and r.truncation == "terminates":
            return 0.0
        row = table[step.next_state if is_last or r.own_next_state else self._steps[t + 1].state]
        kind = r.at_truncation if is_last and r.next_value == "taken" else r.next_value
        if kind != "expected":
            return row[self._steps[t + 1].action] if kind == "taken" else row.max()
        chances = np.empty(len(row))
        if r.tau is None:
            epsilon_greedy_chances(row, r.epsilon or 0.0, chances)
        else:
            softmax(row, r.tau, chances)
        return chances @ row

    def _add(self, entry: Any, change: float, template: str, *numbers: Any) -> None:
        old = self.table[entry]
        self.table[entry] = new = (self._recipe.rounding or float)(old + change)
        self.working.append((entry, f"{{}} + {template} = {{}}", (old, *numbers, new)))

    def _move(self, t: int, terms: list[tuple[Any, Any]]) -> None:
        """Move toward the target Σ weight · term."""
        r, entry = self._recipe, self._entry(t)
        self._counts[entry] += 1
        count = np.maximum(self._counts[entry] + r.count_error, r.least_count)
        rate, old = 1 / count if r.alpha is None else r.alpha, self.table[entry]
        shown = [(weight, term) for weight, term in terms if weight]
        text = " + ".join("{}" if weight == 1 else "{}*{}" for weight, _ in shown)
        numbers = [x for weight, term in shown for x in ([term] if weight == 1 else [weight, term])]
        change = rate * (sum(weight * term for weight, term in shown) - old)
        self._add(entry, change, f"{{}}*({text} - {{}})", rate, *numbers, old)

    def _window(self, t: int) -> None:
        r = self._recipe
        if r.first_visit and any(self._entry(i) == self._entry(t) for i in range(t)):
            return
        steps = self._steps[t : int(min(t + r.n, len(self._steps)))]
        terms = [(r.gamma ** (i * r.discounts_rewards), s.reward) for i, s in enumerate(steps)]
        power = len(steps)
        if r.bootstrap_power is not None and (r.power_in_tail or power == r.n):
            power = r.bootstrap_power
        future = self._value_after(t + len(steps) - 1, self._frozen if r.frozen else self.table)
        self._move(t, [*terms, (r.gamma**power, future)])

    def _lambda(self, t: int) -> None:
        r, terms, weight, last = self._recipe, [], 1.0, len(self._steps) - 1
        for i in range(t, last + 1):
            share = r.gamma * (1 if i == last else 1 - r.lambda_)
            terms += [(weight, self._steps[i].reward)]
            terms += [(weight * share, self._value_after(i, self._frozen))]
            weight *= r.gamma * r.lambda_
        self._move(t, terms)

    def _error(self, t: int, base: float) -> tuple[float, tuple[float, ...]]:
        """Fade the traces. Return a TD error, and the numbers for `({} + {}*{} - {})`."""
        r, reward, after = self._recipe, self._steps[t].reward, self._value_after(t, self.table)
        self._traces = {key: z * r.gamma * r.lambda_ for key, z in self._traces.items()}
        return reward + r.gamma * after - base, (reward, r.gamma, after, base)

    def _eligibility(self, t: int) -> None:
        alpha, entry = self._recipe.alpha or 0.0, self._entry(t)
        delta, parts = self._error(t, self.table[entry])
        self._traces[entry] = 1 + (0 if self._recipe.replacing else self._traces.get(entry, 0))
        for key, z in self._traces.items():
            self._add(key, alpha * delta * z, "{}*({} + {}*{} - {})*{}", alpha, *parts, z)

    def _dutch(self, t: int) -> None:
        alpha, entry, old = self._recipe.alpha or 0.0, self._entry(t), self._old
        value, (delta, parts) = self.table[entry], self._error(t, old)
        self._traces[entry] = 1 + (1 - alpha) * self._traces.get(entry, 0)
        self._old = parts[2]
        for key, z in self._traces.items():
            template, numbers = "{}*({} + {}*{} - {})*{}", (alpha, *parts, z)
            if key == entry:
                template, numbers = template + " - {}*({} - {})", (*numbers, alpha, value, old)
            self._add(key, alpha * (delta * z - (key == entry) * (value - old)), template, *numbers)
