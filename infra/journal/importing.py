"""Feeding session files into the journal: each entry once, however often and by whomever it is read."""

import itertools
import math
import secrets
import sqlite3
import time
from pathlib import Path
from typing import Self

from pi_dogged import __version__
from pi_dogged.domain import imported
from pi_dogged.domain.facts import SessionOpened
from pi_dogged.infra.failure import DoggedError
from pi_dogged.infra.journal import sittings
from pi_dogged.infra.journal.import_stream import ImportStream
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.lineage import Lineage, Scratch
from pi_dogged.infra.locks import locked
from pi_dogged.infra.session_files import parent_of
from pi_dogged.infra.session_reading import Listener, Reading, Tally

_FRESH_S = 60  # Only a file written as lately as this is worth a look through all processes.


class Importer:
    """If `following`, it expects the files to grow, and remembers how far it has read in each."""

    def __init__(self, index: Index, *, following: bool = False) -> None:
        self._index, self._following = index, following
        self._token = secrets.token_hex(4)
        self._scratch, self._numbers = Scratch(), itertools.count()
        self._readings: dict[Path, Reading] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()

    def take_in(self, path: Path, listener: Listener) -> Tally:
        reading = self._readings.pop(path, None)  # One that fails midway is not to be trusted again.
        if not reading or reading.file.was_rewritten():
            reading = Reading(path, Lineage(self._scratch, next(self._numbers)))
        # The size comes first: if no Pi is at work after that, all that one wrote before is journaled.
        size, tally = reading.file.size(), reading.tally
        tally.added, tally.live = 0, self._is_live(path, tally.session)
        try:
            if not tally.live:
                with locked(self._index.journal.path.with_suffix(".import.lock"), patience_s=math.inf):
                    tally.added = self._add_news(reading, size, listener)
            elif not self._following:
                for _ in reading.batches(size, listener, patient=True):
                    pass  # Only to count.
        except sqlite3.Error as error:
            raise DoggedError(f"{path} cannot be imported: {error}. Make room in TMPDIR.") from error
        if self._following:
            self._readings[path] = reading
        return tally

    def _is_live(self, path: Path, session: str) -> bool:
        journal = self._index.journal
        if time.time() - path.stat().st_mtime < _FRESH_S and not sittings.has_open_stream(journal, session):
            sittings.await_starting_feeders(journal)
        return sittings.has_open_stream(journal, session)

    def _add_news(self, reading: Reading, size: int, listener: Listener) -> int:
        self._index.catch_up()
        header, parent = reading.header, parent_of(reading.file.path, reading.header.parent_file)
        opening = SessionOpened(header.cwd, reading.tally.file, parent, imported.MODE, dogged_version=__version__)
        stream = ImportStream(self._index, f"{header.session}/{self._token}", opening)
        reading.lineage.may_be_renamed = stream.has_made_up_names
        is_old_copy = not header.has_ids and stream.was_imported_with_ids()
        for batch in reading.batches(size, listener, patient=self._following):
            stream.add([(link, time) for link, time in batch if link.entry.id or not is_old_copy])
        stream.finish(reading.lineage.last, reading.time, quietly=self._following)
        return stream.added
