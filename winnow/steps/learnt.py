"""What has been learnt about a series, in and out of the store. Each document has one writer."""

from dataclasses import asdict, replace

import numpy as np

from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.record import Record
from winnow.kinds.registry import KINDS
from winnow.models.model import Model
from winnow.models.trained import Trained
from winnow.schemas.series import Series
from winnow.steps.retained import pruned_days
from winnow.steps.tasks import Pool, history_shape
from winnow.store.documents import Document
from winnow.store.store import Store


def model_name(pool: Pool, product: str, model: type[Model]) -> str:
    """Where a trained model is kept."""
    return f"model/{product}/{model.name}/{pool.key}"


def read_model(store: Store, pool: Pool, product: str, model: type[Model]) -> Trained | None:
    """The newest finished model, if there is one that fits the settings."""

    def build(document: Document) -> tuple[int, Trained]:
        header, arrays = document
        features, needs = tuple(header["features"]), tuple(header["needs"])
        return header["shape"], Trained(model(arrays), features, needs)

    if not model.min_days:
        return Trained(model({}))
    shape, trained = store.documents.get(model_name(pool, product, model), build) or (None, None)
    return trained if shape == pool.shape else None


def model_names(series: Series, product: str) -> list[str]:
    """The candidates of a series, in the order in which its records hold them."""
    return [model.name for model in KINDS[series.kind].candidates(series, product)]


def record_name(origin: str, series: Series, product: str) -> str:
    """Where a record is kept. Its origin is "backtest" or "settled"."""
    return f"{origin}/{product}/{series.name}"


def record_document(series: Series, product: str, record: Record) -> Document:
    """A record as it is stored."""
    return Document({"models": model_names(series, product)}, asdict(record))


def read_record(store: Store, origin: str, series: Series, product: str) -> Record:
    """One stored record. One that was kept for other candidates says nothing of these."""
    models = model_names(series, product)
    stored = store.documents.get(record_name(origin, series, product), lambda document: document)
    if stored is None or stored.header["models"] != models:
        return Record.empty(len(models))
    return Record(**stored.arrays)


def whole_record(store: Store, series: Series, product: str) -> Record:
    """The backtest, and then the settled forecasts."""
    backtest, settled = (read_record(store, o, series, product) for o in ("backtest", "settled"))
    if len(backtest.day):
        settled = settled.take(settled.day > backtest.day[-1])
    return Record.joined([backtest, settled])


def record_in_use(store: Store, series: Series, product: str) -> Record:
    """The same without the pruned days."""
    record = whole_record(store, series, product)
    if KINDS[series.kind].shares_record:
        # A cold year or a boom moves all its months together, and says nothing of the next
        # year's bias. So such a record sets only how wide the bands are.
        record = replace(record, shares=(record.shares + 1 - record.shares[:, ::-1]) / 2)
    return record.take(~np.isin(record.day, pruned_days(store, series)))


def profile_name(series: Series, product: str) -> str:
    """Where the guard's profile of a series is kept."""
    return f"profile/{product}/{series.name}"


def profile_document(series: Series, profile: Profile) -> Document:
    """A profile as it is stored."""
    return Document({"shape": history_shape(series), "profile": profile.model_dump()}, {})


def read_profile(store: Store, series: Series, product: str) -> Profile | None:
    """What the last training saw of a series, unless the settings have since changed that."""

    def build(document: Document) -> tuple[int, Profile]:
        return document.header["shape"], Profile.model_validate(document.header["profile"])

    shape, profile = store.documents.get(profile_name(series, product), build) or (None, None)
    return profile if shape == history_shape(series) else None


def feedback_name(series: Series) -> str:
    """Where the last correction is kept."""
    return f"feedback/{series.name}"


def quality_name(series: str) -> str:
    """Where the recent count of each fault is kept."""
    return f"quality/{series}"
