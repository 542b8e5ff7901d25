"""Running a vector agent on a vector environment, in any autoreset mode."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.core.spaces import FLOAT, Lanes, autoreset_mode, lane_array, lane_flags, spans
from agents.running.budget import Budget, endless, longest_episode, reset_effect
from agents.running.doubts import Doubts
from agents.running.driver import Report
from agents.running.regret import meddler
from agents.running.tables import lane_tables
from agents.scoring.conduct import Conduct
from agents.scoring.scorer import Truth

_LONGEST = 250_000  # A vector step takes several times as long as a single one.


def run_lanes(
    agent: Any,
    env: Lanes,
    budget: Budget,
    seed: int | None,
    truth: Truth | None,
    report: Report,
    estimate: Floats | None = None,
) -> tuple[dict[str, Floats], Doubts]:
    """Run until every lane has spent its budget.

    Lanes drift apart, as their episodes differ in length and an autoreset is not a step. An `Agent`
    stops learning in a lane that is done, and any other class goes on there, unmeasured. If given,
    `estimate` is filled with the agent's flat table at each point, or just the last if only one
    fits.

    Returns:
        Each measure's curves, with a row for each lane that ends in its mean, and any doubts.
    """
    n, size, by_step, mode = env.num_envs, budget.size, budget.unit == "step", autoreset_mode(env)
    space, choices = spans(env)
    can_pause, longest = isinstance(agent, Agent), longest_episode(env, _LONGEST)
    tables_of, one_episode = lane_tables(agent, n), reset_effect(env)
    taken = None if truth is None or truth.claim is None else np.zeros(truth.claim.shape)
    curves = _Curves(budget, n)
    point, length, earned = np.zeros(n, int), np.zeros(n, int), np.zeros(n)
    real, turns, finished, in_step = np.ones(n, bool), 0, False, by_step

    def read(batch: object, lanes: int = n) -> Ints:
        return space.numbers("obs", batch, lanes).copy()  # An environment may reuse its array.

    obs = read(env.reset(seed=seed)[0])
    while not finished:
        actions = agent.act(space.member(obs))
        after, rewards, terminated, truncated, info = env.step(actions)
        after = next_obs = read(after)
        rewards, info = lane_array("reward", rewards, n, FLOAT), _as_dict(info)
        terminated, truncated = lane_flags(terminated, truncated, n)
        ended = terminated | truncated
        if (any_ended := int(np.count_nonzero(ended))) and mode is AutoresetMode.SAME_STEP:
            next_obs = after.copy()
            next_obs[ended] = read(info["final_obs"][ended], any_ended)
        if taken is not None:
            np.add.at(taken, (obs - space.start, np.asarray(actions) - choices.start), real)
        if not by_step:
            earned += rewards * real
            length += real
        turns += 1
        due: slice | Ints = slice(None)  # the lanes that reach a point
        if in_step:
            point.fill(turns)
        else:
            due = ((real if by_step else ended) & (point < size)).nonzero()[0]
            point[due] += 1
        if is_spending := turns >= size and np.count_nonzero(point[due] == size):
            finished = point.min() == size
            if can_pause or finished:  # No episode is left open.
                truncated = truncated | ((point == size) & real & ~terminated)
        agent.update(
            space.member(obs), actions, rewards, space.member(next_obs), terminated, truncated
        )
        if is_spending and can_pause:
            agent._pause(point == size)
        if isinstance(due, slice) or len(due):
            # A later point overwrites one that is not kept.
            place = ((turns if in_step else point[due]) - 1) // budget.every
            found = (
                _step_measures(rewards, info) if by_step else {"reward": earned, "length": length}
            )
            found = found if in_step else {name: values[due] for name, values in found.items()}
            if truth or (estimate is not None and (estimate.shape[1] > 1 or is_spending)):
                tables = np.asarray(tables_of(due), float).reshape(len(point[due]), -1)
                found |= {"rms_error": _errors(tables, truth, due)} if truth else {}
                if estimate is not None:
                    estimate[due, place if estimate.shape[1] > 1 else 0] = tables
            curves.add(found, place, due)
        obs = after
        if any_ended:
            if one_episode and point[ended].min() < size:
                raise budget.crossing(env)
            earned[ended] = length[ended] = 0
            if mode is AutoresetMode.DISABLED:
                obs = read(env.reset(options={"reset_mask": ended.copy()})[0])
        if mode is AutoresetMode.NEXT_STEP and (any_ended or not in_step):
            real, in_step = ~ended, False
        if not turns % 16:
            if 0 < longest <= length[point < size].max(initial=0):
                raise endless(longest)
            report(point.sum() / (n * size))
    conduct = Conduct.of(taken, truth.claim) if truth and truth.claim is not None else None
    found = curves.finished()
    suspect = meddler(env) if found.keys() & {"regret", "optimal"} else None
    return found, Doubts(None, conduct, suspect)


class _Curves:
    """Each lane's curves. Sums are taken as points come only if some points are not kept."""

    def __init__(self, budget: Budget, lanes: int) -> None:
        self._size, self._is_thinned = budget.size, budget.every > 1
        self._rows: dict[str, Floats] = defaultdict(lambda: np.zeros((budget.points + 1, lanes)))

    def add(self, found: dict[str, Floats], place: int | Ints, lanes: slice | Ints) -> None:
        rows = self._rows
        if self._is_thinned and ("regret" in found or "regret" in rows):
            found = found | {"total_regret": rows["regret"][-1, lanes] + found.get("regret", 0)}
        for name, values in found.items():
            rows[name][place, lanes] = values
            if self._is_thinned:
                rows[name][-1, lanes] += values

    @np.errstate(all="ignore")
    def finished(self) -> dict[str, Floats]:
        rows = self._rows
        if not self._is_thinned and "regret" in rows:
            rows["total_regret"] = total = rows["regret"].copy()
            for before, row in pairwise(total):  # Several times as fast as `cumsum` down columns.
                row += before
        for curve in rows.values():
            curve[-1] = (curve[-1] if self._is_thinned else curve[:-1].sum(axis=0)) / self._size
        return {name: curve.T for name, curve in rows.items()}


@np.errstate(all="ignore")  # A diverged run stays in the data.
def _errors(tables: Floats, truth: Truth, lanes: slice | Ints) -> Floats:
    exact, weights = (x[lanes] if len(x) > 1 else x for x in (truth.values, truth.weights))
    gaps = np.where(weights > 0, tables - exact, 0)
    return np.asarray(np.sqrt((weights * gaps * gaps).sum(axis=1)))


def _step_measures(rewards: Floats, info: Any) -> dict[str, Floats]:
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
