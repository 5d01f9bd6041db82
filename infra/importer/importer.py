"""Feeding session files into the journal: each entry once, however often and by whomever it is read."""

import itertools
import math
import secrets
import sqlite3
import time
from pathlib import Path
from typing import Self

from pi_dogged import __version__
from pi_dogged.domain.events.facts import SessionOpened
from pi_dogged.domain.pi_session import import_events
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.importer.entry_tree import EntryTree, Scratch
from pi_dogged.infra.importer.import_stream import ImportStream
from pi_dogged.infra.importer.session_files import parent_of
from pi_dogged.infra.importer.session_reader import ImportCounts, Listener, SessionReader
from pi_dogged.infra.journal import liveness
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.locks import locked

_FRESH_S = 60  # Only a file written as lately as this is worth a look through all processes.


class Importer:
    """If `following`, it expects the files to grow, and remembers how far it has read in each."""

    def __init__(self, index: Index, *, following: bool = False) -> None:
        self._index, self._following = index, following
        self._token = secrets.token_hex(4)
        self._scratch, self._numbers = Scratch(), itertools.count()
        self._readers: dict[Path, SessionReader] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()

    def import_file(self, path: Path, listener: Listener) -> ImportCounts:
        reader = self._readers.pop(path, None)  # One that fails midway is not to be trusted again.
        if not reader or reader.file.was_rewritten():
            reader = SessionReader(path, EntryTree(self._scratch, next(self._numbers)))
        # The size comes first: if no Pi is at work after that, all that one wrote before is journaled.
        size, counts = reader.file.size(), reader.counts
        counts.added, counts.live = 0, self._is_live(path, counts.session)
        try:
            if not counts.live:
                with locked(self._index.journal.path.with_suffix(".import.lock"), timeout_s=math.inf):
                    counts.added = self._add_new_entries(reader, size, listener)
            elif not self._following:
                for _ in reader.batches(size, listener, whole_lines_only=True):
                    pass  # Only to count.
        except sqlite3.Error as error:
            raise DoggedError(f"{path} cannot be imported: {error}. Make room in TMPDIR.") from error
        if self._following:
            self._readers[path] = reader
        return counts

    def _is_live(self, path: Path, session: str) -> bool:
        journal = self._index.journal
        if time.time() - path.stat().st_mtime < _FRESH_S and not liveness.has_open_stream(journal, session):
            liveness.await_starting_feeders(journal)
        return liveness.has_open_stream(journal, session)

    def _add_new_entries(self, reader: SessionReader, size: int, listener: Listener) -> int:
        self._index.catch_up()
        header, parent = reader.header, parent_of(reader.file.path, reader.header.parent_file)
        opening = SessionOpened(header.cwd, reader.counts.file, parent, import_events.MODE, dogged_version=__version__)
        stream = ImportStream(self._index, f"{header.session}/{self._token}", opening)
        reader.tree.may_be_renamed = stream.has_made_up_names
        is_old_copy = not header.has_ids and stream.was_imported_with_ids()
        for batch in reader.batches(size, listener, whole_lines_only=self._following):
            stream.add([(node, time) for node, time in batch if node.entry.id or not is_old_copy])
        stream.finish(reader.tree.last, reader.time, quietly=self._following)
        return stream.added
