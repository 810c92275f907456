"""A stand-in for Open-Meteo on loopback, written from its source and spec. Its weather is made up.

    def weather(model, run, place, variable, times):
        return 8 + np.sin(times / 40_000)

    with OpenMeteo(weather) as server:
        sites.write_site(folder, series, feeds, weather=server.settings)

`run` and `times` are seconds since 1970, and `place` is (latitude, longitude). The function gives a
number or one for each time, in m/s, °C, hPa, %, W/m², mm or m, with NaN for a null. None means
that the model lacks the variable. It gives radiation at an instant: the server itself takes the
mean of the hour before.
"""

import json
import re
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np

HOUR = 3600
DOMAINS = {"ecmwf_ifs": "ecmwf_ifs", "icon_global": "dwd_icon", "icon_d2": "dwd_icon_d2"}
"""Each model that it has, and the folder of its meta.json."""
_UNITS = {
    "wind_speed": "m/s",
    "wind_direction": "°",
    "temperature": "°C",
    "relative_humidity": "%",
    "cloud_cover": "%",
    "surface_pressure": "hPa",
    "radiation": "W/m²",
    "precipitation": "mm",
    "snow_depth": "m",
}
_SPEEDS = {"ms": ("m/s", 1), "kmh": ("km/h", 3.6), "mph": ("mp/h", 2.23694), "kn": ("kn", 1.94384)}


def steady(model, run, place, variable, times):
    """Plausible, and the same everywhere and always."""
    return 1000 if variable == "surface_pressure" else 10


class Refusal(Exception):
    """Raised with a status and a reason, also by a weather function."""


class OpenMeteo(ThreadingHTTPServer):
    """Each model runs every six hours, and a run comes out `delay` seconds after its start."""

    def __init__(self, weather=steady, delay=6 * HOUR, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.weather, self.delay, self.key = weather, delay, key
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"provider": "open-meteo", "url": self.url}
        """The `[weather]` table that leads here."""
        self.now = time.time
        self.missing = set()
        """The starts of the runs that the archive lacks."""
        self.wind_unit = None
        """Such as "kmh", to answer in that whatever is asked for."""
        self.faults = []
        """What becomes of the next requests for runs: None for an answer, "silence", "drip", "cut",
        "half", "late_refusal", or (status, reason, headers)."""
        self.asked, self.paths = [], []
        """The parameters of each request for a run, and the path of every request."""
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def newest(self):
        """The start of the newest run that is out."""
        return int(self.now() - self.delay) // (6 * HOUR) * 6 * HOUR

    @property
    def runs_asked(self):
        return [query["run"] for query in self.asked]

    def meta(self, path):
        found = re.fullmatch(r"/data/(\w+)/static/meta\.json", path)
        if not found or found[1] not in DOMAINS.values():
            raise Refusal(404, "Not Found")
        return {
            "last_run_initialisation_time": self.newest,
            "last_run_modification_time": self.newest + self.delay - 120,
            "last_run_availability_time": self.newest + self.delay,
            "temporal_resolution_seconds": HOUR,
            "update_interval_seconds": 6 * HOUR,
        }

    def forecast(self, query):
        if self.key and "apikey" not in query:
            raise Refusal(401, "API key required. Please add &apikey= to the URL.")
        if self.key and query["apikey"] != self.key:
            raise Refusal(400, "The supplied API key is invalid.")
        if "run" not in query:
            raise Refusal(400, "Parameter 'run' is required")
        for name in query.keys() & {"start_date", "end_date"}:
            raise Refusal(400, f"Parameter '{name}' must not be set")
        if (model := query["models"]) not in DOMAINS:
            raise Refusal(400, f"Cannot initialize MultiDomains from invalid String value {model}")
        run = int(datetime.strptime(query["run"] + "Z", "%Y-%m-%dT%H:%M%z").timestamp())
        begins = (2024, 3, 14) if model == "ecmwf_ifs" else (2026, 4, 2)
        is_kept = datetime(*begins, tzinfo=UTC).timestamp() <= run <= self.newest
        if not is_kept or run % (6 * HOUR) or run in self.missing:
            which = f"Model: {model}, run: {query['run']}Z"
            raise Refusal(400, f"The requested model run is not available. {which}")
        hours = int(query.get("forecast_hours", 24 * int(query.get("forecast_days", 7))))
        times = run + HOUR * np.arange(hours)
        stamps = times.astype("datetime64[s]").astype("datetime64[m]").astype(str).tolist()
        latitudes, longitudes = (map(float, query[n].split(",")) for n in ("latitude", "longitude"))
        answers = []
        for number, place in enumerate(zip(latitudes, longitudes, strict=True)):
            units, hourly = {"time": "iso8601"}, {"time": stamps}
            for name in query["hourly"].split(","):
                units[name], hourly[name] = self._column(query, run, place, name, times)
            where = {"latitude": place[0], "longitude": place[1], "elevation": 0.0}
            where |= {"location_id": number} if number else {}
            clock = {"utc_offset_seconds": 0, "timezone": "GMT", "generationtime_ms": 0.1}
            answers.append(where | clock | {"hourly_units": units, "hourly": hourly})
        return answers if len(answers) > 1 else answers[0]

    def _column(self, query, run, place, name, times):
        unit = next((unit for word, unit in _UNITS.items() if word in name), None)
        if unit is None:
            raise Refusal(
                400, f"Cannot initialize ForecastVariable from invalid String value {name}"
            )
        is_mean = unit in ("W/m²", "mm")
        before = np.arange(5, 60, 10) * 60 if is_mean else [0]
        samples = [self.weather(query["models"], run, place, name, times - ago) for ago in before]
        if samples[0] is None:
            return "undefined", [None] * len(times)
        values = np.mean([np.broadcast_to(one, len(times)) for one in samples], axis=0)
        if is_mean:
            values[0] = np.nan
        if unit == "m/s":
            unit, factor = _SPEEDS[self.wind_unit or query.get("wind_speed_unit", "kmh")]
            values *= factor
        return unit, [value if value == value else None for value in values.round(2).tolist()]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        query, fault, status, headers = dict(parse_qsl(address.query)), None, 200, {}
        server.paths.append(address.path)
        if is_forecast := address.path == "/v1/forecast":
            server.asked.append(query)
            fault = server.faults.pop(0) if server.faults else None
        try:
            if isinstance(fault, tuple):
                headers = fault[2]
                raise Refusal(*fault[:2])
            answer = server.forecast(query) if is_forecast else server.meta(address.path)
        except Refusal as refusal:
            status, answer = refusal.args[0], {"error": True, "reason": refusal.args[1]}
        self._send(status, headers, json.dumps(answer, ensure_ascii=False).encode(), fault)

    def _send(self, status, headers, body, fault):
        self.close_connection = fault in ("silence", "drip", "cut") or self.server.closing.is_set()
        if fault == "silence" or self.server.closing.is_set():
            self.server.closing.wait(60 * (fault == "silence"))
            return
        if fault == "late_refusal":  # The status had gone out before the run was looked for.
            body = b"Unexpected error while streaming data: modelRunUnavailable(model: ecmwf_ifs)"
        if fault == "half":
            body = body[: len(body) // 2]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        while fault == "drip" and not self.server.closing.wait(0.1):
            self.wfile.write(b" ")
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)
