"""The ids. Each is a setting of one of a few classes."""

from collections.abc import Mapping

import gymnasium
from gymnasium.envs.registration import WrapperSpec

_WALK = ("walk", "RandomWalk")
_BINOMIAL = ("bandit", "BinomialBandit")
_GAUSSIAN = ("bandit", "GaussianBandit")
_GRID = ("tables", "TextGrid")

# Sutton and Barto's example 6.5 and figure 8.2.
_WINDY = {
    "layout": "..........\n" * 3 + "S......G..\n" + "..........\n" * 3,
    "wind": [0, 0, 0, 1, 1, 1, 2, 2, 1, 0],
}
_MAZE = """
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
"""

# name: (class, max_episode_steps, keywords). A walk sets its own limit, which grows with it.
PROBLEMS: dict[str, tuple[tuple[str, str], int | None, Mapping[str, object]]] = {
    "RandomWalk": (_WALK, None, {}),
    "RandomWalk5": (_WALK, None, {"n_states": 5, "left_reward": 0.0}),
    "RandomWalk19": (_WALK, None, {"n_states": 19}),
    "RandomWalk1000": (_WALK, None, {"n_states": 1000, "max_jump": 100}),
    "MultiArmedBandit": (_BINOMIAL, 500, {}),
    "BernoulliBandit": (_BINOMIAL, 500, {"trials": 1}),
    "ContextBandit": (_BINOMIAL, 10_000, {"default_contexts": 10}),
    "GaussianBandit": (_GAUSSIAN, 1000, {}),
    "TenArmedTestbed": (_GAUSSIAN, 1000, {"resample": True}),
    "DriftingBandit": (_GAUSSIAN, 10_000, {"spread": 0.0, "drift": 0.01}),
    "Tabular": (("tables", "Tabular"), None, {}),
    "TextGrid": (_GRID, None, {}),
    "WindyGrid": (_GRID, None, _WINDY),
    "DynaGrid": (_GRID, None, {"layout": _MAZE, "step_reward": 0.0, "rewards": {"G": 1.0}}),
    "Gambler": (("tables", "Gambler"), None, {}),
    "MaximizationBias": (("tables", "MaximizationBias"), None, {}),
}
_WITH_ONE_HOT = ("RandomWalk", "MultiArmedBandit", "ContextBandit")
_ONE_HOT = WrapperSpec("OneHot", "gym_randomwalk.one_hot:OneHot", {})


class _SingleOnly(tuple[WrapperSpec, ...]):
    """Wrappers for `make`, which slices them, and not for `make_vec`, which counts them.

    Gymnasium refuses a vector entry point beside any, and ours encodes observations itself.
    """

    def __len__(self) -> int:
        return 0


def register_all() -> tuple[str, ...]:
    """Register every id with Gymnasium, and return them."""
    ids = []
    for name, ((package, stem), limit, keywords) in PROBLEMS.items():
        forms: dict[str, tuple[WrapperSpec, ...]] = {name: ()}
        if name in _WITH_ONE_HOT:
            forms[f"{name}OneHot"] = _SingleOnly([_ONE_HOT])
        for form, wrappers in forms.items():
            ids.append(f"{form}-v0")
            gymnasium.register(
                ids[-1],
                f"gym_randomwalk.{package}.env:{stem}Env",
                vector_entry_point=f"gym_randomwalk.vector_forms:{form}",
                max_episode_steps=limit,
                kwargs=dict(keywords),
                additional_wrappers=wrappers,
                # The environments check their own input, so these wrappers would only cost time.
                order_enforce=False,
                disable_env_checker=True,
            )
    return tuple(ids)
