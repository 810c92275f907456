"""Levenberg-Marquardt least squares, with MacKay's Bayesian regularisation."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


class Solution(NamedTuple):
    """The weights, and γ: how many of them the data has really settled."""

    weights: Tensor
    effective_weights: float


def levenberg_marquardt(
    errors: Callable[[Tensor], Tensor],
    jacobian: Callable[[Tensor], Tensor],
    weights: Tensor,
    bayesian: bool,
    most_steps: int = 60,
    tolerance: float = 1e-3,
) -> Solution:
    """Minimise β·Σerrors² + α·Σweights², until a step gains less than `tolerance` of it.

    If `bayesian`, each step re-estimates α = γ / Σweights² and β = (n − γ) / Σerrors². Otherwise
    α is 0. Only their ratio matters, and it is what is kept.
    """
    identity = torch.eye(len(weights), dtype=weights.dtype)
    ratio, damping, effective = 1e-2 * bayesian, 1.0, float(len(weights))
    residual = errors(weights)
    for _ in range(most_steps):
        slope = jacobian(weights)
        curvature = (slope.T @ slope).to(weights.dtype)
        gradient = (slope.T @ residual.to(slope.dtype)).to(weights.dtype) + ratio * weights
        cost = residual @ residual + ratio * (weights @ weights)
        while damping < 1e12:
            trial = weights - torch.linalg.solve(curvature + (ratio + damping) * identity, gradient)
            missed = errors(trial)
            gain = cost - (missed @ missed + ratio * (trial @ trial))
            if gain > 0:
                break
            damping *= 5
        else:
            break
        weights, residual, damping = trial, missed, damping / 3
        if bayesian:
            strength = torch.linalg.eigvalsh(curvature).clamp(min=0)
            effective = float((strength / (strength + ratio)).sum())
            noise = float(residual @ residual) / max(len(residual) - effective, 1)
            ratio = max(noise * effective / (float(weights @ weights) + 1e-12), 1e-9)
        if gain < tolerance * cost:
            break
    return Solution(weights, effective)
