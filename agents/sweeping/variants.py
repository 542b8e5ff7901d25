"""The agents and settings of a sweep, checked before any work starts."""

import inspect
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from agents.core.checks import show
from agents.core.global_state import own_generators
from agents.core.learner import Floats
from agents.core.settings import checked, describe
from agents.prediction.base import Predictor
from agents.running.tables import table_name
from agents.scoring.scorer import Scorer, Truth, Unscored
from agents.sweeping.grid import Axis

_MOST_STEP_SIZES = 128  # in one replay, so that its tables stay in the processor's cache


class Variant(NamedTuple):
    """An agent class with all of its settings."""

    cls: Any
    settings: dict[str, Any]
    places: list[int]  # in the flattened grid; several only with `alphas`
    alphas: Floats | None = None  # step sizes to replay together
    truth: Truth | Unscored | None = None  # on the first environment
    has_values: bool = False
    replays: bool = False
    policy: Floats | None = None

    def make(self, env: Any, seed: int) -> Any:
        """Return a new agent."""
        return self.cls(env, **self.settings, **({"seed": seed} if _takes_seed(self.cls) else {}))

    def passed(self) -> dict[str, Any]:
        """Return the settings that an agent is made with, the constructor's defaults included."""
        parameters = inspect.signature(self.cls).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty} | self.settings

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Add these settings to any error, which keeps its own type and traceback."""
        try:
            yield
        except Exception as error:
            shown = ", ".join(f"{name}={describe(value)}" for name, value in self.settings.items())
            error.add_note(f"in the sweep of {describe(self.cls)}({shown})")
            raise


def make_variants(
    agents: list[Any],
    axes: list[Axis],
    shared: dict[str, Any],
    env: Any,
    scorer: Scorer | None,
    may_replay: bool,
) -> list[Variant]:
    """Return a variant for each agent and point of the grid. Each is built once, as its check."""
    shape = [len(axis.values) for axis in axes]
    places = np.arange(len(agents) * np.prod(shape, dtype=int)).reshape(len(agents), *shape)
    variants = []
    for agent, agent_places in zip(agents, places, strict=True):
        cls, fixed = _unpack(agent, shared, axes)
        # A subclass may act or learn in its own way, so only our own classes are replayed.
        ours = isinstance(cls, type) and cls.__module__.startswith("agents.")
        replays = may_replay and ours and issubclass(cls, Predictor)
        for variant in _expand(cls, fixed, axes, agent_places, replays):
            with variant.blamed():
                if variant.alphas is not None:
                    checked("alpha", variant.alphas)
                with own_generators(0):
                    built = variant.make(env, 0)
                if not (hasattr(built, "act") and hasattr(built, "update")):
                    raise ValueError(f"agent must have act and update, got {describe(cls)}")
                truth = scorer.truth(env, built, variant.passed()) if scorer else None
            policy = built.policy if replays else None
            variant = variant._replace(truth=truth, replays=replays, policy=policy)
            variants.append(variant._replace(has_values=table_name(built) == "values"))
    return variants


@cache
def _takes_seed(cls: Any) -> bool:
    parameters = inspect.signature(cls).parameters.values()
    return any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)


def _unpack(agent: Any, shared: dict[str, Any], axes: list[Axis]) -> tuple[Any, dict[str, Any]]:
    """Return the class and its fixed settings, if it takes every key, and each comes once."""
    cls, own = agent, {}
    if isinstance(agent, partial) and not agent.args:
        cls, own = agent.func, agent.keywords
    if not callable(cls):
        raise ValueError(f"agent must be a class, or a dict of them, got {show(agent)}")
    keys = [*own, *shared, *(axis.name for axis in axes)]
    for key in keys:
        if key == "seed":
            raise ValueError("give seed to sweep itself, which seeds each run's agent")
        if keys.count(key) > 1:
            raise ValueError(f"{key} is given twice, among the partial, agent_kwargs and grid")
    try:
        inspect.signature(cls).bind(None, **dict.fromkeys([*keys, *["seed"] * _takes_seed(cls)]))
    except TypeError as error:
        call = ", ".join(["env", *(f"{key}=..." for key in keys)])
        raise ValueError(f"sweep cannot call {describe(cls)}({call}): {error}") from None
    return cls, own | shared


def _expand(
    cls: Any, fixed: dict[str, Any], axes: list[Axis], places: Any, replays: bool
) -> Iterator[Variant]:
    """Yield the points of the grid. For a replay, constant step sizes go together."""
    choices: list[list[list[int]]] = []
    for axis in axes:
        together = replays and axis.name == "alpha"
        joint = [i for i, v in enumerate(axis.values) if together and type(v) in (int, float)]
        groups = [joint[i : i + _MOST_STEP_SIZES] for i in range(0, len(joint), _MOST_STEP_SIZES)]
        choices.append(groups + [[i] for i in sorted(set(range(len(axis.values))) - set(joint))])
    for point in itertools.product(*choices):
        chosen = {a.name: [a.values[i] for i in at] for a, at in zip(axes, point, strict=True)}
        settings = fixed | {name: values[0] for name, values in chosen.items()}
        alphas = np.array(chosen["alpha"], float) if len(chosen.get("alpha", ())) > 1 else None
        yield Variant(cls, settings, places[np.ix_(*point)].ravel().tolist(), alphas)
