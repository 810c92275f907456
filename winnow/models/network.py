"""Small feed-forward networks that give quantiles, trained side by side and averaged."""

from itertools import pairwise
from typing import ClassVar

import numpy as np

from winnow.models.model import LEVELS, Model
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.models.scaling import moments, standardised
from winnow.timeline.arrays import Arrays, Floats

_WIDTH = 48
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 128, 6e-3, 0.1
_LAYERS = 3
_LEVELS_DOWN = LEVELS.astype(np.float32)[:, None]


class QuantileNetwork(Model):
    """Trained in torch on the pinball loss. Forecasts use numpy, so a gate never loads torch."""

    members: ClassVar[int] = 8
    """How many networks are averaged."""
    effort: ClassVar[int] = 7
    """Training steps for each square root of the rows."""
    rows_a_day: ClassVar[float] = np.inf
    """Beyond this many, a day's rows say nothing new, and earn no more steps."""
    most_days: ClassVar[float] = np.inf
    """Days beyond this many earn no more steps. It suits a network that forgets old ones."""
    smooth: ClassVar[bool] = False
    """SiLU units in place of ReLU ones, which leaves out fine detail."""
    sparsity: ClassVar[float] = 0.003
    """A group-lasso penalty on each input's weights, which drops inputs that do not help."""
    half_life_days: ClassVar[float] = np.inf
    """How fast old days are forgotten."""
    bounds: tuple[float, float] = (-np.inf, np.inf)
    """The lowest and highest target that is possible."""

    @classmethod
    def jitter(cls, name: str) -> float:
        """The noise that training adds to an input, in its standard deviations."""
        return 0.1

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        arrays: Arrays = moments(samples.x) | {"sites": np.unique(samples.member)}
        x = _inputs(samples, arrays)
        jitter = np.zeros(x.shape[1], np.float32)
        jitter[: len(samples.names)] = [cls.jitter(name) for name in samples.names]
        weight = 0.5 ** ((samples.day.max() - samples.day) / cls.half_life_days)
        rows = min(len(x), cls.rows_a_day * samples.series_days())
        rows *= min(1, cls.most_days / len(np.unique(samples.day)))
        steps = int(np.clip(cls.effort * np.sqrt(rows), 200, 300 * cls.effort))
        y = samples.target.astype(np.float32)
        return arrays | cls._train(x, y, weight, jitter, steps, seed)

    @classmethod
    def _train(
        cls, x: Floats, y: Floats, weight: Floats, jitter: Floats, steps: int, seed: int
    ) -> Arrays:
        """Train all members at once. Gives `layer0` to `layer2` (weights) and 3 to 5 (biases).

        `x` is (n, inputs) and `y` is (n,). Rows are drawn in proportion to `weight` (n,), and
        `jitter` (inputs,) is the standard deviation of the noise added to each input.
        """
        import torch

        from winnow.models.adam import Adam

        random = np.random.default_rng(seed)
        shapes = list(pairwise([x.shape[1], _WIDTH, _WIDTH, len(LEVELS)]))
        initial = [random.normal(0, 0.7 / a**0.5, (cls.members, a, b)) for a, b in shapes]
        initial += [np.zeros((cls.members, 1, b)) for _, b in shapes]
        initial[-1] += np.quantile(y, LEVELS)
        # Transposed, so that a batch's rows lie along the last axis, where products are quickest.
        tensors = [torch.from_numpy(a.mT.astype(np.float32, order="C")) for a in initial]
        weights, biases = tensors[:_LAYERS], tensors[_LAYERS:]
        of_weights, of_biases = Adam(weights, _WEIGHT_DECAY), Adam(biases, decay=0)
        rates = np.interp(np.arange(steps) / steps, [0, 0.15, 1], [0.04, 1, 0]) * _LEARNING_RATE
        activation = torch.nn.functional.silu if cls.smooth else torch.relu
        rows = cls.members * _BATCH
        noise = random.standard_normal((4 * rows, x.shape[1]), np.float32) * jitter
        drawn = random.choice(len(x), 200_000, p=weight / weight.sum())
        for tensor in tensors:
            tensor.requires_grad_()
        for rate in rates.tolist():
            batch, offset = drawn[random.integers(len(drawn), size=rows)], random.integers(3 * rows)
            inputs = x.take(batch, axis=0) + noise[offset : offset + rows]
            out = torch.from_numpy(inputs.reshape(cls.members, _BATCH, -1).mT)
            for layer in range(_LAYERS):
                out = torch.baddbmm(
                    biases[layer], weights[layer], activation(out) if layer else out
                )
            slope = cls._loss_slope(out.detach().numpy(), y[batch].reshape(cls.members, 1, -1))
            # Through a sum, since torch would import sympy to check a slope that it was handed.
            gradients = torch.autograd.grad((out * torch.from_numpy(slope)).sum(), tensors)
            first = weights[0].detach()
            sizes = (first * first).sum(dim=1, keepdim=True).sqrt_().add_(1e-6)
            gradients[0].addcdiv_(first, sizes, value=cls.sparsity)
            of_weights.step(gradients[:_LAYERS], rate)
            of_biases.step(gradients[_LAYERS:], rate)
        layers = [np.ascontiguousarray(tensor.detach().numpy().mT) for tensor in tensors]
        return {f"layer{n}": layer for n, layer in enumerate(layers)}

    @classmethod
    def _loss_slope(cls, quantiles: Floats, actual: Floats) -> Floats:
        """The gradient of the mean pinball loss by `quantiles` (members, levels, batch)."""
        low, high = cls.bounds
        # Past a bound that the reading has reached too, a quantile is clipped and not wrong.
        clipped = (quantiles < low) & (actual <= low + 0.002)
        clipped |= (quantiles > high) & (actual >= high - 0.002)
        return ((quantiles > actual) - _LEVELS_DOWN) * ~clipped / _BATCH

    def predict(self, samples: Samples) -> Floats:
        out = _inputs(samples, self.arrays)
        for layer in range(_LAYERS):
            if layer:
                out = out * (1 + np.tanh(out / 2)) / 2 if self.smooth else np.maximum(out, 0)
            out = times(out, self.arrays[f"layer{layer}"]) + self.arrays[f"layer{layer + _LAYERS}"]
        return out.clip(*self.bounds).mean(axis=0)


def _inputs(samples: Samples, arrays: Arrays) -> Floats:
    """Standardised features, and a 0/1 column for each site of a pool, (n, features + sites)."""
    x = standardised(samples.x, arrays, 5)
    return np.c_[x, samples.member[:, None] == arrays["sites"]].astype(np.float32)
