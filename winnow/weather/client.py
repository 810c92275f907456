"""Talk to Open-Meteo: keep to its limits, try again after a failure, and never show the key."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from importlib import metadata
from typing import NamedTuple, TypeVar

import httpx
import numpy as np
from pydantic import BaseModel, ValidationError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_before_delay,
)

from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.open_meteo import MODELS, TERMS, WeatherModel
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Weather
from winnow.schemas.table import did_you_mean
from winnow.timeline.arrays import Floats
from winnow.weather.allowance import FREE_LIMITS, Allowance
from winnow.weather.answers import Request

T = TypeVar("T")

_SETTLING = 10 * MINUTE
"""A run takes this long to reach all of Open-Meteo's servers."""
_NO_SUCH_RUN = (b"model run is not available", b"modelRunUnavailable")
"""The second comes as plain text with status 200, where the answer had already begun."""
_OUTSIDE_THE_AREA = b"No data is available for this location"


class Patience(NamedTuple):
    """How hard one request is tried."""

    tries: int
    seconds: int
    """No try begins later than this after the first."""


class Newest(NamedTuple):
    """A model's newest run."""

    start: int
    available_at: int


class _Meta(BaseModel):
    last_run_initialisation_time: int
    last_run_availability_time: int


class _Refusal(BaseModel):
    reason: str


class _TryAgain(Exception):
    """A failure that may pass. Its text follows the server's name."""

    def __init__(self, text: str, seconds: float = 0) -> None:
        super().__init__(text)
        self.seconds = seconds


def _without_key(record: logging.LogRecord) -> bool:
    """httpx logs each request's address, of which the key is a parameter."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            one.copy_remove_param("apikey") if isinstance(one, httpx.URL) else one
            for one in record.args
        )
    return True


logging.getLogger("httpx").addFilter(_without_key)


def address(weather: Weather, api: str) -> str:
    """Where one of Open-Meteo's APIs is, such as `api` or `single-runs-api`."""
    return weather.url or f"https://{'customer-' * bool(weather.api_key)}{api}.open-meteo.com"


class Client:
    """Its methods raise ServerAway once their patience is over, and UserError for a refusal."""

    def __init__(self, weather: Weather, patience: Patience, tell: Callable[[str], None]) -> None:
        self._weather, self._patience, self._tell = weather, patience, tell
        self._key = weather.api_key.get_secret_value() if weather.api_key else ""
        self._runs = address(weather, "single-runs-api")
        host = httpx.URL(self._runs).host
        self._name = f"The weather server {host}" if weather.url else "Open-Meteo"
        is_free = not self._key if weather.free_limits is None else weather.free_limits
        self.allowance = Allowance(
            weather.cache / "calls.db", self._runs, FREE_LIMITS if is_free else {}, tell
        )
        self._http = httpx.Client(
            timeout=weather.timeout,
            headers={"User-Agent": f"winnow/{metadata.version('gridwinnow')}"},
            trust_env=host not in ("127.0.0.1", "::1", "localhost"),  # No proxy could reach those.
        )

    def close(self) -> None:
        """Let go of the connections, and of the file of calls."""
        self._http.close()
        self.allowance.close()

    def newest(self, model: WeatherModel) -> Newest | None:
        """None where the server does not tell. Asking counts as no call."""
        found = [self._retried(self._meta, domain) for domain in model.domains]
        return min(filter(None, found), key=lambda n: (n.start, -n.available_at), default=None)

    def run(self, request: Request) -> Floats | None:
        """Its values, (places, hours, variables), or None where the server has no such run."""
        return self._retried(self._run, request)

    def _meta(self, domain: str) -> Newest | None:
        path = f"{address(self._weather, 'api')}/data/{domain}/static/meta.json"
        status, body = self._get(path, {})
        if status != httpx.codes.OK:
            return None
        meta = _whole(_Meta.model_validate_json, body)
        start = meta.last_run_initialisation_time
        return Newest(start, max(start, meta.last_run_availability_time) + _SETTLING)

    def _run(self, request: Request) -> Floats | None:
        counted_at = self._wait_for_turn(request.calls)
        query = request.query | ({"apikey": self._key} if self._key else {})
        try:
            status, body = self._get(f"{self._runs}/v1/forecast", query)
        except _TryAgain as failure:
            if not isinstance(failure.__context__, httpx.ReadError | httpx.ReadTimeout):
                self.allowance.count_as_one(counted_at)
            raise
        if status != httpx.codes.OK:
            self.allowance.count_as_one(counted_at)
        if any(words in body for words in _NO_SUCH_RUN):
            return None
        if _OUTSIDE_THE_AREA in body:
            return self._by_halves(request)
        if status != httpx.codes.OK:
            raise self._refusal(request.model, status, body)
        return _whole(request.read, body)

    def _by_halves(self, request: Request) -> Floats | None:
        """One place outside a regional model's area spoils the request for all the others."""
        if not (half := len(request.places) // 2):
            return np.full((1, request.hours, len(request.variables)), np.nan)
        parts = request.places[:half], request.places[half:]
        first, second = (self.run(replace(request, places=places)) for places in parts)
        return None if first is None or second is None else np.concatenate([first, second])

    def _wait_for_turn(self, calls: float) -> float:
        """Count the calls as soon as the limits allow them, and return when that was."""
        while seconds := self.allowance.take(calls, now := time.time()):
            until = f"allows no more calls until {stamp(int(now + seconds) + 1)}"
            if seconds > max(self._patience.seconds, MINUTE + 1):
                raise ServerAway(f"{self._name} {until}.", "weather")
            if seconds > MINUTE + 1:
                self._tell(f"{self._name} {until}. Waiting.")
            time.sleep(seconds)
        return now

    def _get(self, url: str, query: dict[str, str]) -> tuple[int, bytes]:
        """The status and body of an answer that is no passing failure."""
        body, deadline = bytearray(), time.monotonic() + self._weather.timeout
        try:
            with self._http.stream("GET", url, params=query) as answer:
                for piece in answer.iter_bytes():
                    body += piece
                    if time.monotonic() > deadline:  # httpx's own limit is on each piece.
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            raise _TryAgain(f"gave no answer within {self._weather.timeout} s") from None
        except httpx.RequestError as error:
            raise _TryAgain(f"gave no whole answer ({self._shown(str(error))})") from None
        if answer.is_server_error or answer.status_code in (408, 429):
            reason = self._reason(bytes(body))
            if seconds := _pause_asked(answer.headers.get("Retry-After", ""), reason):
                self.allowance.pause(time.time() + seconds)
            if seconds > MINUTE + 1 and seconds < self._patience.seconds:
                self._tell(f"{self._name} asks for a pause of {seconds / MINUTE:.0f} min. Waiting.")
            raise _TryAgain(f"answered {answer.status_code} ({reason})", seconds)
        return answer.status_code, bytes(body)

    def _retried(self, work: Callable[..., T], argument: object) -> T:
        retrying = Retrying(
            retry=retry_if_exception_type(_TryAgain),
            wait=_backoff,
            stop=stop_after_attempt(self._patience.tries)
            | stop_before_delay(self._patience.seconds),
            reraise=True,
        )
        try:
            return retrying(work, argument)
        except _TryAgain as failure:
            raise ServerAway(f"{self._name} {failure}.", "weather") from None

    def _refusal(self, model: str, status: int, body: bytes) -> UserError:
        reason = self._reason(body)
        if "invalid String value" in reason and model in reason:
            hint = did_you_mean(model, MODELS.keys() - {model})
            return UserError(f"{self._name} has no model {model!r}. Check weather.models.{hint}")
        if status in (401, 403) or "API key" in reason:
            cure = TERMS if "plan" in reason else "Check WINNOW_WEATHER__API_KEY."
        else:
            cure = f"Check weather.{'url' if self._weather.url else 'models'}."
        return UserError(f"{self._name} refused with {status} ({reason}). {cure}")

    def _reason(self, body: bytes) -> str:
        try:
            return self._shown(_Refusal.model_validate_json(body).reason)
        except ValidationError:  # Such as a proxy's page, which may quote the request.
            return "with no reason"

    def _shown(self, text: str) -> str:
        return (text.replace(self._key, "***") if self._key else text)[:200].rstrip(".")


def _whole(read: Callable[[bytes], T], body: bytes) -> T:
    try:
        return read(body)
    except ValueError:
        raise _TryAgain("gave an answer that is cut short, or is not what was asked for") from None


def _backoff(state: RetryCallState) -> float:
    failure = state.outcome.exception() if state.outcome else None
    return max(getattr(failure, "seconds", 0), 0.25 * 2.0**state.attempt_number)


def _pause_asked(retry_after: str, reason: str) -> float:
    """In seconds. Open-Meteo sends no Retry-After, but names the count that has to start anew."""
    if retry_after.isdecimal():
        return min(int(retry_after), DAY)
    with suppress(ValueError):
        return min(max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0), DAY)
    for word, span in (("Hourly", HOUR), ("Daily", DAY)):
        if reason.startswith(word):
            return span - time.time() % span + MINUTE
    return MINUTE if reason.startswith("Minutely") else 0
