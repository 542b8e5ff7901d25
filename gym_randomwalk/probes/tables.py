"""The probe problems, as tables."""

from typing import NamedTuple

import numpy as np

from gym_randomwalk.arrays import Flags, Floats, Ints


class Table(NamedTuple):
    """A whole problem. All but `starts` are indexed by state and action, which is 0 or 1.

    A state is observed as a one-hot float32 vector. A `Box` action `a` stands for action 1 with
    chance `(1 + a) / 2`, and otherwise for action 0.

    Attributes:
        starts: The states in which an episode starts, all equally likely.
        reward: What the step pays.
        next_state: The state that the step shows, even if it ends the episode.
        terminated: Whether the step ends the episode for good.
        truncated: Whether the step cuts the episode short.
    """

    starts: Ints
    reward: Floats
    next_state: Ints
    terminated: Flags
    truncated: Flags


_Outcome = tuple[float, str, str]  # the reward, the state shown, and how the episode ends


def _table(starts: str, rows: dict[str, tuple[_Outcome, _Outcome]]) -> Table:
    index = list(rows).index
    reward, shown, end = np.array(list(rows.values()), object).transpose(2, 0, 1)
    return Table(
        np.array([index(state) for state in starts]),
        reward.astype(float),
        np.vectorize(index)(shown),
        end == "terminated",
        end == "truncated",
    )


def _choice(good_actions: str) -> Table:
    """Return one-step episodes, in which each state's good action pays 1 and the other -1."""
    states = "ABCD"
    rows = {
        state: ((-pay, state, "terminated"), (pay, state, "terminated"))
        for state, pay in zip(states, (2.0 * int(a) - 1 for a in good_actions), strict=True)
    }
    return _table(states, rows)


# Actions are ignored. Every final observation is also a live state, so a wrong bootstrap at an
# episode's end picks up a trained value. The numbers keep the mistakes' values far apart.
# No first step truncates, since Gymnasium's checker forbids it.
CRITIC_GAMMA = 0.7
CRITIC_ROWS: dict[str, _Outcome] = {
    "A": (1.0, "B", ""),
    "B": (-1.0, "C", ""),
    "C": (1.0, "D", "terminated"),
    "D": (1.0, "E", "terminated"),
    "E": (1.0, "F", ""),
    "F": (0.2, "B", "truncated"),
    "G": (0.0, "H", ""),
    "H": (0.6, "A", "truncated"),
}
CRITIC = _table("ADEG", {state: (row, row) for state, row in CRITIC_ROWS.items()})

# In A, take 0.5 now or 1 a step later. Episodes also start in B, so its value is always learned.
_WAIT = (1.0, "B", "terminated")
_DELAY = _table("AB", {"A": ((0.5, "A", "terminated"), (0.0, "B", "")), "B": (_WAIT, _WAIT)})

TABLES = {
    "ProbeCritic": CRITIC,
    "ProbeAction0": _choice("0000"),
    "ProbeAction1": _choice("1111"),
    "ProbeObservation0": _choice("0101"),
    "ProbeObservation1": _choice("1010"),
    "ProbeDelay": _DELAY,
}
