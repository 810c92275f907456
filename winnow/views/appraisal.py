"""The results of `winnow value`, in sentences and charts."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from winnow.kinds.registry import kind_of
from winnow.timeline.grid import Grid
from winnow.valuation.appraisal import Appraisal
from winnow.valuation.entropy import z_scores
from winnow.valuation.experiments import SHARES_REMOVED, Curves
from winnow.views.charts import PALETTE, Chart, Trace, short
from winnow.views.day_values import CAUSE_WORDS, calendar, pruned_for
from winnow.views.page import write_page
from winnow.views.wording import figure

_DAYS_DRAWN = 3


def story(found: Appraisal, everyone: Sequence[Appraisal]) -> list[str]:
    """The findings for one series. Its value model is carried to the next series in the list."""
    message, (worst, best) = found.message, _extremes(found)
    pruned = sum(day.reason == "low_value" for day in message.samples)
    proof = f", which saved {message.saving:.1%} on held-out days" if pruned else ""
    lines = [
        f"Valued {len(found.review.days)} days, in {message.unit} of loss saved in a year. "
        f"Pruned {pruned}{pruned_for(message)}{proof}.",
        *(
            f"{title} days: " + ", ".join(_described(found, day) for day in days)
            for title, days in (("Best", best), ("Worst", worst))
        ),
        *(
            f"Source {source.name} is worth {figure(source.value)} ± {figure(source.error)}; "
            f"without it alone, the loss grows by {figure(source.without)}."
            for source in message.sources
        ),
        f"Days given noisy labels are found with an AUC of {found.noisy_label_auc:.2f}.",
        f"The learned model ranks new days with a correlation of {found.learned_here:.2f}.",
    ]
    if dropped := [feature.name for feature in message.features if not feature.kept]:
        lines.append(f"Inputs of no value: {', '.join(dropped)}.")
    if len(everyone) > 1:
        here = [one is found for one in everyone].index(True)
        other = everyone[(here + 1) % len(everyone)]
        lines.append(f"Carried to {other.series.name}, it has {found.learned_at(other):.2f}.")
    return lines


def write_appraisals(everyone: Sequence[Appraisal], folder: Path) -> None:
    """Write value.html, and valuations.jsonl with each day's and each input's figures."""
    sections = [
        {"found": found, "story": story(found, everyone), "charts": _charts(found)}
        for found in everyone
    ]
    write_page("appraisal.html", folder / "value.html", title="winnow value", sections=sections)
    lines = "".join(found.message.model_dump_json() + "\n" for found in everyone)
    (folder / "valuations.jsonl").write_text(lines, encoding="utf-8")


def _charts(found: Appraisal) -> list[Chart]:
    unit, (worst, best) = found.message.unit, _extremes(found)
    shown = f"{kind_of(found.series).measure.unit(found.series)} by local hour; dotted is expected"
    inputs = found.review.inputs
    # By number, as in the table under them: Plotly would read markup in a user's name.
    numbers = [f"#{n}" for n in range(1, len(inputs) + 1)]
    measures = {
        "Value": np.array([worth.value for worth in inputs]),
        "Entropy": found.input_entropies,
    }
    days = {
        "x": short(z_scores(found.day_entropies)),
        "y": short(z_scores(found.review.values)),
    }
    lost = f"{unit} lost in a year, by the"
    by_measure = [
        {"x": numbers, "y": short(z_scores(values)), "name": name, "mode": "lines+markers"}
        for name, values in measures.items()
    ]
    hours = "Local hour", kind_of(found.series).measure.unit(found.series)
    removing = _curves(found.removing_days, 100 * SHARES_REMOVED)
    adding = _curves(found.adding_inputs, np.arange(len(inputs) + 1))
    scattered = [days | {"mode": "markers", "name": "Day"}]
    half = partial(Chart, wide=False)
    charts = [
        half("The best days", shown, _days(found, best), axes=hours),
        half("The worst days", shown, _days(found, worst), axes=hours),
        half(
            "Removing days, lowest first",
            f"{lost} per cent removed",
            removing,
            axes=("Per cent removed", unit),
        ),
        half(
            "Each day's value against its entropy", "z-scores", scattered, axes=("Entropy", "Value")
        ),
        half(
            "Adding inputs, highest first",
            f"{lost} number added",
            adding,
            axes=("Inputs added", unit),
        ),
        half("Each input's value and entropy", "z-scores", by_measure, axes=("Input", "z-score")),
    ]
    return [calendar(found.message, found.series), *charts]


def _extremes(found: Appraisal) -> tuple[list[int], list[int]]:
    order = found.review.values.argsort().tolist()
    return order[:_DAYS_DRAWN], order[: -_DAYS_DRAWN - 1 : -1]


def _date(found: Appraisal, day: int) -> str:
    return str(found.review.days[day].astype("datetime64[D]"))


def _described(found: Appraisal, day: int) -> str:
    why = f", {CAUSE_WORDS[cause]}" if (cause := found.review.causes[day]) else ""
    return f"{_date(found, day)} ({figure(found.review.values[day])}{why})"


def _curves(curves: Curves, x: Any) -> list[Trace]:
    return [{"x": x.tolist(), "y": short(y), "name": name} for name, y in asdict(curves).items()]


def _days(found: Appraisal, days: list[int]) -> list[Trace]:
    samples, expected, chart = found.samples, found.expected(), list[Trace]()
    for day, colour in zip(days, PALETTE, strict=False):
        rows = found.study.rows[day]
        hours = samples.slot[rows] * Grid.of(found.series).step / 3600
        line = {"x": hours.tolist(), "mode": "lines", "name": _date(found, day)}
        actual = short((samples.target * samples.scale)[rows])
        dotted = {"line": {"color": colour, "dash": "dot"}, "showlegend": False}
        chart += [
            line | {"y": actual, "line": {"color": colour}},
            line | dotted | {"y": short(expected[rows]), "name": f"{line['name']}, expected"},
        ]
    return chart
