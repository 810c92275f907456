"""The facts of the `[[files]]`, kept between runs so that only what is new is read."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel

from winnow.api import saving
from winnow.feeds.files import Places, feeds_of, paths_of, read_feed
from winnow.feeds.intake import Intake
from winnow.feeds.pieces import piece_from
from winnow.feeds.results import Results
from winnow.schemas.errors import UserError
from winnow.schemas.mapping import FileFeed
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Piece
from winnow.timeline.facts import ITEMS_BITS, Fact, Facts

_OVERLAP = 5000
"""Where a file has only grown, twice this many of its old rows are read again.

The first half lets the reader find its feet, as at a clock change, and the second must come out
as it did before. If it does not, the whole file is read.
"""
_TRIES = 3


class Refusal(BaseModel):
    """A file's first line that could not be taken."""

    text: str
    after_row: int
    """The last row before it that was taken."""


class FileVersion(BaseModel):
    """One file as it was when it was read. A feed of totals or counts is read as one."""

    subject: str
    """A digest of its path, and of all else that decides what its rows mean."""
    size: int
    digest: str
    """Of its bytes."""
    refusal: Refusal | None = None

    @property
    def name(self) -> str:
        """That of the file in which its facts are kept."""
        return f"facts-{_digest(self.subject, self.digest)}"


@dataclass(frozen=True)
class FileFacts:
    """The kept facts in one folder."""

    folder: Path

    def read(
        self, settings: Settings, earlier: list[FileVersion]
    ) -> Iterator[tuple[FileVersion, Piece]]:
        """Each file's facts, in order. Raises UserError for a file that cannot be read."""
        intake, known = Intake(settings), {one.subject: one for one in earlier}
        meaning = _digest(metadata.version("gridwinnow"), repr(settings.series))
        for feed in feeds_of(settings):
            paths = paths_of(feed)
            for own in [paths] if feed.is_read_whole else [[path] for path in paths]:
                subject = _digest(meaning, repr(feed), repr(own))
                yield self._steady(intake, feed, own, subject, known.get(subject))

    def kept(self, version: FileVersion) -> Piece | None:
        """Its facts, unless they have been deleted or damaged."""
        try:
            return saving.unpacked_facts(saving.read_file(self.folder / version.name)[1]["facts"])
        except (FileNotFoundError, saving.DamagedFile):
            return None

    def keep(self, subject: str, piece: Piece) -> FileVersion:
        """Keep facts that come from no file, so that the next run can tell how they changed."""
        body = saving.packed_facts(piece)
        version = FileVersion(subject=subject, size=0, digest=hashlib.sha256(body).hexdigest())
        if not (path := self.folder / version.name).exists():
            saving.write_file(path, {}, {"facts": body})
        return version

    def keep_only(self, versions: list[FileVersion]) -> None:
        """Delete the facts of earlier runs, and whatever a killed one left."""
        in_use = {version.name for version in versions}
        for path in (
            p for name in ("facts-*", ".facts-*", ".state.*") for p in self.folder.glob(name)
        ):
            if path.name not in in_use:
                path.unlink()

    def _steady(
        self,
        intake: Intake,
        feed: FileFeed,
        paths: list[Path],
        subject: str,
        old: FileVersion | None,
    ) -> tuple[FileVersion, Piece]:
        """Facts are kept under the digest of their bytes, so the file must not change between."""
        for _ in range(_TRIES):
            before = _stamps(paths)
            digest, first_part = _digests(paths, old.size if old else 0)
            kept = self.kept(old) if old and first_part == old.digest else None
            if old and kept is not None and digest == old.digest:
                return old, kept
            resumed = (
                _resumed(intake, feed, paths, kept) if kept and not feed.is_read_whole else None
            )
            piece, refusal = resumed or _read(intake, feed, paths, 0)
            if _stamps(paths) == before:
                if resumed and kept and old and old.refusal:
                    was_not_read_again = old.refusal.after_row < _row_count(kept) - 2 * _OVERLAP
                    refusal = old.refusal if was_not_read_again else refusal
                size = sum(size for size, _ in before)
                new = FileVersion(subject=subject, size=size, digest=digest, refusal=refusal)
                saving.write_file(self.folder / new.name, {}, {"facts": saving.packed_facts(piece)})
                return new, piece
        raise UserError(f"{paths[0]} keeps changing while it is read. Run this once it is written.")


def _read(
    intake: Intake, feed: FileFeed, paths: list[Path], skipped: int
) -> tuple[Piece, Refusal | None]:
    refusals: list[Refusal] = []

    def batches() -> Iterator[Results]:
        position = skipped << ITEMS_BITS
        for results in read_feed(intake, feed, paths, Places(skipped=skipped)):
            if not refusals:
                positions = results.in_order(
                    lambda facts: facts.position.tolist(),
                    lambda one: one.position if isinstance(one, Fact) else None,
                )
                taken = [position, *(one for one in positions if one is not None)]
                for facts_before, letter in results.letters()[:1]:
                    text = f"{letter.where}: {letter.reason}"
                    refusals.append(Refusal(text=text, after_row=taken[facts_before] >> ITEMS_BITS))
                position = taken[-1]
            yield results

    return piece_from(batches()), next(iter(refusals), None)


def _resumed(
    intake: Intake, feed: FileFeed, paths: list[Path], old: Piece
) -> tuple[Piece, Refusal | None] | None:
    """The facts of a file that has only grown; None where it has to be read whole."""
    rows = _row_count(old)
    if rows > 2 * _OVERLAP:
        with suppress(UserError):  # Its last rows may be mostly bad, and the whole not.
            new, refusal = _read(intake, feed, paths, rows - 2 * _OVERLAP)
            pairs = {
                s: (old.get(s, Facts.empty()), new.get(s, Facts.empty())) for s in {*old, *new}
            }
            if all(
                _rows(before, rows - _OVERLAP, rows).says_the_same(
                    _rows(now, rows - _OVERLAP, rows)
                )
                for before, now in pairs.values()
            ):
                return {
                    s: _joined(before, now, rows) for s, (before, now) in pairs.items()
                }, refusal
    return None


def _row_count(piece: Piece) -> int:
    return 1 + max(int(facts.position.max()) >> ITEMS_BITS for facts in piece.values())


def _rows(facts: Facts, first: int, end: int) -> Facts:
    """The facts of those rows of their file, sorted."""
    row = facts.position >> ITEMS_BITS
    return Facts.merged([facts.take((first <= row) & (row < end))])


def _joined(old: Facts, new: Facts, rows: int) -> Facts:
    return Facts.merged([old, new.take(new.position >> ITEMS_BITS >= rows)])


def _stamps(paths: list[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, paths)]


def _digests(paths: list[Path], first_bytes: int) -> tuple[str, str]:
    """Of all the bytes, and of the first so many."""
    whole, first = hashlib.sha256(), hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    whole.update(block)
                    first.update(block[:first_bytes])
                    first_bytes = max(0, first_bytes - len(block))
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    return whole.hexdigest(), first.hexdigest()


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogateescape")).hexdigest()[:32]
