"""A contextual bandit whose estimates come from a neural network."""

from typing import Any

from gymnasium.vector import VectorEnv

from agents.core import checks
from agents.core.action_values import NO_INITIAL, ActionValues
from agents.core.compile import rule
from agents.core.exploration import Explorer, explore, explore_chances
from agents.core.learner import Floats, Learner, Step
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting


@rule
def _count(me: Learner, step: Step) -> None:
    me.counts[step.state, step.action] += 1


class NeuralBandit(ActionValues, Explorer):
    """A PyTorch network from a one-hot context, through ReLU units, to each arm's estimate.

    Each update is one step of Adam on the squared error of the pulled arm. It needs the `torch`
    extra, and takes only single environments.

    Args:
        env: An environment with `Discrete` spaces. An observation is a context.
        hidden: The number of ReLU units.
        alpha: Adam's learning rate.
        tau: Explore by softmax. This is the default, at 2.
        epsilon: Explore by ε-greedy instead.
        seed: Seeds the starting weights and the choice of arms.
    """

    vectorized = False
    _rules = Rules(explore, _count, chances=explore_chances)
    _can_average = False
    hidden = Setting()

    def __init__(
        self,
        env: Any,
        *,
        hidden: int = 100,
        alpha: Scheduled = 1e-3,
        tau: Scheduled | None = None,
        epsilon: Scheduled | None = None,
        seed: int | None = None,
    ) -> None:
        if isinstance(env, VectorEnv):
            raise ValueError(f"NeuralBandit needs a single environment, got the vector one {env}")
        super().__init__(env, NO_INITIAL, seed, alpha=alpha)
        self._declare_exploration(epsilon, tau, default={"tau": 2.0})
        self._settings["hidden"] = hidden = checks.whole("hidden", hidden)
        checks.table_size(hidden, self._observations.n + self._actions.n)
        self._reward_range = (-1e15, 1e15)  # Adam squares gradients in single precision.
        from agents.bandits.network import Network

        self._network = Network(self._observations.n, hidden, self._actions.n, self._rng)

    @property
    def q(self) -> Floats:
        """The network's estimates, of shape `(n_contexts, n_arms)`: a read-only copy."""
        return self._shown([self._network.estimates(slice(None))])  # type: ignore[no-any-return]

    def act(self, obs: Any) -> Any:
        """Return an arm for this context."""
        self._look(obs)
        return super().act(obs)

    def probabilities(self, obs: Any) -> Floats:
        """Return the chance that `act(obs)` chooses each arm."""
        self._look(obs)
        return super().probabilities(obs)

    def update(
        self, obs: Any, action: Any, reward: Any, next_obs: Any, terminated: Any, truncated: Any
    ) -> None:
        """Take one gradient step on (Q(obs, action) - reward)²."""
        super().update(obs, action, reward, next_obs, terminated, truncated)
        context, arm = self._observations.check("obs", obs), self._actions.check("action", action)
        self._network.learn(context, arm, float(reward), self._me.alpha.item())

    def _check_rewards(self, rewards: Any) -> None:
        checks.reals("reward", rewards, *self._reward_range)

    def _look(self, obs: Any) -> None:
        """Put the estimates for `obs` where the shared exploration rules read them."""
        context = self._observations.check("obs", obs)
        self._me.q[0, context] = self._network.estimates(context)
