"""Scenarios: other figures for the indicators, which one forecast reads and nothing learns from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from winnow.feeds.files import read_batches
from winnow.feeds.pieces import piece_from
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Archive, Piece

_NEWEST_RUN = 1 << 33
"""Later than any real issue time, so that a scenario's figure replaces the file's."""


def read_scenarios(settings: Settings, paths: list[Path]) -> dict[str, Piece]:
    """Each file's indicators, under its name. Raises UserError.

    A file is laid out like one of the `[[files]]` that have indicators.
    """
    feeds = [feed for feed in settings.files if feed.topic == "indicators"]
    if paths and not feeds:
        raise UserError('--scenario is read like the [[files]] with topic = "indicators": add one.')
    found: dict[str, Piece] = {}
    for path in paths:
        if not path.is_file():
            raise UserError(f"--scenario {path}: no such file.")
        if path.stem in found:
            raise UserError(f"Two scenarios are named {path.stem}. Rename one of the files.")
        pieces, refusals = [], []
        for feed in feeds:
            alone = settings.model_copy(update={"files": (feed.model_copy(update={"path": path}),)})
            try:
                pieces.append(_whole(alone))
            except UserError as error:
                refusals.append(error)
        if not any(pieces):
            why = refusals[0] if refusals else "it has no rows."
            raise UserError(
                f"--scenario {path.name} cannot be read like {feeds[0].path.name}: {why}"
            )
        found[path.stem] = Archive.of(pieces).streams
    return found


def _whole(settings: Settings) -> Piece:
    """A row that is left out would leave the usual plan in force, with nothing to show it."""
    batches = list(read_batches(settings))
    for _, letter in (refused for results in batches for refused in results.letters()):
        raise UserError(f"{letter.where}: {letter.reason}")
    return piece_from(batches)


def under_scenario(facts: Archive, scenario: Piece, at: int) -> Archive:
    """With the scenario's figures as the newest versions, all known `at` that time."""
    newest = {
        stream: replace(
            own, available_at=np.full(len(own), at), issued_at=np.full(len(own), _NEWEST_RUN)
        )
        for stream, own in scenario.items()
    }
    return facts.with_piece(newest)


def named(forecast: Forecast, scenario: str) -> Forecast:
    """The forecast, marked as that of a scenario."""
    explanation = forecast.explanation | {"scenario": scenario}
    return forecast.model_copy(update={"explanation": explanation}).sealed()
