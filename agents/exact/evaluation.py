"""The exact values of a given policy."""

import numpy as np

from agents.core.arrays import Floats
from agents.core.checks import real
from agents.core.policy import Policy, policy_table
from agents.exact.chain import Chain
from agents.exact.horizon import within
from agents.exact.model import Model, read_model


def chain_of(model: Model, policy: Policy, gamma: float) -> Chain:
    """Return the chain for a user's policy and discount."""
    table = policy_table(policy, model)
    return Chain(model, table, real("gamma", gamma, 0, 1))


def state_values(
    env: object, policy: Policy = None, gamma: float = 1.0, *, horizon: int | None = None
) -> Floats:
    """Return the expected return from each observation.

    Args:
        env: An environment with a toy-text model, `P`.
        policy: A sequence, a dict or a function that gives an action, or the actions'
            probabilities, for each observation. By default, uniform over the legal actions.
        gamma: The discount.
        horizon: Count only this many steps. The environment's own time limit is ignored.

    Raises:
        ValueError: There is no model, or a value is not finite.

    Example:
        >>> import gymnasium
        >>> lake = gymnasium.make("FrozenLake-v1")
        >>> print(f"{state_values(lake)[0]:.4f}")
        0.0139
    """
    model = read_model(env)
    if horizon is not None:
        return within(model, policy_table(policy, model), gamma, horizon)[0]
    return chain_of(model, policy, gamma).values()


def action_values(
    env: object, policy: Policy = None, gamma: float = 1.0, *, horizon: int | None = None
) -> Floats:
    """Return the expected return of each action in each observation, with `policy` after it.

    It takes the arguments of `state_values`. An illegal action is worth -inf.
    """
    model = read_model(env)
    if horizon is not None:
        return within(model, policy_table(policy, model), gamma, horizon)[1]
    return model.backup(chain_of(model, policy, gamma).values(), gamma)


def state_distribution(env: object, policy: Policy = None, gamma: float = 1.0) -> Floats:
    """Return the share of its steps that a policy takes from each observation.

    `policy` and `gamma` are as for `state_values`. Step t counts γ^t. If at γ = 1 an episode may
    go on forever, the result is the long-run share within such episodes.
    """
    model = read_model(env)
    chain = chain_of(model, policy, gamma)
    visits = chain.visits(model.start)
    if visits[chain.cuts].any():
        # Each closed set is entered with some chance, and then spends its time as it does
        # between two visits to the state where it was cut.
        entries = np.zeros(len(visits))
        entries[chain.cuts] = visits[chain.cuts]
        cycles = chain.visits(entries @ chain.moves)
        lengths = np.bincount(chain.part, cycles)[chain.part]
        chances = np.bincount(chain.part, entries)[chain.part]
        visits = np.divide(cycles * chances, lengths, out=np.zeros(len(visits)), where=lengths > 0)
    return np.asarray(visits / visits.sum())
