"""Solve many lasso regressions on the same inputs at once.

The method is the alternating direction method of multipliers (ADMM), with over-relaxation.
"""

import logging

import numpy as np

from winnow.timeline.arrays import Floats

log = logging.getLogger(__name__)

_STIFFNESS_PER_PENALTY, _RELAXATION = 40, 1.8
"""These set only the speed. They took the fewest steps on PJM's prices, from 15 days to 4 years."""
_STEPS_BETWEEN_CHECKS = 10
_NEGLIGIBLE = 1e-6
"""A gradient this small passes for 0, so that a target with no penalty can converge too."""


def solve_lasso(
    gram: Floats, moment: Floats, penalty: Floats, tolerance: float = 0.1, most_steps: int = 2000
) -> Floats:
    """The slopes that minimise mean((y − x·slopes)²) / 2 + penalty·Σ|slopes|, (columns, targets).

    Args:
        gram: xᵀx / n, (columns, columns), for columns of x whose variance is near 1.
        moment: xᵀy / n, (columns, targets).
        penalty: Each target's, (targets,).
        tolerance: It stops once every slope meets the lasso's optimality condition to within
            this share of its penalty.
        most_steps: If it has not converged by then, it logs a warning and gives what it has.

    >>> solve_lasso(np.eye(2), np.array([[1.0], [0.05]]), np.array([0.1]), 1e-3).round(2)
    array([[0.9],
           [0. ]])
    """
    stiffness = max(_STIFFNESS_PER_PENALTY * float(penalty.mean()), 1e-3)
    inverse = np.linalg.inv(gram + stiffness * np.eye(len(gram)))
    # The ridge step and its over-relaxation, with what does not change worked out once.
    constant, pull = _RELAXATION * inverse @ moment, _RELAXATION * stiffness * inverse
    threshold = penalty / stiffness
    slopes, dual = np.zeros((2, *moment.shape))
    for step in range(1, most_steps + 1):
        dense = constant + pull @ (slopes - dual) + (1 - _RELAXATION) * slopes + dual
        dual = dense.clip(-threshold, threshold)
        slopes = dense - dual
        if step % _STEPS_BETWEEN_CHECKS == 0:
            violation = _violation(moment - gram @ slopes, slopes, penalty)
            if (violation <= tolerance * penalty + _NEGLIGIBLE).all():
                return slopes
    log.warning("The lasso had not converged after %d steps. Its last slopes are used.", most_steps)
    return slopes


def _violation(covariance: Floats, slopes: Floats, penalty: Floats) -> Floats:
    """How far each slope is from the Karush-Kuhn-Tucker conditions, (columns, targets).

    At the optimum, a column's `covariance` with the errors is the penalty times its slope's sign,
    and is within ±penalty where its slope is 0.
    """
    return np.where(
        slopes == 0, abs(covariance) - penalty, abs(covariance - penalty * np.sign(slopes))
    )
