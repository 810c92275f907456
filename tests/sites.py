"""Small simulated sites: their settings, their feeds, and a quick way to replay them."""

import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd

from winnow.config import load_settings
from winnow.demo import simulated
from winnow.replay import run_steps, store_of_files

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
FARM = {
    "kind": "wind",
    "timezone": "UTC",
    "resolution": "1h",
    "capacity_mw": 100,
    "intraday_hours": 0,
    "models": ["forest"],
    "retention": {"enabled": False},
}
PLANT = FARM | {"kind": "solar", "capacity_mw": 10, "latitude": 45, "longitude": 10}
MARKET = {"kind": "price", "timezone": "UTC", "resolution": "1h", "bid": {"side": "buy"}}
IMBALANCE = {"kind": "price", "timezone": "UTC", "resolution": "1h", "published": "+1h"}
IMBALANCE |= {"models": ["naive"]}
TOWN = {"kind": "load", "timezone": "UTC", "resolution": "1h", "intraday_hours": 0}
CITY = {"kind": "investment", "timezone": "UTC", "resolution": "1y"}
REGION = {"kind": "consumption", "timezone": "UTC", "resolution": "1mo"}


def at(text):
    return int(pd.Timestamp(text, tz="UTC").timestamp())


def hours(first, days):
    return pd.date_range(pd.Timestamp(first, tz="UTC"), periods=24 * days, freq="h")


def wind_farm(times, name="farm", seed=0):
    """Readings of a 100 MW farm, and its weather as forecast at 06:00 on the day before."""
    random = np.random.default_rng(seed)
    drift = pd.Series(random.normal(size=len(times) + 50)).ewm(alpha=0.15).mean().to_numpy()[50:]
    speed = np.abs(7.5 + 11 * drift)
    power = 100 / (1 + np.exp(-(speed + random.normal(0, 0.6, len(times)) - 8.5) * 0.8))
    generation = [
        {"series": name, "start": time.isoformat(), "power_mw": round(mw, 3)}
        for time, mw in zip(times, power, strict=True)
    ]
    weather = [
        {
            "source": name,
            "issued_at": (time.normalize() - 18 * HOUR).isoformat(),
            "time": (time + (times[1] - times[0]) / 2).isoformat(),
            "values": {"wind_speed_100m": round(value, 2), "wind_direction_100m": 240},
        }
        for time, value in zip(times, speed, strict=True)
    ]
    return {"generation": generation, "weather": weather}


def solar_plant(times, name="plant", place=(45, 10), **panels):
    """Readings of a 10 MW plant, and its radiation as forecast at 06:00 on the day before."""
    made = simulated.solar(times, *place, **panels)
    generation = [
        {"series": name, "start": time.isoformat(), "power_mw": round(10 * share, 3)}
        for time, share in made.share.items()
    ]
    weather = [
        {
            "source": name,
            "issued_at": (time.normalize() - 18 * HOUR).isoformat(),
            "time": (time + (times[1] - times[0]) / 2).isoformat(),
            "values": {"shortwave_radiation": light},
        }
        for time, light in made.shortwave_radiation.items()
    ]
    return {"generation": generation, "weather": weather}


def spot_market(times, name="spot"):
    prices = simulated.market(times, pd.Series(0.3, times)).price
    return {
        "market": [{"series": name, "start": t.isoformat(), "price": p} for t, p in prices.items()]
    }


def imbalance_market(times, name="late", edge=8, seed=0):
    """`spot_market` with noise. Before noon it is lower by `edge`, and then as much higher."""
    prices = simulated.market(times, pd.Series(0.3, times)).price
    prices += np.random.default_rng(seed).normal(0, 10, len(times))
    prices = (prices + np.where(times.hour < 12, -edge, edge)).round(2)
    return {
        "market": [{"series": name, "start": t.isoformat(), "price": p} for t, p in prices.items()]
    }


def together(*feeds):
    topics = dict.fromkeys(topic for one in feeds for topic in one)
    return {topic: [message for one in feeds for message in one.get(topic, ())] for topic in topics}


def town(times, name="town"):
    noise = np.random.default_rng(0).normal(0, 8, len(times))
    load = 500 - 90 * np.cos(times.hour * np.pi / 12) - 60 * (times.day_of_week >= 5) + noise
    rows = zip(times, load.to_numpy().round(2), strict=True)
    return {"load": [{"series": name, "start": t.isoformat(), "power_mw": mw} for t, mw in rows]}


def region(first, last, name="region"):
    energy = simulated.consumption(pd.date_range(first, last, freq="MS", tz="UTC"))
    return [{"series": name, "start": t.isoformat(), "energy_mwh": e} for t, e in energy.items()]


def city_books(names, years):
    """A row for each city and year. A city spends lumpily, in step with last year's peak."""
    random, rows = np.random.default_rng(0), []
    for size, name in enumerate(names, 1):
        peak = 100.0 * size
        for year in years:
            amount, peak = 3 * peak * random.lognormal(0, 0.15), peak * random.lognormal(0.01, 0.04)
            rows.append(
                {
                    "city": name,
                    "year": year,
                    "amount": amount,
                    "peak": peak,
                    "rain": random.uniform(1, 9),
                }
            )
    return pd.DataFrame(rows).round(2)


def cities(names, years):
    rows = city_books(names, years).to_dict("records")
    return {
        "investment": [
            {"series": r["city"], "start": f"{r['year']}-01-01", "amount": r["amount"]}
            for r in rows
        ],
        "indicators": [
            {
                "source": row["city"],
                "time": f"{row['year']}-01-01T00:00Z",
                "issued_at": f"{row['year'] + 1}-01-01T00:00Z",
                "values": {"peak": row["peak"], "rain": row["rain"]},
            }
            for row in rows
        ],
    }


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return str(value) if isinstance(value, date) else json.dumps(value, ensure_ascii=False)


def write_site(folder, series, feeds=None, **tables):
    """Write winnow.toml, and one JSON Lines file for each topic of `feeds`."""
    folder.mkdir(exist_ok=True)
    for topic, messages in (feeds or {}).items():
        (folder / f"{topic}.jsonl").write_text("".join(json.dumps(m) + "\n" for m in messages))
    files = [{"path": f"{topic}.jsonl", "topic": topic} for topic in feeds or {}]
    tables = {"metrics": {"listen": "127.0.0.1:0"}, "series": series} | tables
    tables["files"] = files + tables.get("files", [])
    config = folder / "winnow.toml"
    config.write_text("".join(f"{k} = {_toml(v)}\n" for k, v in tables.items()), encoding="utf-8")
    return config


def replayed(folder, series, feeds, start, end, failing=(), **tables):
    """The messages of a replay, by topic. Threads stand in for the pool, which is slow to start."""
    settings, topics = load_settings(write_site(folder, series, feeds, **tables)), defaultdict(list)
    with store_of_files(settings) as store, ThreadPoolExecutor(1) as pool:
        run_steps(store, settings, at(start), at(end), pool)
        for message in store.messages.unsent(10**6):
            topics[message.topic].append(json.loads(message.body))
    assert [a["series"] for a in topics["alerts"] if a["code"] == "step_failed"] == list(failing)
    return topics


def values(forecast):
    return np.array([point["value"] for point in forecast["points"]])


def band_width(forecast):
    return np.mean([p["quantiles"]["0.9"] - p["quantiles"]["0.1"] for p in forecast["points"]])
