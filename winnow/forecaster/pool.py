"""Series that share their models, and checksums that tell when settings outdate what was learnt."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from zlib import crc32

from pydantic_core import to_json

from winnow.kinds.kind import Kind
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings

_CHOOSES_THE_ROWS = {"name", "calendar", "holidays", "workdays", "sisters", "retention", "members"}


@dataclass(frozen=True, eq=False)
class Pool:
    """Series that share their models. By default a series is a pool of one."""

    key: str
    members: tuple[Series, ...]
    """In the order of their names."""
    pretrained: str | Literal[False] = False
    pretrained_quota: int = 0
    """These two are the settings of the same names."""

    @property
    def kind(self) -> Kind:
        """The kind of all its members."""
        return kind_of(self.members[0])

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each member's place, by its name. Models tell the members apart by it."""
        return {series.name: number for number, series in enumerate(self.members)}

    @cached_property
    def shape(self) -> int:
        """A checksum of the settings under which a stored model still makes sense."""
        return _checksum(self.members, self.members[0].shapes_models | {"name", "timezone"})

    @cached_property
    def hindcasts(self) -> list[str]:
        """For each member whose backtest another series reads, what it is read for."""
        return [
            f"{use}:{series.name}"
            for series in self.members
            for use in sorted(series.links.uses - {"advice"})
        ]

    def recipe(self, product: Product) -> int:
        """A checksum of the settings whose change makes a product's models be trained anew."""
        first = self.members[0]
        # A user's model keeps its name when its parameters change. Winnow's own have none.
        own = "".join(sorted(name for name in first.models or () if {*name} & {":", "@"}))
        return crc32(own.encode(), _checksum(self.members, _feeds_a_model(first, product)))


def pools_of(settings: Settings) -> list[Pool]:
    """The pools that the settings' series make up."""
    members = defaultdict(list)
    for _, series in sorted(settings.series.items()):
        members[pool_key(series)].append(series)
    pretrained = settings.pretrained, settings.pretrained_quota
    return [Pool(key, tuple(series), *pretrained) for key, series in members.items()]


def pool_key(series: Series) -> str:
    """That of the pool which a series is in."""
    return f"pool:{series.pool}" if series.pool else f"series:{series.name}"


def history_shape(series: Series) -> int:
    """A checksum of the settings that decide how a series' facts are read."""
    return _checksum((series,), series.shapes_history)


def valuation_recipe(series: Series, product: Product) -> int:
    """A checksum of the settings on which the value of a series' days depends."""
    return _checksum((series,), _feeds_a_model(series, product) | {"money", "objective"})


def _feeds_a_model(series: Series, product: Product) -> frozenset[str]:
    return series.shapes_models | series.shapes_history | _CHOOSES_THE_ROWS | product.settings


def _checksum(members: tuple[Series, ...], names: Set[str]) -> int:
    """Defaults are left out, so that a release with a new setting changes no sum."""
    schedule = {"retention": {"every"}}
    tables = [
        one.model_dump(include=set(names), exclude=schedule, exclude_defaults=True)
        for one in members
    ]
    chosen = [sorted((k, v) for k, v in table.items() if v != {}) for table in tables]
    return crc32(to_json(chosen))
