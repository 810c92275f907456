"""What the weights of competing models must do, whatever the constants are."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import mean_pinball_loss

from winnow.forecaster.blending import mixture_losses, mixtures, weights
from winnow.models.model import LEVELS

EVERY = np.ones(3, bool)


def after(days, each_models_loss, present=EVERY):
    """The weights, where every day a mixture lost the mean of what its models did."""
    losses = np.tile(mixtures(3) @ each_models_loss, (days, 1))
    return weights(losses, np.ones(days), present)


def test_a_mixtures_loss_is_scikit_learns_pinball_over_every_other_decile():
    random = np.random.default_rng(0)
    quantiles, actual = np.sort(random.normal(size=(2, 20, len(LEVELS)))), random.normal(size=20)
    for shares, loss in zip(
        mixtures(2), mixture_losses(quantiles, actual).mean(axis=0), strict=True
    ):
        mixed = dict(zip(LEVELS, np.average(quantiles, axis=0, weights=shares).T, strict=True))
        theirs = [mean_pinball_loss(actual, mixed[q], alpha=q) for q in (0.1, 0.3, 0.5, 0.7, 0.9)]
        assert loss == pytest.approx(np.mean(theirs))


def test_without_a_record_the_trained_models_share_all_the_weight():
    assert_allclose(after(0, [1, 1, 1]), [0, 0.5, 0.5])


def test_the_better_model_gains_weight_as_the_days_add_up():
    first, later, last = (after(days, [2, 1, 1.1])[1] for days in (1, 10, 300))
    assert 0.5 < first < later < last == 1


def test_the_naive_model_wins_where_it_keeps_being_best():
    assert_allclose(after(200, [1, 1.3, 1.3]), [1, 0, 0])


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_weights_do_not_depend_on_the_unit_of_the_loss(unit):
    losses = np.array([2, 1, 1.1])
    assert_allclose(after(10, unit * losses), after(10, losses), atol=1e-6)


def test_an_absent_model_gets_no_weight_however_good_it_was():
    assert_allclose(after(50, [2, 1, 1.5], np.array([True, False, True])), [0, 0, 1])
