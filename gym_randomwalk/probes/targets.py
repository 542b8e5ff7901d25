"""What each step adds to a return, in right code and in code with given mistakes."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_randomwalk.arrays import Flags, Floats
from gym_randomwalk.probes import mistakes as m


class Batch(NamedTuple):
    """Steps, with time on the first axis. At an episode's end, `next_values` is the final one's."""

    rewards: Floats
    values: Floats
    next_values: Floats
    terminated: Flags
    truncated: Flags


class Style(NamedTuple):
    """A way to write the code. Right code gives one answer in every style; wrong code does not.

    Attributes:
        storage: What the mask hides at an episode's end. It is the `"final"` observation's value;
            or the `"reset"` one's, unless truncated; or, if `"folded"`, always the reset one's,
            and a truncated step's bootstrap is added to its reward.
        cut: The flags that stop a trace or a window, as a key of the table in `terms`.
        variant: Picks the second form of a mistake with γ. Left out, γ is then missing only from
            the bootstrap; a wrong power of it is then 1 rather than n.
    """

    storage: str = "final"
    cut: str = "ends"
    variant: bool = False


RIGHT_CUTS = ("ends", "ends, moved with the mask", "mask and truncations")
CROSSING_CUTS = ("mask", "truncations", "nothing")


def styles(cuts: tuple[str, ...], variants: tuple[bool, ...] = (False,)) -> list[Style]:
    """Return every style that has one of these cuts and variants."""
    return [Style(*way) for way in product(("final", "reset", "folded"), cuts, variants)]


def terms(batch: Batch, gamma: float, made: m.Made, style: Style) -> tuple[Floats, Floats, Flags]:
    """Return each step's reward, its masked next value, and whether a return stops there."""
    rewards, values, next_values, terminated, truncated = batch
    ended = terminated | truncated
    reset_values = np.concatenate([values[1:], next_values[-1:]])

    if m.LATE_REWARD in made:
        rewards = delayed(rewards, 1)
    if m.RESET_AS_FINAL in made:
        next_values = np.where(ended, reset_values, next_values)
    if m.PREVIOUS_AS_FINAL in made:
        next_values = np.where(ended, values, next_values)
    if made & {m.STALE_LAST, m.NO_LAST}:
        next_values = np.concatenate([next_values[:-1], values[-1:] * (m.STALE_LAST in made)])

    mask = ended if m.TRUNCATION in made else terminated
    if m.NO_MASK in made:
        mask = mask & ~terminated
    if m.BOTH_FLAGS in made:
        mask = mask & ~(terminated & truncated)
    if style.storage == "reset":
        next_values = np.where(terminated, reset_values, next_values)
    if style.storage == "folded":
        if m.TRUNCATION not in made:
            rewards = rewards + gamma * next_values * (truncated & ~terminated)
            mask = ended & (m.NO_MASK not in made)
        next_values = np.where(ended, reset_values, next_values)

    delay = (m.LATE_MASK in made) - (m.EARLY_MASK in made)
    mask = delayed(mask, delay)
    cuts = {
        "ends": ended,
        "ends, moved with the mask": delayed(ended, delay),
        "mask and truncations": mask | truncated,
        "mask": mask,
        "truncations": truncated,
        "nothing": np.zeros_like(ended),
    }
    return rewards, next_values * ~mask, cuts[style.cut]


def delayed[T: np.generic](rows: NDArray[T], delay: int) -> NDArray[T]:
    """Return the rows as `np.roll` would, but several times sooner."""
    # The rows wrap round. Callers see to it that what crosses an edge does not matter.
    return np.concatenate([rows[-delay:], rows[:-delay]]) if delay else rows
