"""The read-only API."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import BaseModel, ConfigDict, TypeAdapter

from winnow.forecaster.outcome import OFFER
from winnow.kinds.registry import kind_of
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.web.names import UnknownSeries


class SeriesEntry(BaseModel):
    """One series of the settings."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    kind: str
    description: str | None
    timezone: str
    resolution: str | None
    unit: str
    products: list[str]
    """What it is forecast as, the main product first."""

    @classmethod
    def of(cls, series: Series) -> "SeriesEntry":
        """From its settings."""
        own = series.model_dump(include=cls.model_fields.keys() - {"unit"})
        return cls(**own, unit=kind_of(series).measure.unit(series), products=_products(series))


class Missing(BaseModel):
    """There is no such series, or it has no such message yet."""

    detail: str
    near: list[str] = []


def api_routes(store: Store, settings: Settings) -> APIRouter:
    """The routes under /api."""
    routes = APIRouter(prefix="/api")
    entries = [SeriesEntry.of(series) for series in settings.series.values()]
    listed = TypeAdapter(list[SeriesEntry]).dump_json(entries)
    missing: dict[int | str, dict[str, Any]] = {404: {"model": Missing}}

    @routes.get("/series", response_model=list[SeriesEntry], operation_id="list_series")
    def list_series() -> Response:
        """Every series, in the order of the settings."""
        return Response(listed, media_type="application/json")

    @routes.get(
        "/series/{name:path}/{topic}/latest",
        response_model=reduce(or_, OUTPUTS.values()),
        responses=missing,
        operation_id="latest_message",
    )
    def latest_message(
        name: str,
        topic: Annotated[str, Path(json_schema_extra={"enum": list(OUTPUTS)})],
        product: Annotated[str | None, Query(description="For forecasts and scores.")] = None,
    ) -> Response:
        """A series' newest message on an output topic, exactly as it is sent on Kafka."""
        if name not in settings.series:
            raise UnknownSeries(name, settings.series)
        if topic not in OUTPUTS:
            raise HTTPException(
                404, f"There is no topic {topic!r}. Use one of {', '.join(OUTPUTS)}."
            )
        own = [*_products(settings.series[name]), OFFER]
        if product is not None and product not in own:
            raise HTTPException(
                404, f"There is no product {product!r}. Use one of {', '.join(own)}."
            )
        products = (
            ([product] if product else own) if "product" in OUTPUTS[topic].model_fields else [""]
        )
        if (body := store.messages.latest_body(topic, name, products)) is None:
            raise HTTPException(404, f"{name} has no message on {topic} yet.")
        return Response(body, media_type="application/json")

    return routes


def _products(series: Series) -> list[str]:
    return [product.name for product in kind_of(series).schedule.products(series)]
