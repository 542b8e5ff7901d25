"""The network of `NeuralBandit`. Nothing else imports PyTorch."""

import numpy as np

from agents.core.arrays import Floats

try:
    import torch
except ImportError as error:
    raise ImportError(
        'NeuralBandit needs PyTorch. In a clone of gym-randomwalk, run: pip install ".[torch]"'
    ) from error


class Network:
    """One-hot context → ReLU units → a linear output for each arm.

    A ReLU on the output would leave about half of the arms without a gradient.
    """

    def __init__(self, contexts: int, hidden: int, arms: int, rng: np.random.Generator) -> None:
        def parameter(inputs: int, *shape: int) -> torch.Tensor:
            # torch.nn.Linear's starting range, drawn without PyTorch's global generator.
            start = rng.uniform(-1, 1, shape) / np.sqrt(inputs)
            return torch.tensor(start, dtype=torch.float32, requires_grad=True)

        self._w1, self._b1 = parameter(contexts, contexts, hidden), parameter(contexts, hidden)
        self._w2, self._b2 = parameter(hidden, hidden, arms), parameter(hidden, arms)
        self._adam = torch.optim.Adam([self._w1, self._b1, self._w2, self._b2], fused=True)

    def _forward(self, contexts: int | slice) -> torch.Tensor:
        # A one-hot vector times a matrix is a row of the matrix.
        return torch.relu(self._w1[contexts] + self._b1) @ self._w2 + self._b2

    def estimates(self, contexts: int | slice) -> Floats:
        """Return each arm's estimate in one context, or in a slice of them."""
        with torch.no_grad():
            return np.asarray(self._forward(contexts).numpy(), float)

    def learn(self, context: int, arm: int, reward: float, rate: float) -> None:
        """Take one step of Adam on the pulled arm's squared error."""
        with torch.inference_mode(False), torch.enable_grad():  # whatever mode the caller is in
            self._adam.zero_grad()
            ((self._forward(context)[arm] - reward) ** 2).backward()
            self._adam.param_groups[0]["lr"] = rate
            self._adam.step()
