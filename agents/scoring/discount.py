"""The discount that a learner's values are meant to have."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real

import numpy as np

from agents.core.arrays import Floats
from agents.core.checks import reals
from agents.core.global_state import own_generators
from agents.core.spaces import Env
from agents.engine.sources import signature_of
from agents.exact.model import Model
from agents.prediction.base import Predictor
from agents.scoring.trial import Trial

_ALIAS = re.compile("gamma|γ|disc", re.IGNORECASE)


def discount_of(
    agent: object, passed: Mapping[str, object] | None, env: Env, model: Model
) -> float | Floats:
    """Return γ, or one for each lane.

    Args:
        agent: The learner.
        passed: The settings that it was made with, if those are known.
        env: Its environment.
        model: That environment's model.

    Raises:
        ValueError: It cannot be known.
    """
    defaults = {}
    with suppress(ValueError):  # Not every class has a signature.
        defaults = {k: p.default for k, p in signature_of(type(agent)).parameters.items()}
    given, held = (passed or {}).get("gamma"), getattr(agent, "gamma", None)
    kept = _hints(getattr(agent, "__dict__", {}) | {"gamma": held})
    # A constructor may have made something else of what it was given.
    is_doubted = bool(_hints({"gamma": given}) and kept) and given not in kept
    stated = [] if is_doubted else [given, held]
    if isinstance(agent, Predictor):  # Our rules discount by this, whatever was passed.
        stated = [held]
    for gamma in stated:
        with suppress(ValueError):
            return reals("gamma", gamma, 0, 1)
    # Anything else is a hint, which counts only if the learner is seen to discount by it.
    hints = [*_hints(passed or {}), *kept, *_hints(defaults)]
    why = "it keeps another gamma than it was given" if is_doubted else "it has no attribute gamma"
    try:
        with own_generators(0):
            seen = _measured(agent, env, model)
    except Exception as error:  # The user's code may fail in any way on episodes that we made up.
        raise ValueError(f"{why}, and a copy of it could not be tried ({error})") from error
    if seen is None:  # It learns nothing, so no discount is at odds with it.
        return hints[0] if hints else 1.0
    for gamma in [*hints, 1.0]:
        if abs(seen - gamma) < 1e-4:
            return gamma
    raise ValueError(why if math.isnan(seen) else f"{why}, and seems to discount by {seen:.3g}")


def _hints(source: Mapping[str, object]) -> list[float]:
    named = (value for name, value in source.items() if _ALIAS.search(name))
    return [float(value) for value in named if isinstance(value, Real) and 0 <= float(value) <= 1]


def _measured(agent: object, env: Env, model: Model) -> float | None:
    """Return the γ that a learner applies: NaN if there is no one such, None if nothing moves.

    Once V(B) = b, an episode A → B → end that pays c and then b has the target c + γb for A, by
    any method, and leaves B alone. V(A) goes a share η of the way there, and two values of c give
    both η and γ.
    """
    live = np.flatnonzero(model.reached).tolist()
    a, b = (live[0], live[-1]) if len(live) > 1 else (0, len(model.reached) - 1)
    last = int(model.exits.argmax()) if model.exits.any() else b
    for repeats in 1, 256:  # Some learners wait for a batch of episodes.
        found = []
        for size in 8.0, -32.0:
            moves = []
            for c in 0.0, size:
                with Trial(agent, env) as trial:
                    for _ in range(repeats):
                        trial.episode((b, size), last=last)
                    before = trial.values()
                    for _ in range(repeats):
                        trial.episode((a, c), (b, float(before[b])), last=last)
                    moves.append(float(trial.values()[a] - before[a]))
            if share := (moves[1] - moves[0]) / size:
                found.append((moves[0] / share + float(before[a])) / float(before[b]))
        if found:
            return found[0] if abs(found[0] - found[1]) < 1e-4 and a != b else math.nan
    return None
