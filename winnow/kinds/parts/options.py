"""Which settings a series of one kind may have."""

from dataclasses import dataclass

from winnow.schemas.series import Series

WITHIN_A_DAY = ("5min", "10min", "15min", "20min", "30min", "1h")
_FOR_EVERY_KIND = (
    "name", "kind", "timezone", "resolution", "drivers", "inputs", "quantiles", "objective",
    "models", "calendar", "holidays", "workdays", "pool", "published", "description",
    "latitude", "longitude",
)  # fmt: skip


@dataclass(frozen=True)
class Options:
    """`required` and `optional` name fields of `Series`, beside those that every kind takes."""

    resolutions: tuple[str | None, ...]
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    """Those that other kinds all take, and this one does not."""
    table: type[Series] = Series
    """A subclass of `Series`, where the kind has settings that no other kind knows."""

    def takes(self, setting: str) -> bool:
        """Whether a series of this kind may have that setting."""
        own = self.table.model_fields.keys() - Series.model_fields.keys()
        taken = (*_FOR_EVERY_KIND, *self.required, *self.optional, *own)
        return setting in taken and setting not in self.without
