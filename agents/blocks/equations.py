"""The values at which each state's errors sum to zero, over all the targets so far."""

from agents.core.arrays import Floats
from agents.core.fields import Part, table
from agents.engine.forms import each, summed


class Equations(Part):
    """Targets of the form rewards + discount · V(later state), which make a linear system."""

    # Row s sums the targets of s: the weight on each later state, the weight that bootstraps from
    # nothing, and the rewards. The second of each pair is working space.
    _later, _ending, _rewards = table(2, "state", "state"), table(2, "state"), table(2, "state")

    def add(
        self, s: int, rewards: float, discount: float, later: int, weight: float, lambda_: float
    ) -> None:
        """Add `weight` times the target rewards + discount · [(1 - λ) V(later) + λ G] for `s`.

        G is left out. It is for further calls to add, with weight · discount · λ as their weight.
        """
        self._later[0, s, later] += weight * discount * (1 - lambda_)
        self._ending[0, s] += weight * (1 - discount)
        self._rewards[0, s] += weight * rewards

    def solve(self, V: Floats) -> None:
        """Set V(s) to the mean of its targets for every s, by Gaussian elimination.

        A pivot is a sum of weights, with no subtraction, so it is 0 exactly where the data leave a
        value open: at a state with no targets, or at γ = 1 in a loop that no episode has left.
        That state keeps its value.
        """
        n, later, ending, rewards = self.n_states, self._later[1], self._ending[1], self._rewards[1]
        for s in each(0, n):
            ending[s], rewards[s] = self._ending[0, s], self._rewards[0, s]
            for j in each(0, n):
                later[s, j] = self._later[0, s, j]
        for s in range(n):
            row, pivot = later[s, s + 1 :], 0.0
            for j in each(0, len(row)):
                pivot = summed(pivot, row[j])
            pivot += ending[s]
            if pivot == 0:
                pivot, ending[s], rewards[s] = 1.0, 1.0, V[s]
            ending[s], rewards[s] = ending[s] / pivot, rewards[s] / pivot
            for j in each(0, len(row)):
                row[j] /= pivot
            for other in range(s + 1, n):
                weight, rest = later[other, s], later[other, s + 1 :]
                if weight != 0:
                    ending[other] += weight * ending[s]
                    rewards[other] += weight * rewards[s]
                    for j in each(0, len(row)):
                        rest[j] += weight * row[j]
        for s in range(n - 1, -1, -1):
            future = 0.0
            for j in each(s + 1, n):
                future = summed(future, later[s, j] * V[j])
            V[s] = rewards[s] + future
