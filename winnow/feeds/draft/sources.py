"""Add a table's drivers to a draft, as one source or several."""

from dataclasses import dataclass, field

from winnow.feeds.draft.contents import Contents
from winnow.feeds.draft.draft import Draft, Where
from winnow.feeds.draft.drivers import Drivers, describe_issue, describe_values, time_columns
from winnow.feeds.draft.places import weather_places
from winnow.feeds.draft.series import EVERY_NAME, DraftSeries
from winnow.feeds.draft.toml import Section
from winnow.feeds.draft.words import slug
from winnow.schemas.errors import UserError


@dataclass
class Sources:
    """Keeps one file's values from replacing another's."""

    draft: Draft
    _said: dict[str, set[tuple[str, int]]] = field(default_factory=dict)
    """The names of values and the days that each source has so far."""

    def add_weather(self, table: Contents, drivers: Drivers) -> None:
        """Add a table that has only drivers. Each place in it is a source."""
        sample, keys, series = table.sample, table.keys, self.draft.series
        if len(keys) == 1 and (names := set(sample.cells(keys[0]))) <= series.keys():
            self.add_by_column(table, drivers, "weather", {}, keys[0], sorted(names))
            return
        named = [
            one for name, one in series.items() if f"_{name}_" in f"_{slug(sample.path.stem)}_"
        ]
        owner, *others = named or series.values()
        main = "weather" if owner.name == EVERY_NAME else owner.name
        places, left_out = weather_places(sample, keys)
        for number, (place, where) in enumerate(places.items()):
            source = f"{main}.{place}" if number else main
            feed = self.add(table, drivers, "weather", where, owner, source)
            if others and not number:
                feed.ask(
                    f"this is taken as {owner.name}'s weather. Others can name it in `drivers`"
                )
            if left_out and not number:
                feed.ask(f"of its places, the {left_out} farthest from the middle are left out")

    def add(
        self,
        table: Contents,
        drivers: Drivers,
        topic: str,
        where: Where,
        owner: DraftSeries,
        source: str,
    ) -> Section:
        """Add a feed for each weather model, of which the first is `source`. Gives that feed."""
        feeds = []
        for number, (model, values) in enumerate(drivers.by_model.items()):
            name = f"{source}.{model}" if number else source
            # A series' own name is then that of the weather which is fetched.
            if self.draft.place and topic == "weather":
                name = f"{source}.file" + f".{model}" * bool(number)
            # Two files of one source often share the day on which one ends.
            said = {(value, day) for value in values for day in table.timing.days.tolist()}
            if 2 * len(said & self._said.get(name, set())) > len(said):
                name += f".{slug(table.sample.path.stem)}"
            self._said.setdefault(name, set()).update(said)
            owner.add_source(name)
            feeds.append(feed := self.draft.add_feed(table, topic, where))
            feed.set("source", name, model)
            self._describe(feed, table, drivers, model, {})
        return feeds[0]

    def add_by_column(
        self, table: Contents, drivers: Drivers, topic: str, where: Where, by: int, names: list[str]
    ) -> None:
        """Add one feed, whose column `by` names the series that each row drives."""
        if self.draft.place and topic == "weather":
            raise UserError(
                f"{table.sample.path.name} has the weather of each series already. "
                "Omit --latitude and --longitude, or that weather."
            )
        for name in names:
            self.draft.series[name].add_source(name)
        feed, (model, *others) = self.draft.add_feed(table, topic, where), drivers.by_model
        self._describe(feed, table, drivers, model, {"source": table.sample.name(by)})
        if others:
            feed.ask(f"only {model} is read, and not {', '.join(others)}")

    def _describe(
        self, feed: Section, table: Contents, drivers: Drivers, model: str, named: dict[str, object]
    ) -> None:
        feed.set("columns", time_columns(table.sample, table.timing) | named)
        describe_values(feed, table.sample, drivers, model)
        describe_issue(feed, table.sample, table.timing, drivers, self.draft.zone)
