"""The demo's results, in a line for each series."""

from collections.abc import Iterator, Sequence

from winnow.views.summary import Summary
from winnow.views.wording import figure, less_or_more

INTRODUCTION = (
    "La Haute Borne is a real wind farm (ENGIE, Etalab Open Licence 2.0). Its weather is ERA5\n"
    "reanalysis, not a forecast, so it scores better than a live farm. The rest is simulated."
)


def story(summaries: Sequence[Summary]) -> Iterator[str]:
    """Each kind's error against the naive forecast's, and then what that was worth."""
    first_of_each = {summary.series.kind: summary for summary in reversed(summaries)}
    for summary in sorted(first_of_each.values(), key=summaries.index):
        totals, series = summary.totals, summary.series
        assert totals is not None and summary.share_saved is not None
        error = f"off by {figure(totals.mean('mae'))} {summary.unit}"
        line = f"  {series.kind:12}{error:26}{less_or_more(summary.share_saved):>8} than naive"
        if totals.has_bids and series.bid:
            filled, asked = totals.mean("filled"), series.bid.fill_probability
            line += f"; {filled:.0%} of bids filled, {asked:.0%} asked"
        elif summary.offers:
            line += f"; offers gained {figure(summary.offers_gained)} EUR"
        elif summary.valuation:
            days = summary.valuation.samples
            pruned = sum(day.reason == "low_value" for day in days)
            line += f"; {len(days)} days valued, {pruned} pruned"
        else:
            line += f"; the {series.promised:.0%} band held {totals.mean('coverage'):.0%}"
        yield line
    farm = summaries[0]
    assert farm.money_saved is not None and farm.series.money
    saved = f"{figure(farm.money_saved)} {farm.series.money.currency}"
    yield f"In {len(farm.scores)} days the farm's errors cost {saved} less than the naive ones."
