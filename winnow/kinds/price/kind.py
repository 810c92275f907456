"""Day-ahead prices."""

from winnow.kinds.kind import Kind
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import ClearingPrice
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.pretraining import Pretraining, days_off, driver_tables
from winnow.kinds.parts.price_limits import placeholder_days
from winnow.kinds.parts.products import DayAhead
from winnow.kinds.parts.quality import MARKET_LEVEL_LASTS, Quality
from winnow.kinds.parts.schedule import Schedule
from winnow.kinds.price.features import features
from winnow.kinds.price.linear import ForgettingRidge, Lasso
from winnow.kinds.price.naive import SimilarDay
from winnow.kinds.price.network import PriceNetwork
from winnow.kinds.price.residual import learn_weights, residual_load
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, HOUR, YEAR, OnDay, PublicationRule
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History

_MOST_DRIVERS = 3


class _ClearsAfterTheGate(Schedule):
    def publication(self, series: Series) -> PublicationRule:
        return OnDay(-1, series.gate + HOUR)


class _PriceQuality(Quality):
    def faults(self, history: History) -> dict[str, Mask]:
        return {"placeholder": placeholder_days(history)}


def _covariates(history: History, starts: Ints) -> list[Floats]:
    """Residual load and its weightiest drivers. Without any, the calendar has to stand in."""
    if not history.site:
        return [days_off(history, starts)]
    drivers = driver_tables(history, starts, list(history.site)[:_MOST_DRIVERS])
    return [residual_load(history, starts, history.as_of), *drivers][len(drivers) == 1 :]


class Price(Kind):
    """A market that clears once a day, for each interval of the next."""

    name = "price"
    topic = "market"
    field = "price"

    naive = SimilarDay
    models = (ForgettingRidge, Lasso, PriceNetwork)

    options = Options(WITHIN_A_DAY, optional=("gate", "days_ahead", "unit", "limits", "bid"))
    schedule = _ClearsAfterTheGate(DayAhead(), lookback=120 * DAY, memory=4 * YEAR, corrects=True)
    measure = ClearingPrice()
    quality = _PriceQuality(level_lasts=MARKET_LEVEL_LASTS)
    pretraining = Pretraining(_covariates, young_share=1, mature_share=0.5)
    hints = Hints(
        r"price|preis|prix|precio|\bl?b?mp\b|^rrp|^ot$|(eur|gbp|usd|[€£$]) ?/ ?mwh"
        r"|价|価格|プライス",
        header_rank=4,
        file_rank=4,
        published=("+0min", "if known only after delivery. It is taken to be out the day before"),
    )

    def learn_site(self, history: History) -> dict[str, float]:
        return learn_weights(history)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        drivers = tuple(name for name in samples.names if name.startswith("driver."))
        # Drivers that cover only part of the history are a help, and not a need.
        return "drivers", drivers if samples.lacking(drivers).mean() < 0.1 else ()


KIND = Price()
