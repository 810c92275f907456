"""Everything that can be said of the value of one series' data."""

from dataclasses import dataclass

import numpy as np

from winnow.forecaster.state import State
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import kind_of
from winnow.models.samples import Samples
from winnow.schemas.durations import EVER
from winnow.schemas.outputs import Valuation
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.source import FactSource
from winnow.valuation import experiments
from winnow.valuation.experiments import Curves
from winnow.valuation.inputs import study_of_inputs
from winnow.valuation.leaves import grower_of
from winnow.valuation.retention import Review
from winnow.valuation.revalue import main_source, review_now, valuation_message
from winnow.valuation.shapley import Budget
from winnow.valuation.study import Study


@dataclass(frozen=True)
class Appraisal:
    """A review, and the experiments that show whether its values mean anything."""

    series: Series
    samples: Samples
    study: Study
    review: Review
    message: Valuation
    day_entropies: Floats
    input_entropies: Floats
    removing_days: Curves
    adding_inputs: Curves
    noisy_label_auc: float
    learned_here: float
    """The rank correlation of the learned value model, on later days than it learnt from."""

    def expected(self) -> Floats:
        """What the screen expects of each row, in the series' unit."""
        return self.study.screen.expected * self.samples.scale

    def learned_at(self, other: "Appraisal") -> float:
        """The rank correlation of this site's value model, carried to another."""
        ours, theirs = self.review.values, other.review.values
        return experiments.learned_on_another_site(self.study, ours, other.study, theirs)


def appraise(facts: FactSource, series: Series, budget: Budget, seed: int) -> Appraisal:
    """As of its last reading. Raises UserError for a series that cannot be valued."""
    kind, as_of = kind_of(series), facts.last_arrival([own_stream(series)], EVER) or 0
    samples, found, unvalued = review_now(facts, State(), series, as_of, budget, seed)
    assert kind.retention is not None
    source, tariff = main_source(series), kind.measure.tariff(series)
    inputs = kind.retention.inputs(samples, source)
    study, _ = study_of_inputs([one for one in inputs if one.core], samples, tariff)
    wide, columns = study_of_inputs(inputs, samples, tariff)
    grower = grower_of(kind.retention.judge, samples)
    input_values = np.array([worth.value for worth in found.inputs])
    return Appraisal(
        series,
        samples,
        study,
        found,
        valuation_message(series, as_of, found, unvalued),
        experiments.day_entropies(study),
        experiments.input_entropies(wide, columns),
        experiments.removing_days(study, grower(study, seed), seed),
        experiments.adding_inputs(wide, columns, input_values, seed),
        experiments.noisy_label_auc(study, grower, budget, seed),
        experiments.learned_on_own_site(study, found.values),
    )
