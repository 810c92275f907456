"""Training the LSTM, apart so that only the process pool loads torch."""

import numpy as np
import torch
from torch import Tensor, nn

from winnow.models.adam import Adam
from winnow.timeline.arrays import Arrays, Floats, Mask

_LSTM_UNITS, _DENSE_UNITS = 16, 96
_BATCH, _RATE = 64, 3e-3
_MOST_STEPS, _CHECK_EVERY = 600, 20
_PATIENCE = 80
"""Training ends after this many steps without a gain on the unseen days."""


class DayNetwork(nn.Module):
    """From a sequence of earlier days and the day's context, to each slot of the day."""

    def __init__(self, hours: int, context: int, slots: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(hours, _LSTM_UNITS, batch_first=True)
        self.dense = nn.Sequential(
            nn.Linear(_LSTM_UNITS + context, _DENSE_UNITS),
            nn.SiLU(),
            nn.Dropout(0.15),
            nn.Linear(_DENSE_UNITS, slots),
        )

    def forward(self, sequence: Tensor, context: Tensor) -> Tensor:
        memory = self.lstm(sequence)[0][:, -1]
        return torch.sigmoid(self.dense(torch.cat([memory, context], dim=1)))

    def run(self, sequence: Floats, context: Floats) -> Floats:
        """Shares of capacity, (days, slots)."""
        with torch.no_grad():
            return self.eval()(_tensor(sequence), _tensor(context)).numpy()

    def arrays(self) -> Arrays:
        """A copy of its weights."""
        return {name: value.numpy().copy() for name, value in self.state_dict().items()}


def train(sequence: Floats, context: Floats, target: Floats, unseen: Mask, seed: int) -> Arrays:
    """Train by least squares, and give the weights that did best on the `unseen` days.

    `sequence` is (days, 4, hours) and `context` is (days, columns). `target` is (days, slots), in
    shares of capacity, and NaN where there is no reading.
    """
    torch.manual_seed(seed)
    network = DayNetwork(sequence.shape[2], context.shape[1], target.shape[1])
    optimiser = Adam(weights := list(network.parameters()), decay=0.3)
    days, joined, known = _tensor(sequence), _tensor(context), _tensor(np.isfinite(target))
    actual, random = _tensor(np.nan_to_num(target)), np.random.default_rng(seed)
    least, best, best_step = np.inf, network.arrays(), 0
    for step in range(1, _MOST_STEPS + 1):
        rows = random.choice(np.flatnonzero(~unseen), _BATCH)
        error = network.train()(days[rows], joined[rows]) - actual[rows]
        optimiser.step(torch.autograd.grad((known[rows] * error**2).mean(), weights), _RATE)
        if step % _CHECK_EVERY == 0:
            loss = np.nanmean(
                (network.run(sequence[unseen], context[unseen]) - target[unseen]) ** 2
            )
            if loss < least:
                least, best, best_step = float(loss), network.arrays(), step
            elif step - best_step >= _PATIENCE:
                break
    return best


def _tensor(values: Floats | Mask) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)
