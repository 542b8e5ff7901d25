"""The ids. Each is a setting of one of three classes."""

from typing import Any

import gymnasium
from gymnasium.envs.registration import WrapperSpec

_WALK = ("walk", "RandomWalk")
_BINOMIAL = ("bandit", "BinomialBandit")
_GAUSSIAN = ("bandit", "GaussianBandit")

# name: (class, max_episode_steps, keywords). A walk sets its own limit, which grows with it.
_PROBLEMS: dict[str, tuple[tuple[str, str], int | None, dict[str, Any]]] = {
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
}
_WITH_ONE_HOT = ("RandomWalk", "MultiArmedBandit", "ContextBandit")
_ONE_HOT = WrapperSpec("OneHot", "gym_randomwalk.one_hot:OneHot", {})


def register_all() -> tuple[str, ...]:
    """Register every id with Gymnasium, and return them."""
    ids = []
    for name, ((package, stem), limit, keywords) in _PROBLEMS.items():
        module = f"gym_randomwalk.{package}"
        forms: dict[str, dict[str, Any]] = {
            f"{name}-v0": {"vector_entry_point": f"{module}.vector:{stem}VectorEnv"}
        }
        if name in _WITH_ONE_HOT:
            forms[f"{name}OneHot-v0"] = {"additional_wrappers": (_ONE_HOT,)}
        for env_id, form in forms.items():
            gymnasium.register(
                env_id,
                f"{module}.env:{stem}Env",
                max_episode_steps=limit,
                kwargs=dict(keywords),
                # The environments check their own input, so these wrappers would only cost time.
                order_enforce=False,
                disable_env_checker=True,
                **form,
            )
            ids.append(env_id)
    return tuple(ids)
