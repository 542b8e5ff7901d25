"""The global generators, which a user's class may draw from."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any, TypeGuard, get_args

import numpy as np

Generator = np.random.Generator | np.random.RandomState | random.Random
_KINDS = get_args(Generator)
# Those behind the functions of `random` and `numpy.random`.
SEEDED = [draw.__self__ for draw in (random.random, np.random.random)]  # type: ignore[attr-defined]
_LOCK = threading.RLock()  # Threads share those generators, so they take turns.


def _torch_generator() -> Any:
    # A `lazy import` may otherwise bring it in halfway through a run, unseeded.
    if "torch" in getattr(sys, "lazy_modules", ()):
        with suppress(ImportError):
            import_module("torch")
    return getattr(sys.modules.get("torch"), "default_generator", None)


def seed_generators(seed: int) -> None:
    """Seed the generators of `random`, NumPy and PyTorch. Call it only within `own_generators`."""
    # Unequal seeds, or `random` and NumPy would run one algorithm on related states.
    random.seed(f"global {seed}")
    np.random.seed([seed % 2**32, seed >> 32 & 0xFFFFFFFF, 1])  # noqa: NPY002
    if torch := _torch_generator():
        torch.manual_seed(seed % 2**63)


@contextmanager
def own_generators(seed: int) -> Iterator[None]:
    """Seed the global generators, and afterwards put them back."""
    torch = _torch_generator()
    with _LOCK:
        saved = random.getstate(), np.random.get_state(), torch and torch.get_state()  # noqa: NPY002
        seed_generators(seed)
        try:
            yield
        finally:
            random.setstate(saved[0])
            np.random.set_state(saved[1])  # noqa: NPY002
            if torch:
                torch.set_state(saved[2])


def is_generator(value: object) -> TypeGuard[Generator]:
    """Return whether a value is a generator whose state can be read and set."""
    return type(value) in _KINDS


def put_back(stack: ExitStack, generator: Generator) -> None:
    """Have `stack` return a generator to its present state."""
    if isinstance(generator, random.Random):
        stack.callback(generator.setstate, generator.getstate())
    elif isinstance(generator, np.random.RandomState):
        stack.callback(generator.set_state, generator.get_state(legacy=False))
    else:
        stack.callback(setattr, generator.bit_generator, "state", generator.bit_generator.state)
