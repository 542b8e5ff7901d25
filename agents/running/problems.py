"""The rule that one learner meets one problem, kept from one call of `train` to the next."""

import weakref
from contextlib import suppress

from agents.core.spaces import Env
from agents.running.budget import reset_effect

# By an agent's id: the environment that it met last, and the seed of that reset.
_met: dict[int, tuple[weakref.ref[Env], int | None]] = {}


def check_same_problem(agent: object, env: Env, seed: int | None) -> None:
    """Refuse to train an agent again where the reset would change its problem unseen."""
    if not (effect := reset_effect(env)):
        return
    if id(agent) in _met:
        earlier, earlier_seed = _met[id(agent)]
        repeats = seed is not None and seed == earlier_seed and "drift" not in effect
        if earlier() is env.unwrapped and not repeats:
            raise ValueError(
                f"training this agent again would cross a reset, and this environment's reset "
                f"{effect}, so one learner would face several problems. Give all the steps= in one "
                "call, with max_episode_steps at least as large, or use arms that stay"
            )
    with suppress(TypeError):  # A class with slots may take no weak reference.
        weakref.finalize(agent, _met.pop, id(agent), None)
        _met[id(agent)] = weakref.ref(env.unwrapped), seed
