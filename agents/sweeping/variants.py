"""The agents and settings of a sweep, checked before any work starts."""

import itertools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.core.checks import show
from agents.core.fields import Table
from agents.core.global_state import own_generators
from agents.core.settings import describe
from agents.core.spaces import Env
from agents.engine.sources import is_ours, signature_of
from agents.running.driver import takes_shortcut
from agents.running.tables import flat_table, table_name
from agents.scoring.scorer import Scorer, Truth, Unscored
from agents.sweeping.grid import Axis
from agents.sweeping.source import EnvSource
from agents.sweeping.streams import Streams, blank

# How many step sizes can go through a rule at once. Each width is compiled apart.
_NARROW, _WIDE = 8, 128
_MOST_WIDE_ENTRIES = 2**22
_EXAMPLE_BYTES = 50_000  # beside its tables


class Variant(NamedTuple):
    """An agent class with all of its settings."""

    cls: Any
    settings: dict[str, object]
    places: list[int]  # in the flattened grid; several only with `alphas`
    alphas: Floats | None = None  # step sizes that go together
    truth: Truth | Unscored | None = None  # on the first environment
    has_values: bool = False
    takes_lanes: bool = False
    is_shown: bool = False  # whether Python has to read its table, which it does not declare
    kind: Hashable = None  # of its memory, if all that it holds is what it declares
    example: Agent | None = None  # an unused one to copy, if there is room to keep it

    @property
    def width(self) -> int:
        """The number of step sizes in each entry of its tables, with those that only pad."""
        return 1 if self.alphas is None else _NARROW if len(self.alphas) <= _NARROW else _WIDE

    @property
    def is_scored(self) -> bool:
        """Whether it has an `rms_error`."""
        return isinstance(self.truth, Truth)

    def apart(self) -> Iterator[Variant]:
        """Yield a variant for each of `alphas`."""
        assert self.alphas is not None
        for place, alpha in zip(self.places, self.alphas.tolist(), strict=True):
            settings = self.settings | {"alpha": alpha}
            yield self._replace(settings=settings, places=[place], alphas=None, example=None)

    def fresh(self, pattern: Agent) -> Agent:
        """Return a copy of an unused agent, with all the step sizes and a blank generator."""
        alphas = None if self.alphas is None else np.resize(self.alphas, self.width)
        return pattern._unused(blank(), alphas)

    def make(self, env: Env, seed: int) -> Any:
        """Return a new agent."""
        return self.cls(env, **self.settings, **({"seed": seed} if _takes_seed(self.cls) else {}))

    def passed(self) -> dict[str, object]:
        """Return the settings that an agent is made with, the constructor's defaults included."""
        parameters = signature_of(self.cls).parameters.values()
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
    agents: list[Callable[..., object]],
    axes: list[Axis],
    shared: dict[str, object],
    source: EnvSource,
    scorer: Scorer | None,
) -> list[Variant]:
    """Return a variant for each agent and point of the grid. Each is built once, as its check."""
    shape = [len(axis.values) for axis in axes]
    places = np.arange(len(agents) * np.prod(shape, dtype=int)).reshape(len(agents), *shape)
    variants, room = [], 2**21
    for agent, agent_places in zip(agents, places, strict=True):
        cls, fixed = _unpack(agent, shared, axes)
        for variant in _expand(cls, fixed, axes, agent_places, _width(cls, source)):
            with variant.blamed():
                variant = _checked(variant, source, scorer)
            room -= variant.example._memory.rows.nbytes + _EXAMPLE_BYTES if variant.example else 0
            variants.append(variant if room > 0 else variant._replace(example=None))
    return variants


def _checked(variant: Variant, source: EnvSource, scorer: Scorer | None) -> Variant:
    cls = variant.cls
    env: Env = source.probe
    if variant.alphas is not None:
        cls._declared["alpha"].numbers(variant.alphas, "alpha")
    is_plain = _is_agent(cls) and cls._inherits_calls()
    if takes_lanes := not is_plain and bool(getattr(cls, "vectorized", False)):
        env = source.vector(Streams(0, range(1)), 1, scorer is not None)
    with nullcontext() if _is_declared(cls) else own_generators(0):
        built = variant.make(env, 0)
    if not (hasattr(built, "act") and hasattr(built, "update")):
        raise ValueError(f"agent must have act and update, got {describe(cls)}")
    is_direct = takes_shortcut(built, env)
    variant = variant._replace(
        truth=scorer.truth(env, built, variant.passed()) if scorer else None,
        has_values=table_name(built) == "values",
        takes_lanes=takes_lanes,
    )
    if takes_lanes:
        env.close()
    if _is_declared(cls):
        # Reading a function as a policy takes thousands of calls, so it is done once.
        read = {k: getattr(built, k) for k, v in variant.settings.items() if callable(v)}
        read = {k: v for k, v in read.items() if is_ours(cls._declared[k].read)}
        variant = variant._replace(settings=variant.settings | read)
    if is_direct and _is_declared(cls):
        is_shown = variant.has_values and callable(flat_table(built, env))
        return variant._replace(is_shown=is_shown, kind=built._memory.layout, example=built)
    return variant


def _is_agent(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, Agent)


def _is_declared(cls: Any) -> bool:
    """Return whether all that a class's instances hold is what it declares."""
    return _is_agent(cls) and cls.__init__ is Agent.__init__


def _width(cls: Any, source: EnvSource) -> int:
    """Return how many step sizes may go together."""
    if not _is_declared(cls):
        return 1
    alpha = cls._declared.get("alpha")
    tables = [field for field in cls._fields.values() if isinstance(field, Table)]
    if not (alpha and alpha.is_real and any(table.follows_alpha for table in tables)):
        return 1
    # Only the first step size is used to make the agent.
    if alpha.read or any(isinstance(x.start, str) and x.start == "alpha" for x in tables):
        return 1
    fits = [w for w in (_NARROW, _WIDE) if w * source.rules.observations.n <= _MOST_WIDE_ENTRIES]
    return max(fits, default=1)


@lru_cache
def _takes_seed(cls: Callable[..., object]) -> bool:
    parameters = signature_of(cls).parameters.values()
    return any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)


def _unpack(
    agent: Callable[..., object], shared: dict[str, object], axes: list[Axis]
) -> tuple[Callable[..., object], dict[str, object]]:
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
        signature_of(cls).bind(None, **dict.fromkeys([*keys, *["seed"] * _takes_seed(cls)]))
    except TypeError as error:
        call = ", ".join(["env", *(f"{key}=..." for key in keys)])
        raise ValueError(f"sweep cannot call {describe(cls)}({call}): {error}") from None
    return cls, own | shared


def _expand(
    cls: Callable[..., object], fixed: dict[str, object], axes: list[Axis], places: Ints, width: int
) -> Iterator[Variant]:
    """Yield the points of the grid. Up to `width` constant step sizes go together."""
    choices: list[list[tuple[int, ...]]] = []
    for axis in axes:
        together = width > 1 and axis.name == "alpha"
        joint = [i for i, v in enumerate(axis.values) if together and type(v) in (int, float)]
        size = width if len(joint) > 2 * _NARROW else _NARROW
        groups = [*itertools.batched(joint, size, strict=False)]
        choices.append(groups + [(i,) for i in sorted(set(range(len(axis.values))) - set(joint))])
    for point in itertools.product(*choices):
        chosen = {a.name: [a.values[i] for i in at] for a, at in zip(axes, point, strict=True)}
        settings = fixed | {name: values[0] for name, values in chosen.items()}
        alphas = np.array(chosen["alpha"], float) if len(chosen.get("alpha", ())) > 1 else None
        yield Variant(cls, settings, places[np.ix_(*point)].ravel().tolist(), alphas)
