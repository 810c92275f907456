"""The plug for load."""

from winnow.models.kind import WITHIN_A_DAY, Kind
from winnow.models.load.naive import SameTimeLastWeek
from winnow.models.products import DayAhead, Product
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR, YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.quality import in_another_unit, stuck


class Load(Kind):
    """The demand of a grid or a customer base."""

    name = "load"
    topic = "load"
    field = "power_mw"
    resolutions = WITHIN_A_DAY
    optional = ("gate", "days_ahead", "intraday_hours", "retention", "money")

    naive = SameTimeLastWeek
    lookback = 30 * DAY
    memory = 3 * YEAR

    def products(self, series: Series) -> tuple[Product, ...]:
        return (DayAhead(),)

    def unit(self, series: Series) -> str:
        return "MW"

    def loss_unit(self, series: Series) -> tuple[str, float]:
        return "MWh", Grid.of(series).step / HOUR

    def faults(self, history: History) -> dict[str, Mask]:
        values = history.readings.final().value
        return {
            "stuck_meter": stuck(values, history.grid.step),
            "wrong_unit": in_another_unit(values),
        }

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        def earlier(days: Ints) -> Floats:
            times = history.grid.days_earlier(targets.start, days)
            return history.readings.at(times, targets.issued)

        return {
            "load-week": earlier(((targets.lead + 1) // 7 + 1) * 7),
            "load-day": earlier(targets.lead + 2),
            "load-last": history.readings.latest(targets.start, targets.issued, self.lookback)[1],
        }
