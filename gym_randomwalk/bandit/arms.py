"""The definition of the bandits. The single form, the vector form and the model all use it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from gym_randomwalk._checks import MAX_MEANS, MAX_TRANSITIONS, at_most, flag, real, whole
from gym_randomwalk.problem import Model

Floats = NDArray[np.float64]

# Keeps the arms of arms_seed=k independent of the noise of reset(seed=k).
_ARMS_STREAM = int.from_bytes(b"arms")


# (generator, the arm's mean, the arms' `pay_setting`) -> reward
Pay = Callable[[Generator, float, Any], float]

_FEW_TRIALS = 12
_INVERSES = tuple(1 / k for k in range(1, _FEW_TRIALS + 1))


def gaussian(rng: Generator, mean: float, noise: float) -> float:
    """Return the mean plus noise."""
    return mean + noise * rng.standard_normal()


def binomial(rng: Generator, mean: float, trials: int) -> float:
    """Return the number of successes."""
    return float(rng.binomial(trials, mean / trials))


def small_binomial(rng: Generator, mean: float, trials: int) -> float:
    """Do the same by inversion, as NumPy would, but with no branch for compiled code to guess."""
    rarer = min(mean, trials - mean) / trials  # That outcome is the one counted.
    odds, mass, u, count = rarer / (1 - rarer), (1 - rarer) ** trials, rng.random(), 0
    for k in range(trials):
        u -= mass
        count += 1 if u > 0 else 0
        mass *= odds * (trials - k) * _INVERSES[k]
    return float(count if 2 * mean <= trials else trials - count)


def next_context(rng: Generator, n_contexts: int) -> int:
    """Return a context, uniformly. This is several times quicker than `rng.integers`."""
    return int(rng.random() * n_contexts) if n_contexts > 1 else 0


class Arms:
    """The expected reward of each arm in each context, and how it is drawn and changes."""

    drift: float
    pay: Pay
    pay_setting: float

    def __init__(
        self,
        name: str,
        given: Floats | None,
        /,
        *,
        n_arms: int | None = None,
        n_contexts: int | None = None,
        default_contexts: int = 1,
        arms_seed: int | None = None,
        resample: bool | None = None,
        terminate: bool = False,
    ) -> None:
        self.resample = resample is not None and flag("resample", resample)
        self.terminate = flag("terminate", terminate)
        if given is not None and resample:
            raise ValueError(f"{name} fixes the arms, so resample must be False")
        contexts, arms = (default_contexts, 10) if given is None else given.shape
        self.n_actions = whole("n_arms", arms if n_arms is None else n_arms, 1)
        self.n_observations = whole("n_contexts", contexts if n_contexts is None else n_contexts, 1)
        self.shape = (self.n_observations, self.n_actions)
        if given is not None and self.n_actions != arms:
            raise ValueError(f"n_arms={n_arms} disagrees with {name}, which has {arms}")
        if given is not None and self.n_observations != contexts:
            raise ValueError(f"n_contexts={n_contexts} disagrees with {name}, which has {contexts}")
        at_most("n_contexts * n_arms", math.prod(self.shape), MAX_MEANS)
        seed = 0 if arms_seed is None else whole("arms_seed", arms_seed, 0, math.inf)
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_ARMS_STREAM,)))
        self.means = np.empty(self.shape) if given is None else given  # at an episode's start
        if given is None:
            self.draw(rng, self.means)
        self.is_fixed = not (self.resample or self.drift)
        is_arbitrary = given is None and arms_seed is None and resample is None
        self.metadata: dict[str, Any] = {"exits": (), "arbitrary_problem": is_arbitrary}
        if not self.is_fixed:
            cause = "undoes the drift" if self.drift else "draws new arms"
            self.metadata |= {"reset_changes_problem": cause, "one_step_episodes": self.terminate}

    def draw(self, rng: Generator, means: Floats) -> None:
        """Fill `means` with those of new arms."""
        raise NotImplementedError

    def move(self, rng: Generator, means: Floats, room: Floats) -> None:
        """Let `means` drift by a step. `room` is working space of their shape."""
        rng.standard_normal(out=room)
        room *= self.drift
        means += room

    def start_distribution(self) -> Floats:
        """Return the chance of each first context."""
        return np.full(self.n_observations, 1 / self.n_observations)

    def model(self) -> Model:
        """Return the toy-text model, whose rewards are the expected ones."""
        if not self.is_fixed:
            raise AttributeError("arms that are resampled or drift have no model P")
        n = self.n_observations
        at_most("the model's transitions", n * n * self.n_actions, MAX_TRANSITIONS)
        return {
            context: {
                arm: [(1 / n, after, mean, self.terminate) for after in range(n)]
                for arm, mean in enumerate(row)
            }
            for context, row in enumerate(self.means.tolist())
        }


class BinomialArms(Arms):
    """Arms that pay Binomial(trials, p), with p from U(0, 1)."""

    def __init__(self, *, probs: ArrayLike | None = None, trials: int = 10, **common: Any) -> None:
        self.trials = whole("trials", trials, 1, 10**9)
        self.pay = small_binomial if trials <= _FEW_TRIALS else binomial
        self.pay_setting, self.drift = self.trials, 0.0
        given = None if probs is None else self.trials * _table("probs", probs, 0, 1)
        super().__init__("probs", given, **common)

    def draw(self, rng: Generator, means: Floats) -> None:
        """Fill `means` with those of new arms."""
        rng.random(out=means)
        means *= self.trials


class GaussianArms(Arms):
    """Arms that pay N(mean, noise²), with means from N(center, spread²)."""

    def __init__(
        self,
        *,
        means: ArrayLike | None = None,
        noise: float = 1.0,
        drift: float = 0.0,
        center: float = 0.0,
        spread: float = 1.0,
        **common: Any,
    ) -> None:
        self.pay, self.pay_setting = gaussian, real("noise", noise, 0)
        self.drift = real("drift", drift, 0)
        self.center = real("center", center)
        self.spread = real("spread", spread, 0)
        super().__init__("means", None if means is None else _table("means", means), **common)

    def draw(self, rng: Generator, means: Floats) -> None:
        """Fill `means` with those of new arms."""
        rng.standard_normal(out=means)
        means *= self.spread
        means += self.center


def _table(name: str, values: ArrayLike, low: float = -math.inf, high: float = math.inf) -> Floats:
    rule = f"{name} must be numbers, of shape (n_arms,) or (n_contexts, n_arms)"
    try:
        table = np.array(values, float, order="C")
    except (TypeError, ValueError):
        raise ValueError(f"{rule}, got {values!r}") from None
    if table.ndim not in (1, 2) or table.size == 0:
        raise ValueError(f"{rule}, with at least one arm, got shape {table.shape}")
    for extreme in table.min(), table.max():
        real(name, float(extreme), low, high)
    return np.atleast_2d(table)
