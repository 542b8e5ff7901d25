"""Running a vector agent on a vector environment, in any autoreset mode."""

from collections import defaultdict
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.core.spaces import FLOAT, autoreset_mode, lane_array, lane_flags, spans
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
    """Run until every lane has spent its budget.

    Lanes drift apart, as their episodes differ in length and an autoreset is not a step. An `Agent`
    stops learning in a lane that is done, and any other class goes on there, unmeasured. If given,
    `estimate` is filled with the agent's flat table at each point.

    Returns:
        Each measure's curves, with a row for each lane that ends in its mean, and any doubts.
    """
    n, size, by_step, mode = env.num_envs, budget.size, budget.unit == "step", autoreset_mode(env)
    space, choices = spans(env)
    can_pause, longest = isinstance(agent, Agent), longest_episode(env, _LONGEST)
    taken = None if truth is None or truth.claim is None else np.zeros(truth.claim.shape)
    curves: dict[str, Floats] = defaultdict(lambda: np.zeros((budget.points + 1, n)))
    point, length, earned = np.zeros(n, int), np.zeros(n, int), np.zeros(n)
    real, turns, finished, in_step = np.ones(n, bool), 0, False, by_step

    def read(batch: Any, lanes: int = n) -> Ints:
        return np.array(space.numbers("obs", batch, lanes))  # An environment may reuse its array.

    obs = read(env.reset(seed=seed)[0])
    while not finished:
        actions = agent.act(space.member(obs))
        after, rewards, terminated, truncated, info = env.step(actions)
        after = next_obs = read(after)
        rewards, info = lane_array("reward", rewards, n, FLOAT), _as_dict(info)
        terminated, truncated = lane_flags(terminated, truncated, n)
        ended = terminated | truncated
        if (any_ended := ended.any()) and mode is AutoresetMode.SAME_STEP:
            next_obs = after.copy()
            next_obs[ended] = read(info["final_obs"][ended], ended.sum())
        if taken is not None:
            np.add.at(taken, (obs - space.start, np.asarray(actions) - choices.start), real)
        if not by_step:
            earned += rewards * real
            length += real
        # The lanes that reach a point, and its place: a later one overwrites one that is not kept.
        due: Any = (
            slice(None)
            if in_step
            else np.flatnonzero((real if by_step else ended) & (point < size))
        )
        place = (turns if in_step else point[due]) // budget.every
        point[due] += 1
        turns += 1
        if is_spending := turns >= size and (point[due] == size).any():
            finished = point.min() == size
            if can_pause or finished:  # No episode is left open.
                truncated = truncated | ((point == size) & real & ~terminated)
        agent.update(
            space.member(obs), actions, rewards, space.member(next_obs), terminated, truncated
        )
        if is_spending and can_pause:
            agent._pause(point == size)
        if in_step or len(due):
            found = (
                _step_measures(rewards, info) if by_step else {"reward": earned, "length": length}
            )
            found = {name: values[due] for name, values in found.items()}
            if "regret" in found or "regret" in curves:
                found["total_regret"] = curves["regret"][-1, due] + found.get("regret", 0)
            if truth or estimate is not None:
                table = getattr(agent, table_name(agent) or "")
                tables = np.asarray(table, float).reshape(n, -1)[due]
                found |= {"rms_error": _errors(tables, truth, due)} if truth else {}
                if estimate is not None:
                    estimate[due, place] = tables
            for name, values in found.items():
                curves[name][place, due] = values
                curves[name][-1, due] += values
        obs = after
        if any_ended:
            if reset_effect(env) and point[ended].min() < size:
                raise budget.crossing(env)
            earned[ended] = length[ended] = 0
            if mode is AutoresetMode.DISABLED:
                obs = read(env.reset(options={"reset_mask": ended.copy()})[0])
        if mode is AutoresetMode.NEXT_STEP:
            real, in_step = ~ended, in_step and not any_ended
        if not turns % 16:
            if 0 < longest <= length[point < size].max(initial=0):
                raise endless(longest)
            report(point.mean() / size)
    for curve in curves.values():
        curve[-1] /= size
    conduct = Conduct.of(taken, truth.claim) if truth and truth.claim is not None else None
    suspect = meddler(env) if curves.keys() & {"regret", "optimal"} else None
    return {name: curve.T for name, curve in curves.items()}, Doubts(None, conduct, suspect)


def _errors(tables: Floats, truth: Truth, lanes: Ints) -> Floats:
    exact, weights = (part[lanes % len(part)] for part in (truth.values, truth.weights))
    with np.errstate(all="ignore"):  # A diverged run stays in the data.
        squares = np.where(weights > 0, tables - exact, 0) ** 2
        return np.sqrt((weights * squares).sum(axis=1))  # type: ignore[no-any-return]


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
        merged[key] = _as_dict(entries) if key == "final_info" else np.fromiter(entries, object)
        merged[f"_{key}"] = np.array([key in lane for lane in info])
    return merged
