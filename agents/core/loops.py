"""The compiled loops that take a rule to one learner, or to each lane of a vector environment."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from agents.core.compile import kernel, long_kernel, one_learner, rule
from agents.core.learner import Flags, Floats, Ints, Learner, Step, make_step

OnStep = Callable[[Learner, Step], None]
OnEnd = Callable[[Learner, int, bool], None]
# First observation, number of observations, first action, number of actions.
Bounds = tuple[int, int, int, int]


@rule
def nothing_pending(me: Learner, last_state: int, terminated: bool) -> None:
    """The `on_end` of a learner that never waits."""


class Rules(NamedTuple):
    """An algorithm, as the functions that the loops call."""

    # (me, state, a uniform number or the generator) -> action
    choose: Callable[[Learner, int, Any], int]
    on_step: OnStep
    # (me, last state, terminated), after `on_step` of an episode's last transition
    on_end: OnEnd = nothing_pending
    # (me, state, out): write each action's chance
    chances: Callable[[Learner, int, Floats], None] | None = None


@rule
def close_episode(on_end: OnEnd, me: Learner, terminated: bool) -> None:
    """Make the pending updates, and start counting a new episode."""
    on_end(me, me.clock.last_state, terminated)
    me.clock.earlier_steps += me.clock.t
    me.clock.t = 0
    me.clock.episodes += 1


@rule
def learn(on_step: OnStep, on_end: OnEnd, me: Learner, step: Step) -> None:
    """Learn from one transition. Every interface comes through here."""
    on_step(me, step)
    me.clock.t += 1
    me.clock.last_state = step.next_state
    if step.terminated | step.truncated:
        close_episode(on_end, me, step.terminated)


@rule
def _within(values: Ints, start: int, n: int) -> bool:
    inside = True
    for i in range(len(values)):
        inside &= (values[i] >= start) & (values[i] < start + n)
    return inside


@rule
def own_number(source: Any, lane: int) -> Any:
    """Return a lane's uniform number."""
    return source[lane]


@rule
def _shared_generator(source: Any, lane: int) -> Any:
    return source


@rule
def _act_one(choose: Any, learners: Learner, state: int, chance: Any) -> Any:
    return choose(one_learner(learners, 0), np.uint32(state), chance)


@rule
def choose_in_lanes(
    choose: Any, share: Any, learners: Learner, bounds: Bounds, obs: Ints, chance: Any, out: Ints
) -> bool:
    """Choose every lane's action, or return False if an observation is out of range."""
    first_obs, n_obs, first_action, _ = bounds
    if not _within(obs, first_obs, n_obs):
        return False
    for i in range(len(obs)):
        me = one_learner(learners, i)
        out[i] = first_action + choose(me, np.uint32(obs[i] - first_obs), share(chance, i))
    return True


# A kernel that takes a generator must count references, or it leaks. `one_learner` does not count
# them, so in the next two it is called only from within a rule.


@cache
def act_one(choose: Any, takes_generator: bool) -> Any:
    """Return the kernel that chooses one learner's action."""

    def act(learners: Learner, state: int, chance: Any) -> Any:
        return _act_one(choose, learners, state, chance)

    return kernel(act, _nrt=takes_generator)


@cache
def act_lanes(choose: Any, takes_generator: bool) -> Any:
    """Return the kernel that chooses every lane's action."""
    share = _shared_generator if takes_generator else own_number

    def act(learners: Learner, bounds: Bounds, obs: Ints, chance: Any, out: Ints) -> bool:
        return choose_in_lanes(choose, share, learners, bounds, obs, chance, out)

    return long_kernel(act, _nrt=takes_generator)


@cache
def read_lanes(read: Any) -> Any:
    """Return the kernel that fills a row for each lane, by a rule such as `chances`."""

    def fill(learners: Learner, states: Ints, out: Floats) -> None:
        for i in range(len(states)):
            read(one_learner(learners, i), states[i], out[i])

    return kernel(fill)


@cache
def update_one(on_step: OnStep, on_end: OnEnd) -> Any:
    """Return the kernel that updates one learner. It returns the open episode's length."""

    def update(
        learners: Learner, s: int, a: int, r: float, after: int, terminated: bool, truncated: bool
    ) -> Any:
        me = one_learner(learners, 0)
        learn(on_step, on_end, me, make_step(s, a, r, after, terminated, truncated))
        return me.clock.t

    return kernel(update)


@rule
def learn_in_lanes(
    on_step: OnStep,
    on_end: OnEnd,
    learners: Learner,
    bounds: Bounds,
    reward_range: tuple[float, float],
    next_step_mode: bool,
    steps: tuple[Ints, Ints, Floats, Ints, Flags, Flags],
) -> int:
    """Update every lane.

    Returns the length of the longest open episode, or -1, with nothing changed, on a bad input.
    """
    obs, actions, rewards, next_obs, terminated, truncated = steps
    first_obs, n_obs, first_action, n_actions = bounds
    good = _within(obs, first_obs, n_obs) & _within(next_obs, first_obs, n_obs)
    for i in range(len(rewards)):
        good &= (rewards[i] >= reward_range[0]) & (rewards[i] <= reward_range[1])
    if not (good and _within(actions, first_action, n_actions)):
        return -1
    longest = 0
    for i in range(len(obs)):
        me = one_learner(learners, i)
        if me.clock.resetting | me.clock.paused:
            me.clock.resetting = False
            continue
        state, action, after = (
            obs[i] - first_obs,
            actions[i] - first_action,
            next_obs[i] - first_obs,
        )
        step = make_step(state, action, rewards[i], after, terminated[i], truncated[i])
        learn(on_step, on_end, me, step)
        if step.terminated | step.truncated:
            me.clock.resetting = next_step_mode
        longest = max(longest, me.clock.t)
    return longest


@cache
def update_lanes(on_step: OnStep, on_end: OnEnd) -> Any:
    """Return the kernel that updates every lane."""

    def update(learners: Learner, bounds: Bounds, rewards: Any, next_step: bool, steps: Any) -> int:
        return learn_in_lanes(on_step, on_end, learners, bounds, rewards, next_step, steps)

    return long_kernel(update)


@cache
def end_lanes(on_end: OnEnd) -> Any:
    """Return the kernel that finishes every open episode as truncated."""

    def end(learners: Learner) -> None:
        for i in range(len(learners.clock)):
            me = one_learner(learners, i)
            if me.clock.t > 0:
                close_episode(on_end, me, False)

    return kernel(end)
