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
    actor: Actor, env: Any, seed: int | None, episodes: int, pooled: bool, poll: Callable[[], None]
) -> Walks:
    """Return `episodes` episodes: an equal number from each lane in turn or, if `pooled`, from any.

    An episode gets its number as it starts, and is always played out. Keeping the first to finish
    would bias them short.
    """
    lanes, size = env.num_envs, 0
    per_lane = 0 if pooled else episodes // lanes
    playing = np.arange(lanes) * max(1, per_lane)  # each lane's episode, or -1
    playing[episodes:] = -1
    counts = np.array([lanes, episodes])  # the next pooled number, and the episodes left to finish
    log, numbers = np.empty(32 * episodes, MOVE), np.empty(32 * episodes, np.uint32)
    fixed, lengths = (*actor._observations, per_lane), np.zeros(episodes, np.int64)
    with _one_at_a_time:
        stepper = Stepper(env, seed)
        while counts[1]:
            if size + lanes > len(log):
                log, numbers = _doubled(log), _doubled(numbers)
            steps = stepper.step(actor.act(stepper.obs))
            size = _note(
                fixed, *steps[:4], *steps[5:7], playing, counts, lengths, log, numbers, size
            )
            if size < 0:
                actor._observations.check_all("the environment's observation", steps.next_obs)
                reals("reward", steps.rewards)
            poll()
    walks = Walks(np.empty(size, MOVE), lengths, np.zeros(episodes))
    _sort_by_episode(log[:size], numbers, lengths.cumsum() - lengths, walks.moves, walks.rewards)
    return walks


def _doubled(array: Any) -> Any:
    longer = np.empty(2 * len(array), array.dtype)
    longer.view(np.uint8)[: array.nbytes] = array.view(np.uint8)  # Records copy slowly.
    return longer


@kernel
def _note(
    fixed: tuple[int, int, int],
    obs: Ints,
    rewards: Floats,
    next_obs: Ints,
    terminated: Flags,
    real: Flags,
    ended: Flags,
    playing: Ints,
    counts: Ints,
    lengths: Ints,
    log: Any,
    numbers: Any,
    size: int,
) -> int:
    """Log a step. Return the log's new size, or -1 on a bad step."""
    first, n, per_lane = fixed
    for i in range(len(obs)):
        if playing[i] < 0 or not real[i]:
            continue
        if not (0 <= next_obs[i] - first < n and np.isfinite(rewards[i])):
            return -1
        move, numbers[size] = log[size], playing[i]
        move.state, move.next_state = obs[i] - first, next_obs[i] - first  # `act` checked obs.
        move.reward, move.terminated, move.ended = rewards[i], terminated[i], ended[i]
        lengths[playing[i]] += 1
        size += 1
        if ended[i]:
            if per_lane:
                playing[i] = playing[i] + 1 if (playing[i] + 1) % per_lane else -1
            else:
                playing[i] = counts[0] if counts[0] < len(lengths) else -1
            counts[0] += 1
            counts[1] -= 1
    return size


@long_kernel
def _sort_by_episode(log: Any, numbers: Any, places: Ints, moves: Any, rewards: Floats) -> None:
    """Copy each move to its episode's next place, and sum the rewards."""
    for i in range(len(log)):
        moves[places[numbers[i]]] = log[i]
        places[numbers[i]] += 1
        rewards[numbers[i]] += log[i].reward
