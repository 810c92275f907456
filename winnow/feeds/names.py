"""The names of the series that files hold."""

from winnow.feeds.feed_tables import table_of
from winnow.feeds.files import paths_of
from winnow.feeds.formats.documents import records_table
from winnow.feeds.formats.headers import folded
from winnow.feeds.mapping.layouts import TableLayout, among, label
from winnow.schemas.errors import UserError
from winnow.schemas.mapping import FileFeed


def names_in(feed: FileFeed) -> dict[str, str]:
    """Each name in the series column of a row with a time, as first spelt, by its folded form."""
    names: dict[str, str] = {}
    times = feed.columns.get("start", ("start",))
    for path in paths_of(feed):
        try:
            layout = TableLayout(table_of(feed, path) or records_table(path))
            name, time = (
                layout.find(feed.columns.get("series", ("series",))[0]),
                layout.find(times[0]),
            )
            tests = [
                (among(choices), layout.find(column)) for column, choices in feed.where.items()
            ]
            for row in layout.rows():
                if (
                    label(name(row))
                    and label(time(row))
                    and all(test(get(row)) for test, get in tests)
                ):
                    names.setdefault(folded(label(name(row))), label(name(row)))
        except (OSError, ValueError) as error:
            raise UserError(f"{path.name}: {error}") from None
    return names
