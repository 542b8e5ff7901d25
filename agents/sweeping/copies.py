"""Copies of an environment's dynamics, and whether they are as good as new environments."""

import copy
import io
import pickle
from types import FunctionType
from typing import Any

import numpy as np
from numpy.random import Generator

from agents.core.spaces import SingleEnv
from agents.engine.layout import is_plain
from agents.exact.model import START_NAMES
from agents.running.driver import rules_for
from agents.running.worlds import FromTable, Shortcut
from agents.sweeping.streams import blank


def copied(value: object, state: list[object]) -> object:
    """Return a copy of dynamics that shares only read-only arrays. List all that may change."""
    twin = copy.copy(value)
    state.append(twin)
    held = vars(twin)
    for name, entry in vars(value).items():
        if name == "problem_rng":
            held[name] = Generator(blank())
        elif isinstance(entry, np.ndarray) and entry.flags.writeable:
            held[name] = entry.copy()
            state.append(held[name])
        elif is_plain(entry):
            held[name] = copied(entry, state)
    return twin


class _Fingerprinter(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """Know a class or a function by its identity, which is quick wherever it was defined."""
        is_code = isinstance(value, type | FunctionType) and value is not int
        return (int, (id(value),)) if is_code else NotImplemented


def fingerprint(env: SingleEnv, cut: Shortcut | None) -> bytes | None:
    """Return bytes that only an environment with the same problem shares, if there can be any."""
    own = vars(env.unwrapped)
    published = [own.get(name) for name in ("P", *START_NAMES)]
    try:
        _Fingerprinter(file := io.BytesIO()).dump((cut, rules_for(env, cut), published))
    except TypeError, pickle.PicklingError:
        return None
    return file.getvalue()


def can_be_copied(env: SingleEnv, dynamics: object) -> bool:
    """Return whether a copy of each part of these dynamics is as good as new ones like `env`'s."""
    if isinstance(dynamics, FromTable):
        return True
    parts = [env.unwrapped.dynamics]  # type: ignore[attr-defined]
    arrays: list[np.ndarray] = []
    for part in parts:  # It grows.
        for name, entry in vars(part).items():
            # No run's seed would reach such a generator, and copies would part what is shared.
            if isinstance(entry, Generator) and name != "problem_rng":
                return False
            if isinstance(entry, np.ndarray):
                rivals = [x for x in arrays if x.flags.writeable or entry.flags.writeable]
                if any(np.may_share_memory(entry, x) for x in rivals):
                    return False
                arrays.append(entry)
            elif is_plain(entry):
                if any(entry is x for x in parts):
                    return False
                parts.append(entry)
    # An attribute that only `reset` fills has no type to be compiled for, before that.
    unused = _filled(parts)
    env.reset(seed=0)
    return _filled(parts) == unused


def _filled(parts: list[object]) -> list[set[str]]:
    return [{k for k, v in vars(x).items() if v is not None} - {"problem_rng"} for x in parts]
