"""The definition of the bandits. The single form, the vector form and the model all use it."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_randomwalk._checks import MAX_MEANS, MAX_TRANSITIONS, at_most, flag, real, whole
from gym_randomwalk.problem import Model

Floats = NDArray[np.float64]

# Keeps the arms of arms_seed=k independent of the noise of reset(seed=k).
_ARMS_STREAM = int.from_bytes(b"arms")


class Arms:
    """The expected reward of each arm in each context, and how it is drawn and changes."""

    drift = 0.0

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
        self.means = self.draw(rng, self.shape) if given is None else given
        self.is_fixed = not (self.resample or self.drift)
        is_arbitrary = given is None and arms_seed is None and resample is None
        self.metadata: dict[str, Any] = {"exits": (), "arbitrary_problem": is_arbitrary}
        if not self.is_fixed:
            cause = "undoes the drift" if self.drift else "draws new arms"
            self.metadata |= {"reset_changes_problem": cause, "one_step_episodes": self.terminate}

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Return the means of new arms."""
        raise NotImplementedError

    def pay(self, rng: np.random.Generator, mean: Any) -> Any:
        """Return the reward of an arm with this mean."""
        raise NotImplementedError

    def at_reset(self, rng: np.random.Generator, *lanes: int) -> Floats:
        """Return the means that an episode starts with, for one bandit or a number of them."""
        return self.draw(rng, (*lanes, *self.shape)) if self.resample else self.means

    def drifted(self, means: Floats, normals: Floats) -> Floats:
        """Return the means one step later, given a standard normal number for each."""
        return means + self.drift * normals

    def context(self, rng: np.random.Generator, size: int | None = None) -> Any:
        """Return the next context, or `size` of them."""
        if self.n_observations == 1:
            return 0
        # Several times quicker than `rng.integers` for one draw.
        scaled = rng.random(size) * self.n_observations
        return scaled.astype(np.int64) if isinstance(scaled, np.ndarray) else int(scaled)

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
        given = None if probs is None else self.trials * _table("probs", probs, 0, 1)
        super().__init__("probs", given, **common)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Return the means of new arms."""
        return self.trials * rng.random(shape)

    def pay(self, rng: np.random.Generator, mean: Any) -> Any:
        """Return the number of successes."""
        return 1.0 * rng.binomial(self.trials, mean / self.trials)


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
        self.noise = real("noise", noise, 0)
        self.drift = real("drift", drift, 0)
        self.center = real("center", center)
        self.spread = real("spread", spread, 0)
        super().__init__("means", None if means is None else _table("means", means), **common)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Return the means of new arms."""
        return rng.normal(self.center, self.spread, shape)

    def pay(self, rng: np.random.Generator, mean: Any) -> Any:
        """Return the mean plus noise."""
        return mean + self.noise * rng.standard_normal()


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
