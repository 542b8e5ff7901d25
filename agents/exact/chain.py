"""The Markov chain that a policy makes of a model."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from agents.core.arrays import Flags, Floats, Ints
from agents.exact.model import Model

# Rounding errors grow with the expected length of an episode. Past this, few digits are left.
_MOST_STEPS = 1e12


class NoValueError(ValueError):
    """A value is infinite, undefined, or beyond floating point."""


class Chain:
    """A policy's chain, factorised once for any number of solves.

    At γ = 1 a set of states that is never left, and never terminates, makes the Bellman equation
    singular. Each such set is cut open at one of its states, as if episodes ended there.
    """

    def __init__(self, model: Model, policy: Floats, gamma: float) -> None:
        mix = model.mixer(policy)
        self.moves = gamma * (mix @ model.goes_on)
        self.moves.eliminate_zeros()
        self.rewards: Floats = mix @ model.rewards
        self.reward_sizes: Floats = mix @ np.abs(model.rewards)
        n = len(policy)
        self.endless: Flags = np.zeros(n, bool)
        self.cuts: Ints = np.zeros(0, np.int64)
        opened = self.moves
        if gamma == 1:
            self.part, self.endless = _closed_sets(self.moves, mix @ model.ends)
        if self.endless.any():
            states = np.flatnonzero(self.endless)
            self.cuts = states[np.unique(self.part[states], return_index=True)[1]]
            opened = sparse.diags_array(1.0 - np.isin(np.arange(n), self.cuts)) @ opened
        try:
            # The matrix is diagonally dominant. Without pivoting, tiny values keep their digits.
            self._factors = linalg.splu(
                (sparse.eye_array(n, format="csr") - opened).tocsc(),
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0,
                options={"SymmetricMode": True},
            )
            steps = self.sum_over_episode(np.ones(n))
        except RuntimeError:  # Singular to rounding.
            steps = np.array([np.inf])
        if not 0.5 < steps.min() <= steps.max() < _MOST_STEPS:
            raise NoValueError(
                f"the policy takes over {_MOST_STEPS:g} steps to end, too many for an accurate "
                "answer: use a lower gamma"
            )
        self.longest = float(steps.max())
        self._first_obs = model.observations.start

    def sum_over_episode(self, per_step: Floats) -> Floats:
        """Return the expected discounted sum of a quantity, from each state."""
        return np.asarray(self._factors.solve(per_step))

    def visits(self, start: Floats) -> Floats:
        """Return the expected discounted number of visits to each state."""
        return np.asarray(self._factors.solve(start, trans="T"))

    def values(self) -> Floats:
        """Return the solution of V = r + γ P V."""
        paying = self.endless & (np.abs(self.rewards) > 1e-14 * self.reward_sizes)
        if paying.any():
            raise NoValueError(
                f"with gamma=1 the value of state {paying.argmax() + self._first_obs} is not "
                "finite: the policy never ends from there, and its rewards never stop. Use a "
                "gamma below 1"
            )
        return self.sum_over_episode(self.rewards * ~self.endless) + 0.0  # No negative zeros.


def _closed_sets(moves: sparse.csr_array, ends: Floats) -> tuple[Ints, Flags]:
    """Return each state's strongly connected part, and whether that part is never left."""
    count, part = csgraph.connected_components(moves, connection="strong")
    sources = np.repeat(part, np.diff(moves.indptr))
    is_left = np.zeros(count, bool)
    is_left[sources[sources != part[moves.indices]]] = True
    is_left[part[ends > 0]] = True
    return part, ~is_left[part]
