"""The sites' messages as a Python user would have them, and forecasts as plain rows."""

import pandas as pd

TIMES = ("start", "time", "issued_at", "available_at")


def frame(messages):
    rows = pd.DataFrame([{**m, **m.get("values", {})} for m in messages])
    times = {n: pd.to_datetime(rows[n], utc=True, format="ISO8601") for n in TIMES if n in rows}
    return rows.drop(columns="values", errors="ignore").assign(**times)


def frames(feeds):
    """Readings and drivers. A site's readings are its first feed."""
    readings, *drivers = map(frame, feeds.values())
    return readings, next(iter(drivers), None)


def rows_of_table(table):
    figures = table[["value", *(name for name in table if name.startswith("q0."))]]
    times = [table[name].map(pd.Timestamp.timestamp) for name in ("issued_at", "start")]
    return sorted(zip(table.series, *times, figures.to_numpy().tolist(), strict=True))


def rows_of_messages(forecasts):
    return sorted(
        (
            m["series"],
            pd.Timestamp(m["issued_at"]).timestamp(),
            pd.Timestamp(p["start"]).timestamp(),
            [p["value"], *p["quantiles"].values()],
        )
        for m in forecasts
        for p in m["points"]
    )
