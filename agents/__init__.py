"""Textbook learners for any discrete Gymnasium environment, and the tools to study them.

Attributes:
    __version__: The version of the package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from agents._version import __version__
from agents.bandits.epsilon_greedy import EpsilonGreedy
from agents.bandits.exp3 import Exp3
from agents.bandits.explore_then_commit import ExploreThenCommit
from agents.bandits.gradient import GradientBandit
from agents.bandits.kl_ucb import KLUCB
from agents.bandits.lower_bound import lai_robbins
from agents.bandits.neural import NeuralBandit
from agents.bandits.softmax import Softmax
from agents.bandits.thompson import BetaThompson, GaussianThompson
from agents.bandits.ucb import UCB
from agents.blocks.choosing import SoftmaxSampler, draw, epsilon_greedy, greatest, greedy, softmax
from agents.blocks.estimates import step_size
from agents.blocks.traces import Traces
from agents.blocks.window import Window
from agents.control.double_q_learning import DoubleQLearning
from agents.control.dyna_q import DynaQ
from agents.control.expected_sarsa import ExpectedSarsa
from agents.control.monte_carlo import MonteCarloControl
from agents.control.n_step_sarsa import NStepSarsa
from agents.control.q_learning import QLearning
from agents.control.sarsa_lambda import SarsaLambda
from agents.core.agent import Agent
from agents.core.fields import setting, table
from agents.core.schedule import Schedule
from agents.prediction import features
from agents.prediction.batch import BatchMonteCarlo, BatchTD
from agents.prediction.lambda_return import LambdaReturn
from agents.prediction.monte_carlo import MonteCarlo
from agents.prediction.n_step_td import NStepTD
from agents.prediction.td_lambda import TDLambda
from agents.prediction.true_online import TrueOnlineTDLambda

if TYPE_CHECKING:
    from agents.diagnosis.diagnose import diagnose
    from agents.diagnosis.report import Report
    from agents.exact.dense import model_arrays
    from agents.exact.evaluation import action_values, state_distribution, state_values
    from agents.exact.optimal import optimal_policy, optimal_values
    from agents.exact.planning import policy_evaluation, policy_iteration, value_iteration
    from agents.exact.returns import n_step_return_moments
    from agents.pictures import plot_values
    from agents.plotting import plot
    from agents.running.train import train
    from agents.sweeping.sweep import sweep

__all__ = [
    "KLUCB",
    "UCB",
    "Agent",
    "BatchMonteCarlo",
    "BatchTD",
    "BetaThompson",
    "DoubleQLearning",
    "DynaQ",
    "EpsilonGreedy",
    "Exp3",
    "ExpectedSarsa",
    "ExploreThenCommit",
    "GaussianThompson",
    "GradientBandit",
    "LambdaReturn",
    "MonteCarlo",
    "MonteCarloControl",
    "NStepSarsa",
    "NStepTD",
    "NeuralBandit",
    "QLearning",
    "Report",
    "SarsaLambda",
    "Schedule",
    "Softmax",
    "SoftmaxSampler",
    "TDLambda",
    "Traces",
    "TrueOnlineTDLambda",
    "Window",
    "__version__",
    "action_values",
    "diagnose",
    "draw",
    "epsilon_greedy",
    "features",
    "greatest",
    "greedy",
    "lai_robbins",
    "model_arrays",
    "n_step_return_moments",
    "optimal_policy",
    "optimal_values",
    "plot",
    "plot_values",
    "policy_evaluation",
    "policy_iteration",
    "setting",
    "softmax",
    "state_distribution",
    "state_values",
    "step_size",
    "sweep",
    "table",
    "train",
    "value_iteration",
]

# These need SciPy, xarray, joblib or Matplotlib, so they load when first used.
_LAZY = {
    "Report": "diagnosis.report",
    "action_values": "exact.evaluation",
    "diagnose": "diagnosis.diagnose",
    "model_arrays": "exact.dense",
    "n_step_return_moments": "exact.returns",
    "optimal_policy": "exact.optimal",
    "optimal_values": "exact.optimal",
    "plot": "plotting",
    "plot_values": "pictures",
    "policy_evaluation": "exact.planning",
    "policy_iteration": "exact.planning",
    "state_distribution": "exact.evaluation",
    "state_values": "exact.evaluation",
    "sweep": "sweeping.sweep",
    "train": "running.train",
    "value_iteration": "exact.planning",
}

if not TYPE_CHECKING:  # Otherwise a type checker would accept any name.

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'agents' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"agents.{_LAZY[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
