"""Walks, bandits and tables as Gymnasium environments. Importing this registers their ids.

Attributes:
    ENV_IDS: The id of every walk, bandit and table, for `gymnasium.make`.

Example:
    >>> import gymnasium
    >>> env = gymnasium.make("RandomWalk-v0")
    >>> env.reset(seed=0)
    (5, {})
    >>> env.step(1)
    (6, 0.0, False, False, {})
"""

from gym_randomwalk import probes
from gym_randomwalk.bandit.env import BinomialBanditEnv, GaussianBanditEnv
from gym_randomwalk.one_hot import OneHot
from gym_randomwalk.registration import register_all
from gym_randomwalk.tables.env import TabularEnv, TextGridEnv
from gym_randomwalk.walk.env import RandomWalkEnv

__all__ = [
    "ENV_IDS",
    "BinomialBanditEnv",
    "GaussianBanditEnv",
    "OneHot",
    "RandomWalkEnv",
    "TabularEnv",
    "TextGridEnv",
    "probes",
]

ENV_IDS = register_all()
