"""Which agents and settings are covered, and what given settings leave unchecked."""

import inspect
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np

import agents
from agents.core.agent import Agent
from agents.core.settings import describe
from agents.diagnosis.cases import LONGEST_WINDOW, N_STATES, TinyEnv

PREDICTION = (
    agents.NStepTD,
    agents.MonteCarlo,
    agents.TDLambda,
    agents.TrueOnlineTDLambda,
    agents.LambdaReturn,
)
SARSAS = agents.NStepSarsa, agents.SarsaLambda
CONTROL = (*SARSAS, agents.ExpectedSarsa, agents.QLearning)
BANDITS = agents.EpsilonGreedy, agents.Softmax, agents.UCB
COVERED = (*PREDICTION, *CONTROL, *BANDITS)
_NUMBERS = "alpha", "gamma", "initial", "n", "lambda_", "epsilon", "tau", "c"
_SETTINGS = (*_NUMBERS, "first_visit", "trace", "policy")


class Scope:
    """One of our agents at given settings.

    Attributes:
        like: The agent's class.
        settings: The settings that were given.
        ours: One such agent, which has every setting as an attribute.
        envs: An environment for each number of actions that the settings allow.
    """

    def __init__(self, like: object, settings: dict[str, Any]) -> None:
        if not isinstance(like, type) or like not in COVERED:
            covered = ", ".join(cls.__name__ for cls in COVERED)
            raise ValueError(
                f"diagnose does not cover {describe(like)}: like must be one of {covered}"
            )
        for name, parameter in inspect.signature(like).parameters.items():
            value = settings.get(name, parameter.default)
            is_default = value is parameter.default or (
                np.isscalar(value) and value == parameter.default
            )
            if isinstance(value, agents.Schedule) or not (name in _SETTINGS or is_default):
                raise ValueError(
                    f"diagnose does not cover {name}={describe(value)}: it covers tables, and "
                    f"constant values of {', '.join(_SETTINGS)}"
                )
        self.like: type[Agent] = like
        self.settings = settings
        self.is_bandit, self.predicts = like in BANDITS, like in PREDICTION
        self.n_states = 1 if self.is_bandit else N_STATES
        self.envs: dict[int, TinyEnv] = {}
        errors = []
        for size in (2,) if self.predicts else (2, 3, 4, 5):
            env = TinyEnv(self.n_states, size)
            try:
                self.ours, self.envs[size] = self.like(env, **settings), env
            except ValueError as error:  # An array of starting values fits only one size.
                errors.append(error)
        if not self.envs:
            raise errors[0]

    def get(self, name: str) -> Any:
        """Return a setting, or None if the agent has no such setting."""
        return getattr(self.ours, name, None)

    def unlike(self, learner: object, keywords: Iterable[str]) -> list[str]:
        """Return the learner's numbers that differ from ours, among the keywords not given."""
        left = [k for k in keywords if k in _NUMBERS and k not in self.settings]
        held = {k: getattr(learner, k, None) for k in left if hasattr(self.ours, k)}
        held = {name: value for name, value in held.items() if isinstance(value, Real)}
        return [f"{name}={value}" for name, value in held.items() if value != self.get(name)]

    def hidden(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield each topic that the settings hide, and the settings that would show it."""
        n, gamma = self.get("n"), self.get("gamma")
        if self.is_bandit:
            yield "more than one context", {}
        if self.get("alpha") == 0:
            yield "learning", {"alpha": "an alpha above 0"}
        if n == 1:
            yield "what is kept between steps", {"n": "an n above 1"}
        if n and n > LONGEST_WINDOW:
            yield "the exact n", {"n": f"an n of at most {LONGEST_WINDOW}"}
        if gamma == 0:
            yield "bootstrapping", {"gamma": "a gamma above 0"}
        if gamma == 1 or n == 1:
            wanted = {"gamma": "a gamma below 1"} if gamma == 1 else {}
            topic = "discounting" if gamma == 1 else "discounting over several steps"
            yield topic, wanted | ({"n": "an n above 1"} if n == 1 else {})
        if self.get("lambda_") in (0, 1):
            yield "how lambda_ weights the steps", {"lambda_": "a lambda_ between 0 and 1"}
        if self.get("epsilon") == 0:
            topic = "exploring" if self.is_bandit else "which next action counts"
            yield topic, {"epsilon": "an epsilon above 0"}
        for name in "tau", "c":
            if self.get(name) == 1:
                yield f"how {name} is used", {name: f"a {name} other than 1"}
