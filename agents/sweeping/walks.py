"""Collecting episodes under a fixed policy, once for all the settings that will replay them."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from agents.core.checks import reals
from agents.core.compile import kernel, long_kernel
from agents.core.learner import Flags, Floats, Ints
from agents.prediction.base import Actor
from agents.running.stepper import Stepper

# A prediction rule never reads the action.
MOVE = np.dtype(
    [("reward", "f8"), ("state", "u4"), ("next_state", "u4"), ("terminated", "?"), ("ended", "?")]
)

# Collecting is many small steps in Python. Two threads at it would only fight for the GIL.
_one_at_a_time = threading.RLock()


class Walks(NamedTuple):
    """Whole episodes, one after another."""

    moves: Any  # MOVE records
    lengths: Ints
    rewards: Floats


class SharedWalks:
    """Lets the threads that replay one block collect its episodes once between them."""

    def __init__(self) -> None:
        self._walks: Walks | None = None

    def get(self, collect: Callable[[], Walks]) -> Walks:
        """Return the block's episodes."""
        with _one_at_a_time:
            self._walks = self._walks or collect()
        return self._walks


def collect(
    actor: Actor, env: Any, seed: int | None, episodes: int, poll: Callable[[], None]
) -> Walks:
    """Return `episodes` episodes, lane by lane.

    Each lane gives a fixed number of them: the first to finish would be biased short.
    """
    lanes = env.num_envs
    wanted = episodes // lanes + (np.arange(lanes) < episodes % lanes).astype(np.int64)
    log, owners, size = np.empty(32 * episodes, MOVE), np.empty(32 * episodes, np.uint32), 0
    with _one_at_a_time:
        stepper, left = Stepper(env, seed), episodes
        while left:
            if size + lanes > len(log):
                log, owners = _doubled(log), _doubled(owners)
            steps = stepper.step(actor.act(stepper.obs))
            size, left = _note(
                actor._bounds[:2], *steps[:4], *steps[5:7], wanted, log, owners, size
            )
            if size < 0:
                actor._observations.check_all("the environment's observation", steps.next_obs)
                reals("reward", steps.rewards)
            poll()
    walks = Walks(np.empty(size, MOVE), np.zeros(episodes, np.int64), np.zeros(episodes))
    _sort_by_lane(log[:size], owners, np.zeros(lanes + 1, np.int64), *walks)
    return walks


def _doubled(array: Any) -> Any:
    longer = np.empty(2 * len(array), array.dtype)
    longer.view(np.uint8)[: array.nbytes] = array.view(np.uint8)  # Records copy slowly.
    return longer


@kernel
def _note(
    span: tuple[int, int],
    obs: Ints,
    rewards: Floats,
    next_obs: Ints,
    terminated: Flags,
    real: Flags,
    ended: Flags,
    wanted: Ints,
    log: Any,
    owners: Any,
    size: int,
) -> tuple[int, int]:
    """Log a step. Return the log's size, or -1 on a bad step, and the episodes still wanted."""
    first, n, left = span[0], span[1], 0
    for i in range(len(obs)):
        if wanted[i] and real[i]:
            if not (0 <= next_obs[i] - first < n and np.isfinite(rewards[i])):
                return -1, 0
            move, owners[size] = log[size], i
            move.state, move.next_state = obs[i] - first, next_obs[i] - first  # `act` checked obs.
            move.reward, move.terminated, move.ended = rewards[i], terminated[i], ended[i]
            wanted[i] -= ended[i]
            size += 1
        left += wanted[i]
    return size, left


@long_kernel
def _sort_by_lane(
    log: Any, owners: Any, places: Ints, moves: Any, lengths: Ints, rewards: Floats
) -> None:
    """Do a counting sort, and then measure each episode."""
    for i in range(len(log)):
        places[owners[i] + 1] += 1
    for lane in range(1, len(places)):
        places[lane] += places[lane - 1]
    for i in range(len(log)):
        moves[places[owners[i]]] = log[i]
        places[owners[i]] += 1
    episode = 0
    for i in range(len(moves)):
        lengths[episode] += 1
        rewards[episode] += moves[i].reward
        episode += moves[i].ended
