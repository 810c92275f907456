"""Read a settings file."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from winnow.config.checks import check_feeds, check_pools, check_series
from winnow.config.implied import for_each_name, with_sisters
from winnow.schemas.errors import UserError, complaint
from winnow.schemas.series import Table
from winnow.schemas.settings import Settings, sqlite_path, sqlite_url


def load_settings(path: Path) -> Settings:
    """The settings in a file, with its paths made absolute. Raises UserError."""
    try:
        settings = Settings(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
        for series in settings.series.values():
            check_series(series)
        settings = for_each_name(_rooted(settings, path.resolve().parent))
        check_pools(settings)
        settings = with_sisters(settings)
        check_feeds(settings)
    except OSError as error:
        raise UserError(
            f"{path}: {error.strerror}. `winnow init` writes a settings file."
        ) from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = [str(part) for part in first["loc"] if not str(part).startswith("datetime.")]
        raise UserError(f"{path}: {'.'.join(place) or 'the file'} {complaint(first)}") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    return settings


def _rooted(settings: Settings, folder: Path) -> Settings:
    def rooted(table: Table) -> Table:
        paths = {name: folder / path for name, path in table if isinstance(path, Path)}
        return table.model_copy(update=paths)

    feeds = {name: tuple(map(rooted, getattr(settings, name))) for name in ("files", "streams")}
    store = settings.store
    if path := sqlite_path(store.url):
        store = store.model_copy(update={"url": sqlite_url(folder / path)})
    return settings.model_copy(update=feeds | {"kafka": rooted(settings.kafka), "store": store})
