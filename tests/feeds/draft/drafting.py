"""Draft settings for some files, and read the files by them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from winnow.config import load_settings
from winnow.feeds.draft.settings import draft_settings
from winnow.feeds.files import read_files
from winnow.feeds.messages import as_message
from winnow.timeline.facts import Fact

CASES = Path(__file__).with_name("cases")
"""Small files with invented values, in the shapes in which the industry publishes them."""


@dataclass
class Read:
    text: str
    messages: list
    letters: list

    @property
    def series(self):
        return tomllib.loads(self.text)["series"]

    @property
    def only(self):
        (table,) = self.series.values()
        return table

    @property
    def feeds(self):
        return tomllib.loads(self.text)["files"]

    @property
    def weather(self):
        return [message for message in self.messages if "values" in message]

    def points(self, series=None):
        """Each reading's start in UTC and its figure."""
        readings = (m for m in self.messages if "start" in m and series in (None, m["series"]))
        return [(m["start"][:16], round([*m.values()][2], 6)) for m in readings]

    def asks(self, *words):
        """Whether one CONFIRM line has all of them."""
        lines = (line for line in self.text.splitlines() if "# CONFIRM: " in line)
        return any(all(word in line for word in words) for line in lines)


def read_by(config):
    results = list(read_files(load_settings(config)))
    messages = [as_message(one) for one in results if isinstance(one, Fact)]
    letters = [one for one in results if not isinstance(one, Fact)]
    return Read(config.read_text(encoding="utf-8"), messages, letters)


def drafted(folder, paths, zone="UTC", formats=(), letters=0):
    text = draft_settings(paths, folder, zone, formats)
    (config := folder / "drafted.toml").write_text(text, encoding="utf-8")
    read = read_by(config)
    assert len(read.letters) == letters, read.letters[:1]
    return read


def files_of(case):
    return sorted(path for path in (CASES / case).iterdir() if path.suffix != ".toml")


def written(folder, name, *lines):
    (path := folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
