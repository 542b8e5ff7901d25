"""Checks that name the mistake in your deep RL code, whatever its framework.

Attributes:
    ENV_IDS: The id of every problem that a probe trains on.

Example:
    >>> def one_step(rewards, values, next_values, terminated, truncated, gamma, lambda_):
    ...     return rewards + gamma * next_values * ~terminated - values
    >>> check_gae(one_step).ok
    False
"""

from gym_randomwalk.probes.actor import check_actor
from gym_randomwalk.probes.critic import check_critic
from gym_randomwalk.probes.env import ENV_IDS, register, table
from gym_randomwalk.probes.functions import check_gae, check_n_step
from gym_randomwalk.probes.report import Report
from gym_randomwalk.probes.tables import Table

__all__ = [
    "ENV_IDS",
    "Report",
    "Table",
    "check_actor",
    "check_critic",
    "check_gae",
    "check_n_step",
    "table",
]

register()
