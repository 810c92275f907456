"""Which series the pretrained model forecasts. It is slow, so those that gain most come first."""

from collections.abc import Iterable, Mapping

from winnow.forecaster.pool import Pool
from winnow.forecaster.state.outside import Age, Gain
from winnow.kinds.candidates import DEFAULT, PRETRAINED_MODEL
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series

_WORTHWHILE = 0.005
"""The least share of a series' loss that it must be expected to save."""
_HOPED_GAIN, _HOPE_IS_WORTH_DAYS = 0.1, 8
"""Before any record, it is hoped to save this much for each whole share of weight."""
_EVIDENCE_HALF_LIFE_DAYS = 30
_FIRST_TRIAL_DAY, _TRIAL_DAYS, _TRIAL_EVERY_DAYS = 60, 14, 180
"""A series of which nothing is hoped is still tried, once it has been in service for a while."""


def pretrained_users(pool: Pool) -> tuple[Series, ...]:
    """Its members, unless the settings, their kind or their `models` rule the model out."""
    is_named = not {DEFAULT, PRETRAINED_MODEL}.isdisjoint(pool.members[0].models or (DEFAULT,))
    return pool.members if pool.pretrained and pool.kind.pretraining and is_named else ()


def age_days(age: Age | None, at: int) -> float:
    """How many days of history a series has by now. One that was never trained has none."""
    return age.days + (at - age.at) / DAY if age else 0


def within_quota(
    every: Iterable[Series], ages: Mapping[str, Age], gains: Mapping[str, Gain], quota: int, at: int
) -> list[Series]:
    """At most `quota` of the series that may use it, the one that should gain most first."""
    hopes = {
        one.name: (_hope(one, ages.get(one.name), gains.get(one.name), at), one) for one in every
    }
    ranked = sorted(hopes, key=lambda name: (-hopes[name][0], name))
    return [hopes[name][1] for name in ranked[:quota] if hopes[name][0] >= _WORTHWHILE]


def _hope(series: Series, age: Age | None, gain: Gain | None, at: int) -> float:
    part = kind_of(series).pretraining
    assert part is not None
    if not (age and age.days):  # It may have no readings at all, so all others come first.
        return _WORTHWHILE
    hope = _HOPED_GAIN * part.share(age_days(age, at))
    if gain:
        # Old evidence fades, so that a series which was dropped gets another turn.
        days = gain.days * 0.5 ** ((at - gain.at) / DAY / _EVIDENCE_HALF_LIFE_DAYS)
        hope = (days * gain.share + _HOPE_IS_WORTH_DAYS * hope) / (days + _HOPE_IS_WORTH_DAYS)
    served = (at - age.first_trained_at) // DAY - _FIRST_TRIAL_DAY
    is_tried = served >= 0 and served % _TRIAL_EVERY_DAYS < _TRIAL_DAYS
    is_asked_for = PRETRAINED_MODEL in (series.models or ())
    return max(hope, _WORTHWHILE) if is_tried or is_asked_for else hope
