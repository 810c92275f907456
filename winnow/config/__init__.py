"""Read a settings file, or check the same tables where a program gives them."""

import sys
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from winnow.config.checks import check_feeds, check_pools, check_series
from winnow.config.implied import for_each_name, with_sisters
from winnow.config.kinds import SettingsByKind
from winnow.config.links import with_links
from winnow.config.weather import with_fetched_drivers
from winnow.schemas.errors import UserError, complaint
from winnow.schemas.settings import Settings, sqlite_path, sqlite_url
from winnow.schemas.table import Table


def load_settings(path: Path) -> Settings:
    """The settings in a file, with its paths made absolute. Raises UserError."""
    try:
        return settings_of(
            tomllib.loads(path.read_text(encoding="utf-8-sig")), path.resolve().parent
        )
    except OSError as error:
        raise UserError(
            f"{path}: {error.strerror}. `winnow init` writes a settings file."
        ) from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def settings_of(tables: dict[str, Any], folder: Path | None = None) -> Settings:
    """Checked settings. Paths and a user's own modules are in `folder`. Raises ValueError."""
    try:
        settings: Settings = SettingsByKind(**tables)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = [str(part) for part in first["loc"] if not str(part).startswith("datetime.")]
        raise ValueError(f"{'.'.join(place) or 'the file'} {complaint(first)}") from None
    if "weather" not in tables:  # A key in the environment is no wish that places be sent out.
        settings = settings.model_copy(update={"weather": None})
    # Only its makers' names go to the model hub, or a mistyped folder would fetch a stranger's.
    if settings.pretrained and not settings.pretrained.startswith(("amazon/", "autogluon/")):
        path = ((folder or Path()) / settings.pretrained).absolute()
        settings = settings.model_copy(update={"pretrained": str(path)})
    if folder is not None:
        settings = _rooted(settings, folder)
        names = [name for series in settings.series.values() for name in series.models or ()]
        if any(":" in name for name in names) and str(folder) not in sys.path:
            sys.path.append(str(folder))  # Last, so that no file there hides an installed module.
    for series in settings.series.values():
        check_series(series)
    listed, settings = settings.series.keys(), for_each_name(settings)
    check_pools(settings)
    settings = with_fetched_drivers(with_sisters(settings))
    check_feeds(settings)
    return with_links(settings, settings.series.keys() - listed)


def _rooted(settings: Settings, folder: Path) -> Settings:
    def rooted(table: Table) -> Table:
        paths = {name: folder / path for name, path in table if isinstance(path, Path)}
        return table.model_copy(update=paths)

    feeds = {name: tuple(map(rooted, getattr(settings, name))) for name in ("files", "streams")}
    store = settings.store
    if path := sqlite_path(store.url):
        store = store.model_copy(update={"url": sqlite_url(folder / path)})
    tables = {"kafka": rooted(settings.kafka), "store": store}
    weather = {"weather": settings.weather and rooted(settings.weather)}
    return settings.model_copy(update=feeds | tables | weather)
