"""The exact mean and variance of the n-step return."""

import numpy as np
from numpy.typing import ArrayLike

from agents.core.arrays import Floats
from agents.core.checks import real, reals, table_size, whole
from agents.core.policy import Policy, policy_table
from agents.exact.model import read_model


def n_step_return_moments(
    env: object, values: ArrayLike, n: int, policy: Policy = None, gamma: float = 1.0
) -> tuple[Floats, Floats]:
    """Return the mean and the variance of the 1-step to n-step returns from each observation.

    With G_0(s) = V(s) and G_k(s) = R + γ G_{k-1}(S'), both follow by recursion on k. Rewards are
    taken as the model lists them, so noise that it averages away is not counted.

    Args:
        env: An environment with a toy-text model, `P`.
        values: The table V that the returns bootstrap from.
        n: The longest return.
        policy: As for `state_values`.
        gamma: The discount.

    Returns:
        Two arrays of shape `(n, n_observations)`, whose row k - 1 is for the k-step return.
    """
    model = read_model(env)
    size, gamma = model.observations.n, real("gamma", gamma, 0, 1)
    mean, variance = reals("values", values), np.zeros(size)
    if mean.shape != (size,):
        raise ValueError(f"values must have shape ({size},), got shape {mean.shape}")
    row, chance, after, reward, terminated = model.outcomes.T
    state, discount = row.astype(int) // model.actions.n, gamma * (terminated == 0)
    chance = chance * policy_table(policy, model).flat[row.astype(int)]
    after = np.where(chance * discount > 0, after, 0).astype(int)
    means, variances = np.empty((2, *table_size(whole("n", n), size)))
    for k in range(n):
        outcome = reward + discount * mean[after]
        means[k] = np.bincount(state, chance * outcome, size)
        spread = (outcome - means[k][state]) ** 2 + discount**2 * variance[after]
        variances[k] = np.bincount(state, chance * spread, size)
        mean, variance = means[k], variances[k]
    return means, variances
