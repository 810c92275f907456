"""The fetched weather of one run of `winnow forecast`."""

from dataclasses import dataclass, field

from winnow.feeds.pieces import piece_from
from winnow.progress import Show
from winnow.schemas.outputs import Bids, Forecast, ForecastWarning, Offers, Output
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Archive, Piece


@dataclass(frozen=True)
class FetchedWeather:
    """All empty without `[weather]`."""

    history: Piece = field(default_factory=dict)
    """The runs of past gates. They are the same whenever and however often the command is run."""
    newest: Piece = field(default_factory=dict)
    """The run to forecast from. It is not remembered, so its going is no change of the past."""
    warnings: dict[str, str] = field(default_factory=dict)
    """By series, where the server failed."""

    @classmethod
    def of(
        cls, settings: Settings, files: Archive, at: int | None, now: int, show: Show
    ) -> "FetchedWeather":
        """Fetch what is lacking. A server that does not answer is waited for only once."""
        if settings.weather is None:
            return cls()
        from winnow.weather.client import Patience
        from winnow.weather.for_files import WeatherForFiles

        patience = Patience(tries=3, seconds=settings.weather.timeout)
        with WeatherForFiles(settings, files, now, patience, show) as weather:
            newest = piece_from(weather.for_a_forecast(at))
            return cls(piece_from(weather.for_learning()), newest, weather.warnings())

    @property
    def newest_at(self) -> int:
        """When the newest run came out."""
        return max((int(facts.available_at.max()) for facts in self.newest.values()), default=0)

    def warned(self, messages: list[Output]) -> list[Output]:
        """The forecasts and bids, with a warning on those whose weather could not be fetched."""
        changed: dict[str, Forecast] = {}
        result = []
        for message in messages:
            if isinstance(message, Forecast) and (text := self.warnings.get(message.series)):
                warnings = [*message.warnings, ForecastWarning(code="feed_silent", message=text)]
                changed[message.id] = message.model_copy(update={"warnings": warnings}).sealed()
                message = changed[message.id]
            elif isinstance(message, Bids | Offers) and (
                forecast := changed.get(message.forecast_id)
            ):
                warnings = [*message.warnings, forecast.warnings[-1]]
                own = {"forecast_id": forecast.id, "warnings": warnings}
                message = message.model_copy(update=own)
            result.append(message)
        return result
