"""The bases of agents that keep action values."""

from agents.blocks.choosing import SoftmaxSampler, epsilon_greedy, epsilon_greedy_chances, softmax
from agents.core.agent import Agent
from agents.core.arrays import Floats
from agents.core.fields import setting, table


class HasProbabilities(Agent):
    """An agent whose chances of choosing each action have a closed form."""

    chance_row = table("action")  # room for them

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each action."""
        raise NotImplementedError

    def probabilities(self, obs: object) -> Floats:
        """Return the chance that `act(obs)` chooses each action."""
        newest = next(c for c in type(self).__mro__ if vars(c).keys() & {"choose", "chances"})
        if "chances" not in vars(newest):
            raise NotImplementedError(f"{newest.__name__} has its own choose, so it needs chances")
        return self._read(type(self).chances, obs)


class Explorer(HasProbabilities):
    """An agent that explores around its table `Q`, by ε-greedy or by softmax."""

    epsilon: float | None = setting(None, low=0, high=1)
    tau: float | None = setting(None, low=0, above=True)
    Q = table("state", "action")
    N = table("state", "action", dtype=int)
    sampler = SoftmaxSampler()
    _by_default = ("epsilon", 0.1)

    def choose(self, s: int) -> int:
        """Explore by whichever of `epsilon` and `tau` was given."""
        if self.tau is None:
            return epsilon_greedy(self.masked(self.Q[s], s), self.epsilon, self.rng)  # type: ignore[arg-type]
        return self.sampler.draw(self.masked(self.Q[s], s), self.tau)

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each action."""
        if self.tau is None:
            return epsilon_greedy_chances(self.masked(self.Q[s], s), self.epsilon, self.chance_row)  # type: ignore[arg-type]
        return softmax(self.masked(self.Q[s], s), self.tau, self.chance_row)

    def _check(self, settings: dict[str, object]) -> None:
        epsilon, tau = (settings.get(name, "a property") for name in ("epsilon", "tau"))
        if epsilon is not None and tau is not None:
            raise ValueError(f"give epsilon or tau, not both, got {epsilon!r} and {tau!r}")
        if epsilon is None and tau is None:
            settings.update([self._by_default])
