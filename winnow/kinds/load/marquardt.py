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

    From `weights` (p,), `errors` gives (n,) and `jacobian` gives their derivatives, (n, p).
    If `bayesian`, each step re-estimates α = γ / Σweights² and β = (n − γ) / Σerrors². Otherwise
    α is 0. Only the ratio α / β matters, so only it is kept.
    """
    identity = torch.eye(len(weights), dtype=weights.dtype)
    ratio, damping, effective = 1e-2 * bayesian, 1.0, float(len(weights))
    residual = errors(weights)
    for _ in range(most_steps):
        derivatives = jacobian(weights)
        curvature = (derivatives.T @ derivatives).to(weights.dtype)
        gradient = (derivatives.T @ residual.to(derivatives.dtype)).to(
            weights.dtype
        ) + ratio * weights
        cost = residual @ residual + ratio * (weights @ weights)
        while damping < 1e12:
            trial = weights - torch.linalg.solve(curvature + (ratio + damping) * identity, gradient)
            trial_residual = errors(trial)
            gain = cost - (trial_residual @ trial_residual + ratio * (trial @ trial))
            if gain > 0:
                break
            damping *= 5
        else:
            break
        weights, residual, damping = trial, trial_residual, damping / 3
        if bayesian:
            eigenvalues = torch.linalg.eigvalsh(curvature).clamp(min=0)
            effective = float((eigenvalues / (eigenvalues + ratio)).sum())
            noise = float(residual @ residual) / max(len(residual) - effective, 1)
            ratio = max(noise * effective / (float(weights @ weights) + 1e-12), 1e-9)
        if gain < tolerance * cost:
            break
    return Solution(weights, effective)
