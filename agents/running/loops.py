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
from agents.running.scoring import Truth
from agents.running.stepper import Stepper
from agents.running.tables import read_table, table_name
from agents.running.tally import Tally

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
) -> dict[str, Floats]:
    """Run an agent for its budget, and return each measure's curve."""
    act, update, step = agent.act, agent.update, env.step
    by_step, size = budget.unit == "step", budget.size
    rewards, lengths, errors, regrets, optimals = (array("d") for _ in range(5))
    axes, steps = spans(env)[:1], 0
    while len(rewards) < size:
        if steps and reset_effect(env):
            raise budget.crossing(env)
        obs, _ = env.reset(seed=None if steps else seed)
        total, first, terminated, truncated = 0.0, steps, False, False
        while not (terminated or truncated):
            action = act(obs)
            next_obs, reward, terminated, truncated, info = step(action)
            steps += 1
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
                errors.append(truth.errors(values[None], _LANE_ZERO)[0])
            if record:
                record(0, len(rewards) - 1)
    curves = {"reward": rewards, "length": lengths, "rms_error": errors}
    found = {name: np.array(curve) for name, curve in curves.items() if curve}
    for name, curve in ("regret", regrets), ("optimal", optimals):
        if not np.isnan(curve).all():  # A step without the entry counts 0, as it does in a lane.
            found[name] = np.where(np.isnan(curve), 0, curve)
    if "regret" in found:
        found["total_regret"] = found["regret"].cumsum()
    return found


def run_lanes(
    agent: Any,
    env: Any,
    budget: Budget,
    seed: int | None,
    truth: Truth | None,
    report: Report,
    keep: bool,
    record: Recorder | None = None,
) -> Tally:
    """Run a vector agent until every lane has spent its budget.

    Our agents stop learning in a lane that has. A user's class goes on, unmeasured.
    """
    lanes, ours, one_episode = env.num_envs, isinstance(agent, Agent), reset_effect(env)
    stepper, tally = Stepper(env, seed), Tally(budget, lanes, keep, truth is not None)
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
                        tally.current[2, due] = truth.errors(lane_tables(agent, due), due)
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
    return tally


def lane_tables(agent: Any, lanes: Ints) -> Floats:
    """Return the tables of some of a vector agent's learners."""
    if getattr(type(agent), "values", None) is Predictor.values:
        return agent._values(lanes)  # type: ignore[no-any-return]  # Without copying the rest.
    return np.asarray(getattr(agent, table_name(agent) or "values"), float)[lanes]
