"""AdamW on torch's own kernel. `torch.optim.AdamW` first spends a second loading a compiler."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Adam:
    """Moves tensors against their gradients, and shrinks them by `decay` times the rate."""

    def __init__(self, tensors: Sequence[Tensor], decay: float) -> None:
        self._tensors, self._decay = list(tensors), decay
        self._means = [torch.zeros_like(tensor) for tensor in tensors]
        self._squares = [torch.zeros_like(tensor) for tensor in tensors]
        self._steps = [torch.zeros(()) for _ in tensors]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], rate: float) -> None:
        """One step at this learning rate, given each tensor's gradient."""
        adamw(
            self._tensors,
            [gradient.contiguous() for gradient in gradients],
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )
