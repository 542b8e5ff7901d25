"""The learner under test: making it, seeding it, calling it and reading its table."""

import inspect
import math
import random
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from agents.core.agent import Agent
from agents.core.arrays import Floats
from agents.core.global_state import Generator, is_generator, put_back, seed_generators
from agents.core.reach import LONG, Reach, homes_of
from agents.core.spaces import spans
from agents.diagnosis.cases import Case, Episode, Step, TinyEnv
from agents.diagnosis.scope import Scope
from agents.engine.sources import signature_of
from agents.running.tables import read_table


class Life:
    """One new learner, and what has happened to it.

    Attributes:
        episodes: The transitions that it has been given.
        tables: Its table after each episode of a case.
        doing: What it was last asked to do.
        error: What it raised, which ended its life.
        faults: NumPy's floating-point messages since its latest `act` began.
    """

    def __init__(self, scope: Scope, n_actions: int) -> None:
        self.n_actions, self.env = n_actions, TinyEnv(scope.n_states, n_actions)
        self.learner: Any = None
        self.episodes: list[Episode] = []
        self.tables: list[Floats] = []
        self.doing, self.table_name = "it was made", "values" if scope.predicts else "q"
        self.error: Exception | None = None
        self.faults: set[str] = set()
        self.has_integers = False
        states, self._actions = spans(self.env)
        self._axes = (states,) if scope.predicts else (states, self._actions)
        self._scope, self._is_open = scope, False

    def act(self, obs: int) -> int:
        """Return the learner's action."""
        self.doing = f"act({obs}) was called"
        self.faults.clear()
        return self._actions.check("the action from act", self.learner.act(obs))

    def update(self, step: Step) -> None:
        """Give the learner a transition."""
        if not self._is_open:
            self.episodes.append([])
        self.episodes[-1].append(step)
        self._is_open = not step.ends
        self.doing = "update was called"
        self.learner.update(*step)

    def read(self) -> Floats:
        """Return a copy of its table."""
        names = ("values", "V") if self._scope.predicts else ("q", "Q", "values")
        self.doing = f"its {names[0]} was read"
        found = (name for name in names if not callable(getattr(self.learner, name, len)))
        self.table_name = next(found, names[0])
        entries = table = getattr(self.learner, self.table_name)
        if isinstance(table, Mapping):
            entries = [entry for key, entry in table.items() if not isinstance(key, tuple)]
        else:
            self.has_integers = np.asarray(table).dtype.kind in "iu"
        if self._scope.is_bandit and len(entries) and np.isscalar(next(iter(entries))):
            table = {0: table}  # One context needs no row of its own.
        return read_table(table, self._axes, self._scope.ours.initial)

    def write(self, message: str) -> None:
        """Note a floating-point fault, for `np.errstate`."""
        self.faults.add(message)


class Run(NamedTuple):
    """A case, and the life of the learner that went through it."""

    case: Case
    life: Life


class Subject:
    """Makes the user's learners. `offers_seed` tries a seed even on one that does not name it."""

    def __init__(self, make_agent: Callable[..., object], scope: Scope, offers_seed: bool) -> None:
        self._make, self._scope = make_agent, scope
        self.parameters: Mapping[str, inspect.Parameter] = {}
        with suppress(ValueError, TypeError):  # Some callables have no signature.
            self.parameters = signature_of(make_agent).parameters
        self._takes_seed = "seed" in self.parameters or offers_seed
        self._bulk: list[object] | None = None  # large data with no generator, to search only once

    def live(self, n_actions: int, seed: int, work: Callable[[Life], None] | None = None) -> Life:
        """Make a learner whose random numbers depend on `seed` alone, and put it to work."""
        life = Life(self._scope, n_actions)
        life.env.action_space.seed(seed)
        life.env.np_random = np.random.default_rng([seed, 1])
        try:
            with np.errstate(all="log", call=life), ExitStack() as stack:
                life.learner = learner = self._new_learner(life.env, seed)
                if isinstance(learner, Agent):
                    learner.compile_after = math.inf
                # Only now, as a constructor may fix a seed, and lives must not repeat each other.
                seed_generators(seed)  # `Exam.run` puts them back.
                for i, generator in enumerate(self._generators(learner)):
                    put_back(stack, generator)
                    _seed(generator, [seed, 2, i])
                if work:
                    work(life)
        except Exception as error:
            life.error = error
        return life

    def play(self, case: Case) -> Run:
        """Take a new learner through a case."""

        def work(life: Life) -> None:
            for episode in case.episodes:
                for step in episode:
                    life.update(
                        Step(step.obs, life.act(step.obs), *step[2:]) if case.driven else step
                    )
                life.tables.append(life.read())

        return Run(case, self.live(case.n_actions, case.seed, work))

    def _new_learner(self, env: TinyEnv, seed: int) -> object:
        if self._takes_seed:
            try:
                return self._make(env, **self._scope.settings, seed=seed)
            except TypeError:
                if "seed" in self.parameters:
                    raise
        return self._make(env, **self._scope.settings)

    def _generators(self, learner: object) -> list[Generator]:
        """Return those that a learner leads to."""
        search = partial(Reach, homes=homes_of(type(learner)), entries=0)
        reach = search([learner, *_attributes(learner)], known=self._bulk or ())
        if self._bulk is None:
            large = (x for x in reach.found.values() if len(reach.held(x)) > LONG)
            self._bulk = [x for x in large if not _generators_in(search([x]))]
        return _generators_in(reach)


def _generators_in(reach: Reach) -> list[Generator]:
    """Return those that were found, or that a library's object there holds."""
    held = [x for owner in reach.found.values() for x in (owner, *_attributes(owner))]
    return list({id(x): x for x in held if is_generator(x)}.values())


def can_act(learner: object) -> bool:
    """Return whether a learner has an `act`. An `Agent` without `choose` only inherits the name."""
    cls = type(learner)
    if issubclass(cls, Agent) and cls.act is Agent.act and cls.choose is Agent.choose:
        return False
    return callable(getattr(learner, "act", None))


def _attributes(owner: object) -> list[object]:
    return [] if isinstance(owner, ModuleType) else [*getattr(owner, "__dict__", {}).values()]


def _seed(generator: Generator, seed: list[int]) -> None:
    if isinstance(generator, random.Random):
        generator.seed(str(seed))
    elif isinstance(generator, np.random.RandomState):
        generator.seed(seed)
    else:
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
