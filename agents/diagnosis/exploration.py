"""The classic mistakes in exploring, as changes to the real chances, and how one is singled out."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from agents.blocks.choosing import epsilon_greedy_chances, softmax
from agents.core.arrays import Floats
from agents.diagnosis.odds import Tally, log_likelihood
from agents.diagnosis.report import Mistake

# In log-likelihood: what each mistake must gain to be believed, what a setting that is free to
# take any value must gain, and the lead that singles an explanation out.
_COST, _FREE_COST, _LEAD = 6, 16, 4
ARGMIN = Mistake("argmin where argmax belongs", "Prefer the action with the greatest score.")


class Exploration(NamedTuple):
    """ε-greedy or softmax, and then the ways to get it wrong."""

    epsilon: float | None
    tau: float | None
    sign: int = 1
    tie: int | None = None  # which of the tied actions always wins
    left_out: int | str | None = None  # of exploring: an action, or "greedy"

    def chances(self, estimates: list[float]) -> list[float]:
        """Return the chance of each action."""
        scores = self.sign * np.array(estimates)
        out: Floats = np.empty(len(scores))
        if self.tau:
            return list(softmax(scores, self.tau, out).tolist())
        greedy, epsilon = epsilon_greedy_chances(scores, 0.0, out), self.epsilon or 0.0
        if self.tie is not None and greedy.any():
            greedy = np.eye(len(scores))[np.flatnonzero(greedy)[self.tie]]
        explored = np.ones(len(scores))
        if self.left_out == "greedy":
            explored -= greedy
        elif self.left_out == "every greedy" and not greedy.all():
            explored -= greedy > 0
        elif isinstance(self.left_out, int):
            explored[self.left_out] = 0
        return list(((1 - epsilon) * greedy + epsilon * explored / explored.sum()).tolist())


def name_mistakes(right: Exploration, tallies: list[Tally]) -> list[Mistake]:
    """Return the mistake or pair whose chances fit the tallies, if it is far ahead of any other."""
    tallies = [tally for tally in tallies if sum(tally.counts) >= 20]
    known = list(_changes(right))
    # Another value of the setting is not named, but it can look like a mistake that is.
    values = np.geomspace(0.02, 50, 60) * right.tau if right.tau else np.linspace(0, 1, 41) ** 2
    free = [(None, {"tau" if right.tau else "epsilon": value}) for value in values.tolist()]
    groups = [*combinations([*known, *free], 1), *combinations(known, 2)]
    scores: dict[tuple[Mistake, ...], tuple[float, float]] = {}
    for group in groups:
        changes = {key: value for _, changed in group for key, value in changed.items()}
        if len(changes) == sum(len(changed) for _, changed in group):
            model = right._replace(**changes)
            fit = sum(log_likelihood(model.chances(t.estimates), t.counts) for t in tallies)
            names = tuple(mistake for mistake, _ in group if mistake)
            score = fit - (_COST * len(names) or _FREE_COST), fit
            scores[names] = max(score, scores.get(names, score))
    first, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    ideal = sum(log_likelihood([n / sum(t.counts) for n in t.counts], t.counts) for t in tallies)
    freedom = sum(len(tally.counts) - 1 for tally in tallies)
    # Twice the shortfall is about χ² if the model is true, and passes this once in 10,000 times.
    fits = 2 * (ideal - scores[first][1]) <= freedom + 2 * math.sqrt(9.2 * freedom) + 18.4
    return list(first) if fits and scores[first][0] - scores[second][0] >= _LEAD else []


def _changes(right: Exploration) -> Iterator[tuple[Mistake, dict[str, Any]]]:
    never = Mistake("never exploring", "Draw the action at random, with the chances of the rule.")
    if right.tau:
        fix = "Weight each action by exp(estimate / tau)."
        yield Mistake("a softmax of the negated estimates", fix), {"sign": -1}
        yield Mistake("tau as a factor where it should divide", fix), {"tau": 1 / right.tau}
        yield Mistake("tau left out", fix), {"tau": 1.0}
        for tie in None, 0:
            yield never, {"tau": None, "tie": tie}
        return
    yield ARGMIN, {"sign": -1}
    yield never, {"epsilon": 0.0}
    fix = "Explore if random() < epsilon, and otherwise be greedy."
    yield Mistake("epsilon flipped", fix), {"epsilon": 1 - (right.epsilon or 0.0)}
    fix = "Choose at random among np.flatnonzero(q == q.max())."
    for word, place in ("first", 0), ("last", -1):
        yield Mistake(f"ties always go to the {word} action", fix), {"tie": place}
    fix = "When exploring, draw from all the actions, as rng.integers(n_actions) does."
    for word, left_out in ("greedy",) * 2, ("greedy", "every greedy"), ("first", 0), ("last", -1):
        yield Mistake(f"the {word} action left out of exploring", fix), {"left_out": left_out}
