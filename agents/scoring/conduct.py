"""The policy that a learner is meant to follow, and whether its actions bear that out."""

import math
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import numpy as np

from agents.core.arrays import Floats
from agents.core.global_state import own_generators
from agents.core.policy import policy_table
from agents.core.spaces import Env
from agents.exact.model import Model
from agents.scoring.trial import Trial

_FALSE_ALARMS = 1e-9
_TRIAL_ACTIONS = 4000  # enough to tell 0.5 from 0.56, however short the real work is


def policy_of(agent: object, passed: Mapping[str, Any] | None, env: Env, model: Model) -> Floats:
    """Return the policy that a learner was given or shows, and otherwise the uniform one."""
    policy = (passed or {}).get("policy")
    with own_generators(0), ExitStack() as stack:
        if policy is None:
            with suppress(Exception):  # `policy` may be anything, and fail in any way.
                policy = getattr(agent, "policy", None)
            try:
                if callable(policy):
                    policy = stack.enter_context(Trial(agent, env)).agent.policy
            except Exception as error:
                raise ValueError(f"no copy of it can be asked for its policy ({error})") from error
        with suppress(Exception):
            return policy_table(policy, model)
    return policy_table(None, model)


class Conduct(NamedTuple):
    """How often each action was taken in each state, beside the mean and variance expected."""

    taken: Floats
    expected: Floats
    variance: Floats

    @classmethod
    def of(cls, taken: Any, policy: Floats) -> Conduct:
        """Set counts of shape (S, A) against a policy."""
        expected = taken.sum(axis=1, keepdims=True) * policy
        return cls(1.0 * taken, expected, expected * (1 - policy))

    def merged(self, other: Conduct | None) -> Conduct:
        """Return the evidence of both."""
        return self if other is None else Conduct(*map(np.add, self, other, strict=True))

    def fault(self) -> str | None:
        """Return how the actions contradict the policy, if they do, in a state or over all."""
        for taken, expected, variance in (self, [part.sum(axis=0, keepdims=True) for part in self]):
            odds = math.log(4 * taken.size / _FALSE_ALARMS)
            # Bernstein's inequality. An action that has no chance needs no statistics.
            bound = (odds / 3 + np.sqrt(odds**2 / 9 + 2 * odds * variance)) * (expected > 0)
            excess = np.abs(taken - expected) - bound
            s, a = np.unravel_index(excess.argmax(), excess.shape)
            if excess[s, a] > 0:
                return (
                    "its actions do not follow its `policy`, or the uniform one if it has none: it "
                    f"took one {taken[s, a]:,.0f} times where {expected[s, a]:,.0f} were expected "
                    "(runs that ignore their seed, and so repeat each other, look the same)"
                )
        return None


def trial_conduct(agent: object, env: Env, model: Model, policy: Floats) -> Conduct:
    """Return the evidence from asking a copy of the learner to act in every state."""
    taken, states = np.zeros(policy.shape), np.flatnonzero(model.reached).tolist()
    # If the copy fails, the real actions are the only evidence.
    with suppress(Exception), own_generators(0), Trial(agent, env) as trial:
        last = int(model.exits.argmax())
        asked = (states * (_TRIAL_ACTIONS // len(states) + 1))[:_TRIAL_ACTIONS]
        chosen = trial.acts(asked)
        if (chosen == chosen[0]).all():  # It may hold to an action until its next update.
            chosen = np.array([trial.episode((s, 0.0), last=last) for s in asked], int)
        actions = chosen.reshape(len(asked), -1)[:, 0] - model.actions.start
        np.add.at(taken, (np.array(asked), actions), 1)
    return Conduct.of(taken, policy)
