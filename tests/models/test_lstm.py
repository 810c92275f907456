import numpy as np
import torch
from numpy.testing import assert_allclose

from winnow.kinds.wind.lstm import run
from winnow.kinds.wind.lstm_network import DayNetwork


def test_the_forward_pass_in_numpy_is_torchs():
    torch.manual_seed(0)
    network, random = DayNetwork(hours=24, context=10, slots=96), np.random.default_rng(0)
    inputs = random.normal(size=(5, 4, 24)), random.normal(size=(5, 10))
    assert_allclose(run(network.arrays(), *inputs), network.run(*inputs), atol=1e-6)
