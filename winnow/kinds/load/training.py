"""Two ways to train one layer of tanh units, apart so that only the process pool loads torch."""

import numpy as np
import torch
from torch import Tensor

from winnow.kinds.load.marquardt import levenberg_marquardt
from winnow.timeline.arrays import Floats

_BATCH, _RATE, _MOMENTUM = 64, 0.01, 0.9
_MOST_EPOCHS, _PATIENCE, _TOLERANCE = 400, 10, 1e-3


def by_marquardt(x: Floats, y: Floats, initial: Floats) -> Floats:
    """Weights fitted by Levenberg-Marquardt. `x` is (n, inputs), and its last column is 1."""
    inputs, actual = (torch.tensor(values, dtype=torch.float32) for values in (x, y))

    def errors(weights: Tensor) -> Tensor:
        return (_output(inputs, weights.float()) - actual).double()

    def jacobian(weights: Tensor) -> Tensor:
        hidden_weights, output_weights, _ = _layers(weights.float(), x.shape[1])
        hidden = torch.tanh(inputs @ hidden_weights)
        by_hidden_weight = inputs[:, :, None] * (output_weights * (1 - hidden**2))[:, None]
        return torch.cat([by_hidden_weight.flatten(1), hidden, inputs[:, -1:]], dim=1)

    return levenberg_marquardt(
        errors, jacobian, torch.tensor(initial), bayesian=True
    ).weights.numpy()


def by_backpropagation(x: Floats, y: Floats, initial: Floats, seed: int) -> Floats:
    """Weights fitted by gradient descent with momentum, until ten epochs gain under 0.1%."""
    inputs, actual = (torch.tensor(values, dtype=torch.float32) for values in (x, y))
    weights = torch.tensor(initial, dtype=torch.float32, requires_grad=True)
    optimiser, random = torch.optim.SGD([weights], _RATE, _MOMENTUM), np.random.default_rng(seed)
    least, best, stale = np.inf, initial, 0
    for _ in range(_MOST_EPOCHS):
        for rows in np.array_split(random.permutation(len(y)), len(y) // _BATCH + 1):
            optimiser.zero_grad()
            torch.autograd.backward(
                ((_output(inputs[rows], weights) - actual[rows]) ** 2).mean() / 2
            )
            optimiser.step()
        loss = float(((_output(inputs, weights.detach()) - actual) ** 2).mean())
        stale = 0 if loss < (1 - _TOLERANCE) * least else stale + 1
        if loss < least:
            least, best = loss, weights.detach().numpy().astype(float)
        if stale == _PATIENCE:
            break
    return best


def _layers(weights: Tensor, inputs: int) -> tuple[Tensor, Tensor, Tensor]:
    """Split flat weights into the hidden (inputs, units), the output (units,) and the bias."""
    units = (len(weights) - 1) // (inputs + 1)
    return weights[: inputs * units].view(inputs, units), weights[inputs * units : -1], weights[-1]


def _output(inputs: Tensor, weights: Tensor) -> Tensor:
    hidden_weights, output_weights, bias = _layers(weights, inputs.shape[1])
    return torch.tanh(inputs @ hidden_weights) @ output_weights + bias
