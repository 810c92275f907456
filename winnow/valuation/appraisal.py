"""Everything that can be said of the value of one series' data."""

from dataclasses import dataclass

import numpy as np

from winnow.forecaster.state import State
from winnow.forecaster.state.retained import policy_of
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import KINDS
from winnow.models.samples import Samples
from winnow.schemas.durations import EVER
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Valuation
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.source import FactSource
from winnow.valuation import experiments
from winnow.valuation.experiments import Curves
from winnow.valuation.game import ridge_slopes
from winnow.valuation.inputs import study_of_inputs
from winnow.valuation.retention import MIN_DAYS, Review, review
from winnow.valuation.revalue import (
    main_source,
    samples_to_value,
    unvalued_days,
    valuation_message,
)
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
        """What the stand-in makes of each row, in the series' unit."""
        gram = self.study.grams[self.study.trusted].sum(axis=0)
        fitted = self.study.x @ ridge_slopes(gram, penalty=1)
        return fitted.clip(*KINDS[self.series.kind].measure.bounds) * self.samples.scale

    def learned_at(self, other: "Appraisal") -> float:
        """The rank correlation of this site's value model, carried to another."""
        ours, theirs = self.review.values, other.review.values
        return experiments.learned_on_another_site(self.study, ours, other.study, theirs)


def appraise(facts: FactSource, series: Series, budget: Budget, seed: int) -> Appraisal:
    """As of its last reading. Raises UserError for a series that cannot be valued."""
    kind = KINDS[series.kind]
    if kind.retention is None:
        raise UserError(f"{series.name}: the days of a {kind.name} series are not valued.")
    as_of = facts.last_arrival([own_stream(series)], EVER) or 0
    samples, history = samples_to_value(facts, State(), series, as_of)
    if (days := len(np.unique(samples.day))) < MIN_DAYS:
        raise UserError(
            f"{series.name} has {days} days with both readings and drivers, and {MIN_DAYS} are "
            "needed. `winnow check` says what was read."
        )
    source, tariff = main_source(series), kind.measure.tariff(series)
    found = review(
        kind.retention, samples, source, tariff, policy_of(State(), series), seed, budget
    )
    inputs = kind.retention.inputs(samples, source)
    study, _ = study_of_inputs([one for one in inputs if one.core], samples, tariff)
    wide, columns = study_of_inputs(inputs, samples, tariff)
    input_values = np.array([worth.value for worth in found.inputs])
    return Appraisal(
        series,
        samples,
        study,
        found,
        valuation_message(series, as_of, found, unvalued_days(history, samples)),
        experiments.day_entropies(study),
        experiments.input_entropies(wide, columns),
        experiments.removing_days(study, found.values, seed),
        experiments.adding_inputs(wide, columns, input_values, seed),
        experiments.noisy_label_auc(study, budget, seed),
        experiments.learned_on_own_site(study, found.values),
    )
