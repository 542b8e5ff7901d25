"""The exact values that `rms_error` is measured against."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from agents.core.arrays import Flags, Floats
from agents.core.checks import reals
from agents.core.layers import lanes_of, wrappers_of
from agents.core.outline import Outline
from agents.core.policy import policy_table
from agents.core.spaces import Env, spans
from agents.exact.chain import Chain
from agents.exact.model import (
    START_NAMES,
    Model,
    NoModelError,
    check_harmless,
    find_publisher,
    parse_model,
    published_start,
)
from agents.prediction.base import Predictor, draws_actions
from agents.prediction.off_policy import OffPolicyPredictor
from agents.running.tables import one_for_each_lane, read_table
from agents.scoring.conduct import Conduct, policy_of, trial_conduct
from agents.scoring.discount import discount_of


class Truth(NamedTuple):
    """Exact values, and weights that sum to 1: a row for each lane, or one row for all."""

    values: Floats
    weights: Floats
    basis: dict[str, object]  # for the result's record
    claim: Floats | None = None  # a policy that the learner's actions have yet to bear out
    conduct: Conduct | None = None  # the evidence on it so far


class Unscored(NamedTuple):
    """Why there is no `rms_error`."""

    reason: str
    is_plain: bool = False  # The environment has no model to offer, which needs no warning.


class Scorer:
    """Finds the truth for learners, solving each different problem once."""

    def __init__(self, error_weights: object, true_values: object) -> None:
        self._weights = None if error_weights is None else reals("error_weights", error_weights, 0)
        self._given = true_values
        self._published: object = None  # the latest P and start, which the next two belong to
        self._model: Model  # once `_published` is set
        self._solved: dict[tuple[float, bytes], Floats] = {}

    def truth(
        self,
        env: Env,
        agent: Any,
        passed: Mapping[str, object] | None = None,
        *,
        tried: bool = True,
    ) -> Truth | Unscored | None:
        """Return what the agent's `values` should be, or why that is unknown.

        Args:
            env: The environment.
            agent: The learner. If it has no `values`, the answer is None.
            passed: The settings that it was made with, if those are known.
            tried: Whether to try a copy of it in every state.
        """
        if not hasattr(agent, "values") or callable(agent.values):
            return None
        if self._given is not None:
            return self._given_truth(env)
        try:
            rows = list(self._rows(env, agent, passed))
        except ValueError as error:
            if self._weights is not None:
                raise
            return Unscored(str(error), isinstance(error, NoModelError))
        values, weights, gammas, policies = map(np.array, zip(*rows, strict=True))
        policy = policies[0]
        is_uniform = np.array_equal(policy, policy_table(None, self._model))
        basis = {"gamma": gammas[0] if np.ptp(gammas) == 0 else gammas}
        truth = Truth(values, weights, basis | {"policy": "uniform" if is_uniform else policy})
        if follows_policy(agent):
            return truth
        if isinstance(agent, OffPolicyPredictor) and agent.behavior is not None:
            policy = agent.behavior
        conduct = trial_conduct(agent, env, self._model, policy) if tried else None
        return truth._replace(claim=policy, conduct=conduct)

    def _rows(
        self, env: Env, agent: Any, passed: Mapping[str, object] | None
    ) -> Iterator[tuple[Floats, Floats, float, Floats]]:
        problems = list(_problems(env))
        model = self._read(problems[0], env)
        table = agent.values
        if isinstance(env, VectorEnv):
            table = one_for_each_lane("values", table, env.num_envs)[0]
        read_table(table, (model.observations,))
        gamma = discount_of(agent, passed, env, model)
        if follows_policy(agent):
            policy = policy_table(agent.policy, model)
        else:
            policy = policy_of(agent, passed, env, model)
        for lane, each in np.broadcast(np.arange(len(problems)), gamma):
            model, key = self._read(problems[lane], env), (float(each), policy.tobytes())
            if key not in self._solved:
                self._solved[key] = Chain(model, policy_table(policy, model), key[0]).values()
            yield self._solved[key], self._shares(model.reached), key[0], policy

    def _read(self, problem: tuple[object, Any], env: Env) -> Model:
        table, start = problem
        published = table, start if isinstance(start, Mapping) else np.ravel(start).tolist()
        try:
            is_same = bool(published == self._published)
        except ValueError:  # Arrays have no one answer.
            is_same = False
        if not is_same:
            self._model = parse_model(table, start, *spans(env))
            self._published, self._solved = published, {}
        return self._model

    def _given_truth(self, env: Env) -> Truth:
        outline, lanes = Outline(env), getattr(env, "num_envs", 1)
        n = outline.observations.n
        if isinstance(self._given, Mapping):
            values = read_table(dict(self._given), (outline.observations,), np.nan)
        else:
            values = np.array(self._given, float)
            values = values.ravel() if values.shape == outline.observations.shape else values
        if values.shape not in ((n,), (lanes, n)) or np.isinf(values).any():
            rule = f"hold a finite value, or NaN, for each of the {n} observations"
            raise ValueError(f"true_values must {rule}, got shape {values.shape}")
        try:
            counted = self._read(next(_problems(env)), env).reached
        except ValueError:
            counted = ~outline.exits
        known = ~np.isnan(values := np.atleast_2d(values))
        weights = np.array([self._shares(counted & row, row) for row in known])
        return Truth(np.where(known, values, 0), weights, {"true_values": self._given})

    def _shares(self, counted: Flags, known: Flags | bool = True) -> Floats:
        weights = 1.0 * counted if self._weights is None else self._weights
        if weights.shape != counted.shape or not (weights * known).any():
            name = "true_values" if self._weights is None else "error_weights"
            rule = f"cover some of the {len(counted)} observations, with an entry for each"
            raise ValueError(f"{name} must {rule}, got shape {weights.shape}")
        return np.asarray(weights * known / (weights * known).sum())


def follows_policy(agent: object) -> bool:
    """Return whether it is our own code that draws this agent's actions, as its settings say."""
    if not isinstance(agent, Predictor) or vars(agent).keys() & {"act", "choose"}:
        return False
    return draws_actions(type(agent))


def _problems(env: Any) -> Iterator[tuple[object, Any]]:
    """Yield `P` and the start distribution or, for Gymnasium's vector classes, each lane's."""
    inner = env.unwrapped
    if not hasattr(inner, "env_fns"):
        publisher = find_publisher(env)
        yield publisher.P, published_start(publisher)
        return
    for wrapper in wrappers_of(env):
        check_harmless(wrapper)
    found = [next(_problems(lane)) for lane in lanes_of(env)]
    if hasattr(inner, "envs"):
        yield from found
        return
    # The lanes live in other processes. Local copies show the wrappers, and they give the model.
    starts = [None] * len(found)
    if found[0][1] is not None:
        names = [name for name in START_NAMES if inner.call("has_wrapper_attr", name)[0]]
        starts = inner.get_attr(names[0])
    yield from zip(inner.get_attr("P"), starts, strict=True)
