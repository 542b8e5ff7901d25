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
        if lane(agent, i)._open_state >= 0:
            if not lane(agent, i)._ready(0):
                return NOT_READY
            lane(agent, i)._close(False)
    return 0


def _are_ready(agent: Learner, lanes: int) -> bool:
    """Return whether each lane that is not idle can take a step."""
    if lane(agent, 0)._may_wait:
        for i in range(lanes):
            if not (lane(agent, i)._idle > 0 or lane(agent, i)._ready(1)):
                return False
    return True


def act_in_lanes(agent: Learner, first_obs: int, first_action: int, obs: Ints, out: Ints) -> int:
    """Write an action for each lane."""
    good, n_states = True, lane(agent, 0).n_states
    for i in range(len(obs)):
        good &= (first_obs <= obs[i]) & (obs[i] < first_obs + n_states)
    if not (good and _are_ready(agent, len(obs))):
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
    good, lead = True, lane(agent, 0)  # What all lanes share is read from one, which stays at hand.
    end_obs, end_action = first_obs + lead.n_states, first_action + lead.n_actions
    for i in range(len(obs)):
        good &= (first_obs <= obs[i]) & (obs[i] < end_obs)
        good &= (first_obs <= next_obs[i]) & (next_obs[i] < end_obs)
        good &= (first_action <= actions[i]) & (actions[i] < end_action)
        good &= (lead._lowest <= rewards[i]) & (rewards[i] <= lead._highest)
    if not good:
        return NOT_READY
    for i in range(len(obs)):
        s, a = int(obs[i] - first_obs), int(actions[i] - first_action)
        good &= lane(agent, i)._takes(s, a) or lane(agent, i)._idle > 0
    if not (good and _are_ready(agent, len(obs))):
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
