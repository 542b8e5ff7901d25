"""Feeding scripts to learners, and comparing their tables."""

import math
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import agents
from agents.core.arrays import Flags, Floats
from agents.core.settings import describe
from agents.core.spaces import spans
from agents.diagnosis import report
from agents.diagnosis.scripts import EXITS, TinyEnv, make_scripts
from agents.diagnosis.sketch import Recipe, Sketch
from agents.running.tables import read_table

Tables = list[list[Floats]]  # after each episode of each script

_BANDITS = agents.EpsilonGreedy, agents.Softmax, agents.UCB
# class: (family, next value, n if it has no such setting)
_KINDS: dict[Any, tuple[Any, Any, float]] = {
    agents.NStepTD: ("window", "state", 1),
    agents.MonteCarlo: ("window", "state", math.inf),
    agents.TDLambda: ("eligibility", "state", 1),
    agents.TrueOnlineTDLambda: ("dutch", "state", 1),
    agents.LambdaReturn: ("lambda", "state", math.inf),
    agents.NStepSarsa: ("window", "taken", 1),
    agents.ExpectedSarsa: ("window", "expected", 1),
    agents.QLearning: ("window", "greatest", 1),
    agents.SarsaLambda: ("eligibility", "taken", 1),
    **dict.fromkeys(_BANDITS, ("window", "greatest", 1)),
}
_TOLERANCE = 1e-5  # of the largest entry so far, which lets float32 pass


class LearnerError(Exception):
    """The user's code failed. The message is the report's lines."""


class Comparison:
    """One of our agents at given settings, the scripts for it, and its tables on them."""

    def __init__(self, like: Any, hyperparameters: dict[str, Any]) -> None:
        if not isinstance(like, type) or like not in _KINDS:
            covered = ", ".join(cls.__name__ for cls in _KINDS)
            raise ValueError(
                f"diagnose does not cover {describe(like)}: like must be one of {covered}"
            )
        for name, value in hyperparameters.items():
            if isinstance(value, agents.Schedule) or (name == "features" and value is not None):
                raise ValueError(
                    f"diagnose covers tables and constant settings, got {name}={describe(value)}"
                )
        self.is_bandit, self._hyperparameters = like in _BANDITS, hyperparameters
        self.ours = ours = like(TinyEnv(self.is_bandit), **hyperparameters)
        family, next_value, n = _KINDS[like]
        self.table_name = "values" if next_value == "state" else "q"
        self.initial: Floats = np.array(getattr(ours, self.table_name))
        self.recipe = Recipe(
            family,
            next_value,
            alpha=ours.alpha,
            gamma=getattr(ours, "gamma", 0.0),  # A bandit's target is the reward alone.
            n=getattr(ours, "n", n),
            lambda_=getattr(ours, "lambda_", 0.0),
            epsilon=getattr(ours, "epsilon", None),
            tau=getattr(ours, "tau", None),
            first_visit=getattr(ours, "first_visit", False),
            replacing=getattr(ours, "trace", None) == "replacing",
        )
        self.scripts = make_scripts(self.is_bandit, getattr(ours, "n", 1))
        self.has_integers = False  # whether the latest table that was read holds them
        self.expected = self.feed(like)

    def feed(self, make_agent: Callable[..., Any]) -> Tables:
        """Return the tables of a new learner for each script."""
        tables: Tables = []
        for script in self.scripts:
            env, doing = TinyEnv(self.is_bandit), "it was made"
            fed: Any = []
            tables.append([])
            try:
                learner = make_agent(env, **self._hyperparameters)
                for episode in script:
                    fed.append([])
                    for step in episode:
                        fed[-1].append(step)
                        doing = "it was given the last of these transitions"
                        learner.update(*step)
                    doing = f"its {self.table_name} was read after these transitions"
                    tables[-1].append(self._read(getattr(learner, self.table_name), env))
            except Exception as error:
                inner = error.__traceback__ and error.__traceback__.tb_next
                trace = "".join(traceback.format_exception(type(error), error, inner)).rstrip()
                lines = [f"It raised {type(error).__name__} when {doing}:", *report.episodes(fed)]
                raise LearnerError("\n".join([*lines, "", trace])) from error
        return tables

    def _read(self, table: Any, env: Any) -> Floats:
        axes, entries = spans(env)[: self.initial.ndim], table
        if isinstance(table, Mapping):
            entries = [entry for key, entry in table.items() if not isinstance(key, tuple)]
        else:
            self.has_integers = np.asarray(table).dtype.kind in "iu"
        if self.is_bandit and len(entries) and all(np.isscalar(entry) for entry in entries):
            table = {0: table}  # One context needs no row of its own.
        return read_table(table, axes, self.initial)

    def wrong_entries(self, table: Floats, wanted: list[Floats]) -> Flags:
        """Return where `table` differs from the last of `wanted`. The exits are not compared."""
        scale = max(np.abs(past[np.isfinite(past)]).max(initial=0) for past in wanted)
        same = np.abs(table - wanted[-1]) <= _TOLERANCE * scale
        same |= ~np.isfinite(table) & ~np.isfinite(wanted[-1])
        if not self.is_bandit:
            same[list(EXITS)] = True
        return np.asarray(~same)

    def explains(self, changes: dict[str, Any], tables: Tables) -> bool:
        """Return whether the recipe, with these changes, gives all of these tables."""
        recipe = replace(self.recipe, **changes)
        for script, seen in zip(self.scripts, tables, strict=True):
            sketch, predicted = Sketch(recipe, self.initial), [self.initial]
            for episode, table in zip(script, seen, strict=True):
                sketch.learn(episode)
                predicted.append(sketch.table.copy())
                if self.wrong_entries(table, predicted).any():
                    return False
        return True
