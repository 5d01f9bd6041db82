"""The index's rows, kept in memory by a reader that needs them all again after every event."""

import threading

from eventsourcing.persistence import Notification

from pi_dogged.domain.events.base import session_of
from pi_dogged.infra.journal.index import Index
from pi_dogged.projections.session_row import SessionRow

_MOST_NEWS = 5000  # Events. Beyond that, reading every row is quicker.


class KeptRows:
    def __init__(self) -> None:
        self._rows: dict[str, SessionRow] = {}
        self._last: Notification | None = None
        self._lock = threading.Lock()

    def of(self, index: Index) -> list[SessionRow]:
        """Of the sessions that were used, the latest first."""
        with self._lock:
            journal, last = index.journal, self._last
            position = journal.last_position()
            index.catch_up()
            # Another event in that place means another journal, or a mirror whose events have moved.
            if last and journal.stored_by_position(last.id) == last and position - last.id <= _MOST_NEWS:
                changed = {session_of(str(stored.originator_id)) for stored in journal.all_stored(after=last.id)}
                self._rows |= {name: row for name in changed if (row := index.session(name)) and row.summary.used}
            else:
                self._rows = {row.summary.session: row for row in index.sessions(only_used=True)}
            self._last = journal.stored_by_position(position)
            return sorted(self._rows.values(), key=lambda row: -row.summary.updated)
