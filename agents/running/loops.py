"""The two interaction loops: one for a single environment, one for a vector environment."""

from array import array
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from agents.core.agent import Agent
from agents.core.learner import Floats, Ints
from agents.core.spaces import spans
from agents.prediction.base import Predictor
from agents.running import lockstep
from agents.running.budget import Budget, reset_effect
from agents.running.doubts import Doubts
from agents.running.errors import errors_of
from agents.running.regret import meddler
from agents.running.stepper import Stepper
from agents.running.tables import read_table, table_name
from agents.running.tally import Tally
from agents.scoring.conduct import Conduct
from agents.scoring.scorer import Truth

# Called now and then with the share of the run that is done. It may raise, to stop the run.
Report = Callable[[float], None]
# Called after each point of the curve, with the lanes that reached one and their positions.
Recorder = Callable[[Any, Any], None]

_LANE_ZERO = np.zeros(1, np.int64)


def run_single(
    agent: Any,
    env: Any,
    budget: Budget,
    seed: int | None,
    truth: Truth | None,
    report: Report,
    record: Recorder | None = None,
    options: Any = None,
) -> tuple[dict[str, Floats], Doubts]:
    """Run an agent for its budget, and return each measure's curve."""
    act, update, step = agent.act, agent.update, env.step
    by_step, size = budget.unit == "step", budget.size
    rewards, lengths, errors, regrets, optimals = (array("d") for _ in range(5))
    observations, actions = spans(env)
    axes, steps, suspect, meddled = (observations,), 0, meddler(env), False
    taken = None if truth is None or truth.claim is None else np.zeros(truth.claim.shape)
    while len(rewards) < size:
        if steps and reset_effect(env):
            raise budget.crossing(env)
        obs, _ = env.reset() if steps else env.reset(seed=seed, options=options)
        total, first, terminated, truncated = 0.0, steps, False, False
        while not (terminated or truncated):
            action = act(obs)
            next_obs, reward, terminated, truncated, info = step(action)
            steps += 1
            if taken is not None:
                taken[obs - observations.start, action - actions.start] += 1
            if suspect and by_step and "regret" in info:
                meddled |= reward != getattr(env.unwrapped, "last_reward", None)
            if by_step:
                truncated = truncated or (steps == size and not terminated)
                rewards.append(reward)
                regrets.append(info.get("regret", nan))
                optimals.append(info.get("optimal", nan))
            update(obs, action, reward, next_obs, terminated, truncated)
            total += float(reward)
            obs = next_obs
            if record and by_step:
                record(0, steps - 1)
            if not steps % 32:
                report(len(rewards) / size)
        if not by_step:
            rewards.append(total)
            lengths.append(steps - first)
            if truth:
                values = read_table(agent.values, axes)
                errors.append(errors_of(truth, values[None], _LANE_ZERO)[0])
            if record:
                record(0, len(rewards) - 1)
    curves = {"reward": rewards, "length": lengths, "rms_error": errors}
    found = {name: np.array(curve) for name, curve in curves.items() if curve}
    for name, curve in ("regret", regrets), ("optimal", optimals):
        if not np.isnan(curve).all():  # A step without the entry counts 0, as it does in a lane.
            found[name] = np.where(np.isnan(curve), 0, curve)
    if "regret" in found:
        found["total_regret"] = found["regret"].cumsum()
    conduct = Conduct.of(taken, truth.claim) if truth and truth.claim is not None else None
    return found, Doubts(None, conduct, suspect if meddled else None)


def run_lanes(
    agent: Any,
    env: Any,
    budget: Budget,
    seed: int | None,
    truth: Truth | None,
    report: Report,
    keep: bool,
    record: Recorder | None = None,
    options: Any = None,
) -> tuple[Tally, Doubts]:
    """Run a vector agent until every lane has spent its budget.

    Our agents stop learning in a lane that has. A user's class goes on, unmeasured.
    """
    lanes, ours, one_episode = env.num_envs, isinstance(agent, Agent), reset_effect(env)
    stepper, tally = Stepper(env, seed, options), Tally(budget, lanes, keep, truth is not None)
    observations, choices = spans(env)
    taken = None if truth is None or truth.claim is None else np.zeros(truth.claim.shape)
    by_step, turns = budget.unit == "step", 0
    in_step = by_step and not record and lockstep.suits(agent)
    try:
        while (before := tally.finished) < lanes:
            actions, answer = agent.act(stepper.obs), None
            while in_step and not answer and (left := budget.size - 1 - tally.position[0]):
                actions, answer = lockstep.run_in_step(
                    agent, stepper, tally, actions, min(left, 32)
                )
                report(tally.position[0] / budget.size)
            in_step = False
            steps = stepper.step(actions, answer)
            if taken is not None:
                pairs = steps.obs - observations.start, np.asarray(actions) - choices.start
                np.add.at(taken, pairs, steps.real)
            truncated, spent = steps.truncated, None
            if tally.take(steps) > before:
                spent = tally.position + tally.due == budget.size
                if ours or tally.finished == lanes:
                    truncated = truncated | (spent & steps.real & ~steps.terminated)
            agent.update(
                steps.obs, actions, steps.rewards, steps.next_obs, steps.terminated, truncated
            )
            if ours and spent is not None:
                agent._pause(spent)
            if by_step or steps.any_ended:
                if truth or record:
                    due = np.flatnonzero(tally.due)
                    if truth:
                        tally.current[2, due] = errors_of(truth, lane_tables(agent, due), due)
                    if record:
                        record(due, tally.position[due])
                tally.file()
            if one_episode and steps.any_ended and tally.position[steps.ended].min() < budget.size:
                raise budget.crossing(env)
            turns += 1
            if not turns % 8:
                report(tally.position[0] / budget.size)
    finally:
        if ours:
            agent._pause(False)
    conduct = Conduct.of(taken, truth.claim) if truth and truth.claim is not None else None
    return tally, Doubts(None, conduct, meddler(env) if tally.has_regret else None)


def lane_tables(agent: Any, lanes: Ints) -> Floats:
    """Return the tables of some of a vector agent's learners."""
    if getattr(type(agent), "values", None) is Predictor.values:
        return agent._values(lanes)  # type: ignore[no-any-return]  # Without copying the rest.
    return np.asarray(getattr(agent, table_name(agent) or "values"), float)[lanes]
