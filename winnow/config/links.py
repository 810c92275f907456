"""Tie series together: members, inputs, and what offers and bids read. Raises ValueError."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from winnow.config.implied import EACH
from winnow.kinds.parts.options import WITHIN_A_DAY
from winnow.kinds.parts.products import Intraday
from winnow.kinds.registry import kind_of
from winnow.schemas.links import Links, Use
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.schemas.table import did_you_mean
from winnow.timeline.grid import Grid
from winnow.trading.offers import side_of

Named = Mapping[str, Series]


def with_links(settings: Settings, unlisted: set[str]) -> Settings:
    """Each series with its `links`. `unlisted` has the names that `[series."*"]` stands for."""
    every = {name: _with_members(one, unlisted) for name, one in settings.series.items()}
    uses: dict[str, set[Use]] = defaultdict(set)
    for series in every.values():
        for setting, name, use in _names(series):
            if name not in every:
                hint = did_you_mean(name, every) or f" Add [series.{name}]."
                raise ValueError(
                    f"series.{series.name}.{setting} names an unknown series {name!r}.{hint}"
                )
            uses[name].add(use)
        if series.is_advised_later:
            uses[series.name].add("advice")
    if not uses:
        return settings
    order = _members_first(every)
    for name in reversed(order):  # A portfolio's past forecasts are the sum of its members'.
        for member in every[name].shares if "input" in uses[name] else ():
            uses[member].add("input")
    for name in order:
        series = every[name]
        beneath = {n: every[n] for n in (*series.shares, *series.inputs)}
        series = _as_its_members(series, beneath) if series.members else series
        _check_inputs(series, beneath)
        depth = max((one.links.depth + 1 for one in beneath.values()), default=0)
        every[name] = series.linked(Links(beneath, depth, frozenset(uses[name])))
    # Last, and to the series as they are so far, since two may each read the other for advice.
    advised = {name: _with_advice(one, every) for name, one in every.items()}
    return settings.model_copy(update={"series": advised})


def _with_members(series: Series, unlisted: set[str]) -> Series:
    if EACH not in series.shares:
        return series
    if not unlisted:
        raise ValueError(f'series.{series.name}.members has "*", but there is no [series."*"].')
    shares = dict.fromkeys(sorted(unlisted), series.shares[EACH]) | series.shares
    del shares[EACH]
    return series.model_copy(update={"members": shares})


def _names(series: Series) -> Iterator[tuple[str, str, Use]]:
    """Each setting that names another series, with the name and what it is read for."""
    yield from (("members", name, "member") for name in series.shares)
    yield from (("inputs", name, "input") for name in series.inputs)
    if series.offer:
        yield from (("offer", name, "advice") for name in series.offer.prices)
    if series.bid and isinstance(series.bid.quantity, str):
        yield "bid.quantity", series.bid.quantity, "advice"


def _members_first(every: Named) -> list[str]:
    beneath = {name: [*one.shares, *one.inputs] for name, one in every.items()}
    try:
        return list(TopologicalSorter(beneath).static_order())
    except CycleError as cycle:
        raise ValueError(
            f"These series read each other in a cycle: {' reads '.join(cycle.args[1][::-1])}. "
            "Take one out of the `members` or `inputs` of the one before it."
        ) from None


def _as_its_members(series: Series, members: Named) -> Series:
    """A portfolio, with what it leaves unsaid taken from its members, which must all fit it."""
    where, (first, *_) = f"series.{series.name}", members.values()
    for one in members.values():
        if kind_of(one).schedule.instants:
            raise ValueError(f"{where}.members has {one.name}, whose rounds cannot be added up.")
        if _unit(one) != _unit(first):
            raise ValueError(
                f"{where}.members has {first.name} in {_unit(first)} and {one.name} in "
                f"{_unit(one)}. Only series of one unit can be added up."
            )
    usual: dict[str, Any] = {
        "resolution": max(members.values(), key=lambda one: Grid.of(one).step).resolution,
        "gate": max(one.gate for one in members.values()),
        "days_ahead": min(one.days_ahead for one in members.values()),
        "intraday_hours": min(map(_intraday_hours, members.values())),
    }
    unsaid = {name: value for name, value in usual.items() if name not in series.model_fields_set}
    series = series.model_copy(update=unsaid | {"unit": _unit(first)})
    for one in members.values():
        if misfit := _misfit(series, one):
            raise ValueError(f"{where}.{misfit}")
    return series


def _misfit(series: Series, member: Series) -> str | None:
    """Why a member's forecasts cannot cover the portfolio's, beginning with the setting."""
    ours, theirs, of = Grid.of(series), Grid.of(member), f"that of its member {member.name}"
    if ours.months != theirs.months or ours.step % theirs.step:
        need = "be the same" if ours.months or theirs.months else "be a whole multiple of it"
        return f"resolution is {series.resolution} and {of} {member.resolution}. It must {need}."
    if series.timezone != member.timezone:
        return f"timezone differs from {of}, so their days begin at other times."
    if ours.months:
        return None
    if series.gate < member.gate:
        return f"gate is earlier than {of}, whose forecast it would not yet have."
    if series.days_ahead > member.days_ahead:
        return f"days_ahead is more than {of}."
    if series.intraday_hours > _intraday_hours(member):
        return f"intraday_hours is more than {of}."
    return None


def _check_inputs(series: Series, beneath: Named) -> None:
    product = kind_of(series).schedule.main_product
    for one in map(beneath.__getitem__, series.inputs):
        if (theirs := kind_of(one).schedule.main_product).name != product.name:
            raise ValueError(
                f"series.{series.name}.inputs has {one.name}, which is forecast as {theirs.name} "
                f"and not as {product.name}, so it says nothing of the same intervals."
            )
        _check_gate(series, "inputs", one)


def _check_gate(series: Series, setting: str, other: Series) -> None:
    is_later = other.timezone == series.timezone and other.gate > series.gate
    # One that reaches further has yesterday's forecast of the same day.
    if is_later and other.days_ahead <= series.days_ahead:
        raise ValueError(
            f"series.{series.name}.{setting} has {other.name}, whose gate is later, so its "
            "forecast would never be there in time. Move that gate, or raise its days_ahead."
        )


def _with_advice(series: Series, every: Named) -> Series:
    where = f"series.{series.name}"
    named = {name: every[name] for _, name, use in _names(series) if use == "advice"}
    if series.offer:
        prices = [named[name] for name in series.offer.prices]
        for one in prices:
            if not kind_of(one).options.takes("bid") or one.resolution not in WITHIN_A_DAY:
                raise ValueError(f"{where}.offer names {one.name}, which is no price series.")
        if len(units := {one.unit for one in prices} - {None}) > 1:
            raise ValueError(
                f"{where}.offer has prices in {' and '.join(sorted(map(str, units)))}."
            )
        if _unit(series) != "MW" or side_of(series) is None:
            raise ValueError(
                f"{where}.offer needs power that is either sold or bought. Give plants and loads "
                "weights of opposite signs."
            )
    elif named:
        (one,) = named.values()
        if _unit(one) != "MW" or series.resolution not in WITHIN_A_DAY:
            raise ValueError(
                f"{where}.bid.quantity names {one.name}. That takes a price series, and a series "
                "in MW to give each interval's MWh."
            )
        _check_gate(series, "bid.quantity", one)
    links = replace(series.links, named={**series.links.named, **named})
    return series.linked(links) if named else series


def _unit(series: Series) -> str:
    return kind_of(series).measure.unit(series)


def _intraday_hours(series: Series) -> int:
    products = kind_of(series).schedule.products(series)
    return series.intraday_hours * any(one.name == Intraday.name for one in products)
