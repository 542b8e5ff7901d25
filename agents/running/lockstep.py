"""A short cut through the vector loop, for steps at which no episode ends.

That is nearly every step of a bandit study. Learning, measuring and choosing the next actions
then take one compiled call, where the loop makes five. The rules and the results are the same.
"""

from functools import cache
from typing import Any

import numpy as np

from agents.core.agent import Agent
from agents.core.compile import entry_point, long_kernel
from agents.core.learner import Flags, Floats, Ints, Learner
from agents.core.loops import Bounds, choose_in_lanes, learn_in_lanes, own_number
from agents.core.spaces import BOOL, FLOAT, INT, lane_array
from agents.running.stepper import Stepper
from agents.running.tally import Tally, file_steps


def suits(agent: Any) -> bool:
    """Return whether all that this agent does in a step is in its compiled rules."""
    cls = type(agent)
    plain = isinstance(agent, Agent) and cls.act is Agent.act and cls.update is Agent.update
    return plain and not (agent._schedules or agent._takes_generator)


def run_in_step(agent: Agent, stepper: Stepper, tally: Tally, actions: Ints, most: int) -> Any:
    """Take up to `most` steps, from `actions` on, while every lane just goes on.

    Returns the next actions, and the environment's answer to them if it is left to the caller.
    """
    n, step, rules = agent._lanes, stepper.env.step, agent._rules
    fixed, obs = (agent._bounds, agent._reward_range), stepper.obs
    tally.due[:] = True
    books, turn = tally.books(), None
    for _ in range(most):
        answer = after, rewards, terminated, truncated, info = step(actions)
        chosen, chance = np.empty(n, INT), (agent._uniforms or agent._restock())[-1]
        arrays = (
            obs,
            actions,
            lane_array("reward", rewards, n, FLOAT),
            lane_array("obs", after, n, INT),
            lane_array("terminated", terminated, n, BOOL),
            lane_array("truncated", truncated, n, BOOL),
            *tally.regret_and_optimal(info),
            chance,
            chosen,
        )
        turn = turn or entry_point(_turn(*rules[:3]), agent._me, *fixed, books, *arrays)
        length = turn(agent._me, *fixed, books, *arrays)
        if length < 0:
            return actions, answer
        agent._uniforms.pop()
        agent._make_room(length)
        actions = chosen
    return actions, None


@cache
def _turn(choose: Any, on_step: Any, on_end: Any) -> Any:
    def turn(
        learners: Learner,
        bounds: Bounds,
        reward_range: tuple[float, float],
        books: Any,
        obs: Ints,
        actions: Ints,
        rewards: Floats,
        after: Ints,
        terminated: Flags,
        truncated: Flags,
        regret: Floats,
        optimal: Flags,
        chance: Floats,
        chosen: Ints,
    ) -> int:
        """Return as `learn_in_lanes` does, and -1 too if an episode ends. `obs` moves on."""
        any_ended = False
        for i in range(len(obs)):
            any_ended |= terminated[i] | truncated[i]
        if any_ended:
            return -1
        steps = obs, actions, rewards, after, terminated, truncated
        length = learn_in_lanes(on_step, on_end, learners, bounds, reward_range, False, steps)
        if length >= 0:
            file_steps(rewards, regret, optimal, books)
            for i in range(len(obs)):
                obs[i] = after[i]
            choose_in_lanes(choose, own_number, learners, bounds, obs, chance, chosen)
        return length

    return long_kernel(turn)
