"""The definition of the bandits. The single form, the vector form and the model all use it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from gym_randomwalk._checks import MAX_MEANS, MAX_STEPS, MAX_TRANSITIONS, at_most, flag, real, whole
from gym_randomwalk.arrays import Floats, Ints
from gym_randomwalk.problem import Model, Problem

# Keeps the arms of arms_seed=k independent of the noise of reset(seed=k).
_ARMS_STREAM = int.from_bytes(b"arms")


_FEW_TRIALS = 15

# A reward is `pay(mean, setting, chance(rng, mean, setting))`, where the setting is the noise or
# the trials. Given a `size`, `chance` draws for that many lanes at once. Where each arm has
# its own noise, the setting is 1, and the chance is first multiplied by that arm's `noises`.
Chance = Callable[..., Any]
Pay = Callable[[float, Any, float], float]


def _normal(
    rng: Generator, mean: float | Floats, noise: float, size: int | None = None
) -> float | Floats:
    return rng.standard_normal(size)


def _uniform(
    rng: Generator, mean: float | Floats, ratios: object, size: int | None = None
) -> float | Floats:
    return rng.random(size)


def _binomial(
    rng: Generator, mean: float | Floats, trials: int, size: int | None = None
) -> int | Ints:
    return rng.binomial(trials, mean / trials)


def _with_noise(mean: float, noise: float, normal: float) -> float:
    return mean + noise * normal


def _as_drawn(mean: float, trials: int, successes: float) -> float:
    return float(successes)


def _by_inversion(mean: float, ratios: tuple[float, ...], u: float) -> float:
    """Count successes as NumPy would, but with no branch for compiled code to guess."""
    trials = len(ratios)
    rarer = min(mean, trials - mean)  # That outcome is the one counted.
    odds, mass, count = rarer / (trials - rarer), (1 - rarer * (1 / trials)) ** trials, 0.0
    for ratio in ratios:
        u -= mass
        count += 1.0 if u > 0 else 0.0
        mass *= odds * ratio
    return abs(count - (0.0 if 2 * mean <= trials else trials))


class Arms(Problem):
    """The expected reward of each arm in each context, and how it is drawn and changes."""

    drift: float
    chance: Chance
    pay: Pay
    setting: float | tuple[float, ...]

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
        change_every: int | None = None,
    ) -> None:
        self.resample = resample is not None and flag("resample", resample)
        self.terminate = flag("terminate", terminate)
        self.change_every = (
            0 if change_every is None else whole("change_every", change_every, 1, MAX_STEPS)
        )
        self.noises: Floats = np.zeros((0, 0))
        if self.change_every and self.terminate:
            raise ValueError("change_every counts an episode's pulls, so terminate must be False")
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
        self.is_fixed = not (self.resample or self.drift or self.change_every)
        is_arbitrary = given is None and arms_seed is None and resample is None
        self.metadata: dict[str, object] = {"exits": (), "arbitrary_problem": is_arbitrary}
        if not self.is_fixed:
            cause = "draws new arms" if self.resample else "undoes the switches"
            cause = "undoes the drift" if self.drift else cause
            self.metadata |= {"reset_changes_problem": cause, "one_step_episodes": self.terminate}

    def draw(self, rng: Generator, means: Floats) -> None:
        """Fill `means` with those of new arms."""
        raise NotImplementedError

    def move(self, rng: Generator, means: Floats, room: Floats) -> None:
        """Let `means` drift by a step. `room` is working space of their shape."""
        rng.standard_normal(out=room)
        room *= self.drift
        means += room

    def context(self, rng: Generator) -> int:
        """Return a context, uniformly. This is several times quicker than `rng.integers`."""
        return int(rng.random() * self.n_observations) if self.n_observations > 1 else 0

    def start_distribution(self) -> Floats:
        """Return the chance of each first context."""
        return np.full(self.n_observations, 1 / self.n_observations)

    def model(self) -> Model:
        """Return the toy-text model, whose rewards are the expected ones."""
        if not self.is_fixed:
            raise AttributeError("arms that are resampled, switch or drift have no model P")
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
        is_few = trials <= _FEW_TRIALS
        self.chance, self.pay = (_uniform, _by_inversion) if is_few else (_binomial, _as_drawn)
        # Each binomial coefficient over the one before it.
        ratios = tuple((self.trials - k) / (k + 1) for k in range(self.trials * is_few))
        self.setting, self.drift = ratios or self.trials, 0.0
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
        noise: ArrayLike = 1.0,
        drift: float = 0.0,
        center: float = 0.0,
        spread: float = 1.0,
        **common: Any,
    ) -> None:
        noises = _table("noise", noise, 0) if np.iterable(noise) else None
        self.chance, self.pay = _normal, _with_noise
        self.setting = real("noise", noise, 0) if noises is None else 1.0
        if noises is not None and means is None and common.get("n_arms") is None:
            common["n_arms"] = noises.shape[1]
        self.drift = real("drift", drift, 0)
        self.center = real("center", center)
        self.spread = real("spread", spread, 0)
        super().__init__("means", None if means is None else _table("means", means), **common)
        if noises is not None:
            if noises.shape not in (self.shape, (1, self.n_actions)):
                rule = f"be one number, or have shape {self.shape[1:]} or {self.shape}"
                raise ValueError(f"noise must {rule}, got shape {np.shape(noise)}")
            self.noises = np.broadcast_to(noises, self.shape).copy()

    def draw(self, rng: Generator, means: Floats) -> None:
        """Fill `means` with those of new arms."""
        rng.standard_normal(out=means)
        means *= self.spread
        means += self.center


def _table(name: str, values: ArrayLike, low: float = -math.inf, high: float = math.inf) -> Floats:
    rule = f"{name} must be numbers, of shape (n_arms,) or (n_contexts, n_arms)"
    try:
        table = np.array(values, float, order="C")
    except TypeError, ValueError:
        raise ValueError(f"{rule}, got {values!r}") from None
    if table.ndim not in (1, 2) or table.size == 0:
        raise ValueError(f"{rule}, with at least one arm, got shape {table.shape}")
    for extreme in table.min(), table.max():
        real(name, float(extreme), low, high)
    return np.atleast_2d(table)
