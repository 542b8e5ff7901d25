"""What `act`, `update` and `end_episode` do once Python has checked their arguments' types.

Each runs as it stands, or compiled. If it returns `NOT_READY`, it has changed nothing: an argument
is out of range, or `_prepare` is due.
"""

from agents.core.arrays import Flags, Floats, Ints
from agents.core.learner import Learner
from agents.engine.forms import lane

NOT_READY = -1
RESETTING, PAUSED = 1, 2


def act(agent: Learner, s: int) -> int:
    """Return an action."""
    return agent._choose(s) if agent._ready(1) else NOT_READY


def act_in_states(agent: Learner, states: Ints, out: Ints) -> int:
    """Write an action for each of many states in turn."""
    if not agent._ready(1):
        return NOT_READY
    for i in range(len(states)):
        out[i] = agent._choose(int(states[i]))
    return 0


def update(
    agent: Learner, s: int, a: int, r: float, s2: int, terminated: bool, truncated: bool
) -> int:
    """Learn from a transition."""
    if not (agent._lowest <= r <= agent._highest and agent._takes(s, a) and agent._ready(1)):
        return NOT_READY
    agent._learn(s, a, r, s2, terminated, truncated)
    return 0


def end_episodes(agent: Learner, lanes: int) -> int:
    """Finish the open episodes as truncated."""
    for i in range(lanes):
        if lane(agent, i)._last >= 0:
            if not lane(agent, i)._ready(0):
                return NOT_READY
            lane(agent, i)._close(False)
    return 0


def act_in_lanes(agent: Learner, first_obs: int, first_action: int, obs: Ints, out: Ints) -> int:
    """Write an action for each lane."""
    for i in range(len(obs)):
        one = lane(agent, i)
        if not (0 <= obs[i] - first_obs < one.n_states and (one._idle > 0 or one._ready(1))):
            return NOT_READY
    for i in range(len(obs)):
        out[i] = first_action + lane(agent, i)._choose(int(obs[i] - first_obs))
    return 0


def update_in_lanes(
    agent: Learner,
    first_obs: int,
    first_action: int,
    autoresets: bool,
    obs: Ints,
    actions: Ints,
    rewards: Floats,
    next_obs: Ints,
    terminated: Flags,
    truncated: Flags,
) -> int:
    """Learn from a transition in each lane that is not idle."""
    for i in range(len(obs)):
        one = lane(agent, i)
        good = (0 <= obs[i] - first_obs < one.n_states) & (
            0 <= next_obs[i] - first_obs < one.n_states
        )
        good &= 0 <= actions[i] - first_action < one.n_actions
        good &= one._lowest <= rewards[i] <= one._highest
        s, a = int(obs[i] - first_obs), int(actions[i] - first_action)
        if not (good and (one._idle > 0 or (one._takes(s, a) and one._ready(1)))):
            return NOT_READY
    for i in range(len(obs)):
        one = lane(agent, i)
        if one._idle:
            one._idle &= PAUSED
            continue
        s, a, s2 = obs[i] - first_obs, actions[i] - first_action, next_obs[i] - first_obs
        one._learn(
            int(s), int(a), float(rewards[i]), int(s2), bool(terminated[i]), bool(truncated[i])
        )
        if autoresets and (terminated[i] or truncated[i]):
            one._idle = RESETTING
    return 0
