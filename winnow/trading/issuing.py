"""A gate's two rounds: each forecast as it goes out, and then the advice that reads several."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from winnow.forecaster.message import Prediction, Request
from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.forecaster.pool import Pool
from winnow.forecaster.portfolio.total import Total, add_up
from winnow.forecaster.predict import predict
from winnow.forecaster.sharing import shared
from winnow.forecaster.state import Key, State
from winnow.forecaster.state.shared import Advised, Latest
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import HOUR
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource
from winnow.trading.bids import bids_for, with_quantities
from winnow.trading.gaps import Gaps
from winnow.trading.offers import offer, values_of

OpenFigures = Callable[[Sequence[str]], Mapping[str, SentFigures]]
"""The figures of those of some forecasts that are still open, by their ids."""


def forecasts(
    facts: FactSource, state: State, pool: Pool, product: Product, requests: Sequence[Request]
) -> Sequence[Prediction | Total]:
    """By the pool's models or, for a portfolio, from its members' forecasts."""
    if not pool.members[0].members:
        return predict(facts, state, pool, product, requests)
    return [total for request in requests if (total := add_up(facts, state, product, request))]


def issued(state: State, pool: Pool, made: Prediction | Total) -> Outcome:
    """A forecast as it goes out: with its bids, kept for its readers, and open until settled."""
    message, figures, bids = made.message, made.figures, None
    outcome, series = Outcome([message]), pool.members[pool.numbers[message.series]]
    if message.points and series.bid and isinstance(made, Prediction):
        bids = bids_for(series.bid, made.distribution, message)
        outcome.messages += [] if series.is_advised_later else [bids]
        advised = {
            "bid": np.array([point.price for point in bids.points]),
            "best": np.array([(point.best or point).price for point in bids.points]),
        }
        figures = figures.model_copy(update=advised)
    outcome.state = shared(state, series, made, bids if series.is_advised_later else None)
    if message.points:
        outcome.opened[OpenForecast.of(message.id, series.name, message.product, figures)] = figures
    return outcome


def advice(
    facts: FactSource, state: State, every: Sequence[Series], open_figures: OpenFigures
) -> Iterator[Outcome]:
    """For each series, the offers or bids of its newest forecast, unless they have been sent.

    Bids that went without their quantity are sent again once it is there.
    """
    gaps: dict[object, Gaps] = {}
    for series in every:
        product, grid = kind_of(series).schedule.main_product.name, Grid.of(series)
        latest, last = Latest.of(state, series.name, product), state.find(Advised, series.name)
        last = last if latest and last and last.forecast_id == latest.forecast_id else None
        is_owed, lacking = last is None or last.lacking, 0
        sent = latest and is_owed and open_figures([latest.forecast_id]).get(latest.forecast_id)
        if not (latest and sent):
            yield Outcome()
            continue
        if series.offer:
            if (market := (series.offer.prices, grid, latest.issued_at)) not in gaps:
                gaps[market] = Gaps.of(facts, series, latest.issued_at)
            outcome = offer(state, series, latest, sent, gaps[market])
        elif latest.bids and series.bid:
            other = series.links.named[str(series.bid.quantity)]
            mwh = values_of(state, other, sent.start, grid).clip(0) * grid.step / HOUR
            lacking = int(np.isnan(mwh).sum())
            if last and lacking >= last.lacking:
                yield Outcome()
                continue
            source = Latest.of(state, other.name, product)
            waiting = OpenForecast.of(latest.forecast_id, series.name, product, sent)
            outcome = Outcome(
                [with_quantities(latest.bids, mwh, other.name, source)],
                opened={waiting: sent.model_copy(update={"quantity": mwh})},
                closed=[waiting.id],
            )
        else:  # It was forecast under other settings.
            outcome = Outcome()
        outcome.state[Key(Advised, series.name)] = Advised(
            forecast_id=latest.forecast_id, lacking=lacking
        )
        yield outcome
