"""One suite of checks, which every model of every kind must pass."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal

from tests import sites
from winnow.config import load_settings
from winnow.demo import auction
from winnow.forecaster.pool import pools_of
from winnow.forecaster.state import State
from winnow.forecaster.training_rows import pool_samples
from winnow.kinds.candidates import built_in
from winnow.kinds.registry import KINDS
from winnow.models.losses import pinball
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.models.trained import Trained, fit
from winnow.replay import store_of_files
from winnow.store.packing import pack, unpack

SERIES = {
    "farm": sites.FARM,
    "plant": sites.PLANT,
    "spot": sites.MARKET,
    **dict.fromkeys("abcdefgh", sites.CITY | {"pool": "cities"}),
    "region": sites.REGION,
    "town": sites.TOWN,
    "county": sites.TOWN | {"weeks_ahead": 4},
    "tender": {"kind": "auction", "timezone": "UTC"},
}
MODELS = [(kind, model) for kind in KINDS.values() for model in built_in(kind)]


@pytest.fixture(scope="module")
def samples_by_kind(tmp_path_factory):
    times = sites.hours("2021-01-01", 130)
    feeds = sites.wind_farm(times) | sites.spot_market(times) | sites.town(times)
    for topic, messages in sites.solar_plant(times).items():
        feeds[topic] += messages
    weeks = pd.date_range("2019", "2021-05", freq="W", tz="UTC")
    feeds["market"] += auction.messages("tender", auction.simulate(weeks, shocks={}))
    feeds["load"] += sites.town(sites.hours("2020-03-01", 420), "county")["load"]
    feeds |= sites.cities("abcdefgh", range(2005, 2021))
    feeds["consumption"] = sites.region("2012", "2021-04")
    settings, found = (
        load_settings(sites.write_site(tmp_path_factory.mktemp("m"), SERIES, feeds)),
        {},
    )
    with store_of_files(settings) as store:
        for pool in pools_of(settings):
            kind = KINDS[pool.members[0].kind]
            weekly = pool.members[0].weeks_ahead
            product = kind.schedule.products(pool.members[0])[-1 if weekly else 0]
            found[product.name if weekly else kind.name] = pool_samples(
                store.facts, State(), pool, product, sites.at("2021-06-01")
            )[0]
    return found


@pytest.fixture(scope="module", params=MODELS, ids=lambda pair: f"{pair[0].name}-{pair[1].name}")
def case(request, samples_by_kind):
    kind, model = request.param
    samples = samples_by_kind["weeks_ahead" if model.products == ("weeks_ahead",) else kind.name]
    cut = np.unique(samples.day)[-3 if kind.name == "investment" else -14]
    past, future = samples.take(samples.day < cut), samples.take(samples.day >= cut)
    features, arrays = fit(model, past, seed=1)
    return Trained(model(arrays), features), past, future


def test_it_beats_the_targets_own_spread(case):
    trained, past, future = case
    plain = np.tile(np.quantile(past.target, LEVELS), (len(future), 1))
    # Where a target is a ratio to its own recent level, its spread is already a good forecast.
    informed = trained.model.name not in ("naive", "lstm") and past.series.kind != "investment"
    allowed = 1.0 if informed else 2 if past.series.kind == "investment" else 1.15
    ours = pinball(future.target, trained.predict(future), LEVELS).mean()
    assert ours < allowed * pinball(future.target, plain, LEVELS).mean()


def test_the_same_seed_gives_the_same_arrays(case):
    trained, past, _ = case
    assert_equal(fit(type(trained.model), past, seed=1)[1], trained.model.arrays)


def test_it_forecasts_the_same_after_being_stored(case):
    trained, _, future = case
    arrays = unpack(pack({}, trained.model.arrays))[1]
    restored = replace(trained, model=type(trained.model)(arrays))
    assert_equal(restored.predict(future), trained.predict(future))


def test_a_forecast_is_the_same_to_the_last_bit_whatever_is_forecast_with_it(case):
    trained, past, future = case
    rows = Samples.pooled([past.take(past.day >= np.unique(past.day)[-8]), future])
    together, forecast = trained.predict(rows), rows.issued * 100 + rows.member
    unlabelled = replace(rows, target=np.full(len(rows), np.nan))
    for size in (1, 3):
        for some in np.array_split(np.unique(forecast), len(np.unique(forecast)) // size)[-20:]:
            own = np.isin(forecast, some)
            assert_equal(trained.predict(unlabelled.take(own)), together[own])


def test_so_is_a_forecast_of_one_interval(case):
    trained, _, future = case
    # Some models read whole days, so each forecast here is given only its first interval.
    rows = future.take(np.unique(future.issued * 100 + future.member, return_index=True)[1])
    alone = [trained.predict(rows.take([row]))[0] for row in range(len(rows))]
    assert_equal(np.array(alone), trained.predict(rows))


def test_it_copes_with_scattered_missing_values(case):
    trained, _, future = case
    holes = np.random.default_rng(0).random(future.x.shape) < 0.1
    quantiles = trained.predict(replace(future, x=np.where(holes, np.nan, future.x)))
    assert np.isfinite(quantiles).all(axis=1).mean() > 0.8


def test_it_learns_from_its_fewest_days_of_one_constant_value(case):
    trained, past, future = case
    model = type(trained.model)
    few = past.take(np.isin(past.day, np.unique(past.day)[-max(1, model.min_days) :]))
    features, arrays = fit(model, replace(few, target=np.zeros(len(few))), seed=1)
    assert np.isfinite(Trained(model(arrays), features).predict(future)).all()
