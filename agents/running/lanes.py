"""Running a vector agent on a vector environment, in any autoreset mode."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from agents.core.agent import Agent
from agents.core.arrays import Floats
from agents.core.spaces import FLOAT, INT, autoreset_mode, lane_array, lane_flags, spans
from agents.running.budget import Budget, endless, longest_episode, reset_effect
from agents.running.doubts import Doubts
from agents.running.driver import Report
from agents.running.regret import meddler
from agents.running.tables import table_name
from agents.scoring.conduct import Conduct
from agents.scoring.scorer import Truth

_LONGEST = 250_000  # A vector step takes several times as long as a single one.


def run_lanes(
    agent: Any,
    env: Any,
    budget: Budget,
    seed: Any,
    truth: Truth | None,
    report: Report,
    estimate: Floats | None = None,
) -> tuple[dict[str, Floats], Doubts]:
    """Run until every lane has spent its budget. Return curves of shape (lanes, points).

    Lanes drift apart, as their episodes differ in length and an autoreset is not a step. An `Agent`
    stops learning in a lane that is done, and any other class goes on there, unmeasured. If given,
    `estimate` is filled with the agent's table at each point.
    """
    n, size, by_step, mode = env.num_envs, budget.size, budget.unit == "step", autoreset_mode(env)
    observations, choices = spans(env)
    can_pause, longest = isinstance(agent, Agent), longest_episode(env, _LONGEST)
    taken = None if truth is None or truth.claim is None else np.zeros(truth.claim.shape)
    curves: dict[str, Floats] = {}
    point, length, earned = np.zeros(n, int), np.zeros(n, int), np.zeros(n)
    real, turns, finished, has_drifted = np.ones(n, bool), 0, False, False
    obs = np.array(lane_array("obs", env.reset(seed=seed)[0], n, INT))
    while not finished:
        actions = agent.act(obs)
        after, rewards, terminated, truncated, info = env.step(actions)
        after = next_obs = np.array(lane_array("obs", after, n, INT))  # It may reuse the array.
        rewards, info = lane_array("reward", rewards, n, FLOAT), _as_dict(info)
        terminated, truncated = lane_flags(terminated, truncated, n)
        ended = terminated | truncated
        if (any_ended := ended.any()) and mode is AutoresetMode.SAME_STEP:
            next_obs = after.copy()
            next_obs[ended] = info["final_obs"][ended]
        if taken is not None:
            np.add.at(taken, (obs - observations.start, np.asarray(actions) - choices.start), real)
        if not by_step:
            earned += rewards * real
            length += real
        due = np.flatnonzero((real if by_step else ended) & (point < size))
        places, turns = (due, point[due]), turns + 1
        is_in_step = by_step and len(due) == n and not has_drifted
        has_drifted = not is_in_step
        point[due] += 1
        if is_spending := turns >= size and (places[1] == size - 1).any():
            finished = point.min() == size
            if can_pause or finished:  # No episode is left open.
                truncated = truncated | ((point == size) & real & ~terminated)
        agent.update(obs, actions, rewards, next_obs, terminated, truncated)
        if is_spending and can_pause:
            agent._pause(point == size)
        if len(due):
            found = (
                _step_measures(rewards, info) if by_step else {"reward": earned, "length": length}
            )
            for name, values in found.items():
                if name not in curves:
                    curves[name] = np.zeros((size, n)).T
                if is_in_step:
                    curves[name][:, turns - 1] = values
                else:
                    curves[name][places] = values[due]
            if truth or estimate is not None:
                _measure_tables(agent, truth, places, curves, estimate)
        obs = after
        if any_ended:
            if reset_effect(env) and point[ended].min() < size:
                raise budget.crossing(env)
            earned[ended] = length[ended] = 0
            if mode is AutoresetMode.DISABLED:
                obs = np.array(
                    lane_array("obs", env.reset(options={"reset_mask": ended.copy()})[0], n, INT)
                )
        if mode is AutoresetMode.NEXT_STEP:
            real = ~ended
        if not turns % 16:
            if 0 < longest <= length[point < size].max(initial=0):
                raise endless(longest)
            report(point.mean() / size)
    if "regret" in curves:
        curves["total_regret"] = curves["regret"].cumsum(axis=1)
    conduct = Conduct.of(taken, truth.claim) if truth and truth.claim is not None else None
    suspect = meddler(env) if curves.keys() & {"regret", "optimal"} else None
    return curves, Doubts(None, conduct, suspect)


def _measure_tables(
    agent: Any, truth: Truth | None, places: Any, curves: dict[str, Floats], estimate: Floats | None
) -> None:
    due = places[0]
    tables = np.asarray(getattr(agent, table_name(agent) or ""), float)[due]
    if estimate is not None:
        estimate[places] = tables
    if truth:
        rows = due % len(truth.values)
        with np.errstate(all="ignore"):  # A diverged run stays in the data.
            squares = np.where(truth.weights[rows] > 0, tables - truth.values[rows], 0) ** 2
        if "rms_error" not in curves:
            curves["rms_error"] = np.zeros_like(curves["reward"])
        curves["rms_error"][places] = np.sqrt((truth.weights[rows] * squares).sum(axis=1))


def _step_measures(rewards: Floats, info: Any) -> dict[str, Any]:
    found = {"reward": rewards}
    for key in "regret", "optimal":
        values = info.get(key)
        if key in info.get("final_info", ()):  # Same-step mode keeps a final step's apart.
            final = info["final_info"][key]
            values = final if values is None else np.where(info["_final_info"], final, values)
        if values is not None:  # Gymnasium's vector classes may leave None in some lanes.
            found[key] = np.array([v or 0 for v in values]) if values.dtype.hasobject else values
    return found


def _as_dict(info: Any) -> Any:
    """Return `info` as a dict of arrays, as it was before `DictInfoToList`."""
    if isinstance(info, dict):
        return info
    merged = {}
    for key in {key for lane in info for key in lane} & {
        "regret",
        "optimal",
        "final_obs",
        "final_info",
    }:
        entries = [lane.get(key, {} if key == "final_info" else 0) for lane in info]
        merged[key] = _as_dict(entries) if key == "final_info" else np.array(entries)
        merged[f"_{key}"] = np.array([key in lane for lane in info])
    return merged
