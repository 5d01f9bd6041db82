"""The team's journal as PostgreSQL holds it: eventsourcing's table of events, each stream's head, and the format."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

from eventsourcing.persistence import Notification, StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder
from psycopg.rows import DictRow

from pi_dogged.domain.events.base import Place
from pi_dogged.infra.journal.codec import FORMAT
from pi_dogged.infra.team.address import Address
from pi_dogged.infra.team.connection import LOCK_TIMEOUT_S, Datastore
from pi_dogged.infra.team.errors import TeamError

PAGE = 2000
_CREATION_LOCK = int.from_bytes(b"dogd")
_IDLE_TIMEOUT_S = 15  # A machine that falls asleep while it holds the table must not stop the team.
_TABLES = ["dogged_events", "dogged_heads", "dogged_format"]
_OUR_PART = (
    "ALTER TABLE dogged_events ADD COLUMN IF NOT EXISTS pushed_at timestamptz NOT NULL DEFAULT now()",
    "CREATE TABLE IF NOT EXISTS dogged_heads (stream text PRIMARY KEY, version bigint NOT NULL)",
    "CREATE TABLE IF NOT EXISTS dogged_format (version integer PRIMARY KEY)",
    f"INSERT INTO dogged_format VALUES ({FORMAT}) ON CONFLICT DO NOTHING",
)
_VERSIONS = """
    SELECT stream, (SELECT MAX(originator_version) FROM dogged_events WHERE originator_id = stream) AS version
    FROM unnest(%s::text[]) AS stream"""
_EVENTS_AT = """
    SELECT originator_id, originator_version, topic, state FROM dogged_events
    JOIN unnest(%s::text[], %s::bigint[]) AS wanted (originator_id, originator_version)
    USING (originator_id, originator_version)"""
_ADVANCE_HEADS = """
    INSERT INTO dogged_heads SELECT * FROM unnest(%s::text[], %s::bigint[])
    ON CONFLICT (stream) DO UPDATE SET version = GREATEST(dogged_heads.version, EXCLUDED.version)"""
# A crash or a rollback makes a sequence skip numbers, and `verify` takes a gap for a loss.
_CLOSE_GAP = """
    SELECT setval(pg_get_serial_sequence('dogged_events', 'notification_id'), COALESCE(latest, 0) + 1, false)
    FROM (SELECT MAX(notification_id) AS latest FROM dogged_events) AS events"""


class Bookmark(NamedTuple):
    """A position, and when it was filled. A database that was emptied or restored fills it at another time."""

    position: int = 0
    pushed_at: str = ""


class StreamMovedError(Exception):
    """A stream no longer ends where it did when the batch was made."""


class Server:
    def __init__(self, address: Address) -> None:
        self.name = address.name
        self._store = Datastore(address)
        self.queue_schema = f"{self._store.schema}_dogged_queue"
        self._is_set_up = self._look_at_schema()
        self._recorder = PostgresApplicationRecorder(self._store, events_table_name="dogged_events")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    # Writing

    def set_up(self) -> None:
        """Left to those who push, so that reading needs no right but SELECT."""
        if self._is_set_up:
            return
        self._store.rows("SELECT pg_advisory_lock(%s)", _CREATION_LOCK)
        if not self._look_at_schema():
            self._recorder.create_table()
            with self._store.transaction(commit=True):
                for statement in _OUR_PART:
                    self._store.rows(statement)
        self._store.rows("SELECT pg_advisory_unlock(%s)", _CREATION_LOCK)
        self._store.register_type_adapters()
        self._is_set_up = True

    def create(self, statement: str) -> None:
        """Of several that create one table at once, some would fail."""
        with self._store.transaction(commit=True):
            self._store.rows("SELECT pg_advisory_xact_lock(%s)", _CREATION_LOCK)
            self._store.rows(statement)

    def append(self, events: Sequence[StoredEvent]) -> None:
        """All or none, to any number of streams."""
        follows_on = {str(event.originator_id): event.originator_version - 1 for event in reversed(events)}
        heads = {str(event.originator_id): event.originator_version for event in events}
        with self._store.transaction(commit=True):
            self._store.rows(
                f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_S}s';"
                f"SET LOCAL idle_in_transaction_session_timeout = '{_IDLE_TIMEOUT_S}s';"
                "LOCK TABLE dogged_events IN EXCLUSIVE MODE"
            )
            if self.versions(follows_on) != follows_on:
                raise StreamMovedError
            self._store.rows(_CLOSE_GAP)
            self._store.rows(_ADVANCE_HEADS, list(heads), list(heads.values()))
            self._recorder.insert_events(events)

    # Reading

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Reads inside see one moment, whatever is pushed meanwhile."""
        with self._store.transaction():
            self._store.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield

    def pages(self, after: int = 0) -> Iterator[Sequence[Notification]]:
        while self._is_set_up and (page := self._recorder.select_notifications(after + 1, PAGE)):
            yield page
            after = page[-1].id

    def stream(self, stream: str, after: int) -> Sequence[StoredEvent]:
        return self._recorder.select_events(stream, gt=after) if self._is_set_up else []

    def bookmark(self, position: int) -> Bookmark:
        query = "SELECT extract(epoch FROM pushed_at)::text AS at FROM dogged_events WHERE notification_id = %s"
        return next((Bookmark(position, row["at"]) for row in self.rows(query, position)), Bookmark())

    def versions(self, streams: Iterable[str]) -> dict[str, int]:
        """The last that each stream really has, or 0. One round trip, which only the table's index answers."""
        return {row["stream"]: row["version"] or 0 for row in self.rows(_VERSIONS, list(streams))}

    def events_at(self, places: Sequence[Place]) -> dict[str, StoredEvent]:
        """By stream."""
        found = self.rows(_EVENTS_AT, [place.stream for place in places], [place.version for place in places])
        return {row["originator_id"]: StoredEvent(**row) for row in found}

    def recorded_heads(self) -> list[Place]:
        return [Place(**row) for row in self.rows("SELECT stream, version FROM dogged_heads")]

    def rows(self, query: str, *parameters: object) -> list[DictRow]:
        return self._store.rows(query, *parameters) if self._is_set_up else []

    def _look_at_schema(self) -> bool:
        """Whether all of it is there. Refuses a newer format."""
        query = "SELECT tablename FROM pg_tables WHERE schemaname = %s AND tablename = ANY(%s)"
        tables = [row["tablename"] for row in self._store.rows(query, self._store.schema, _TABLES)]
        if "dogged_format" not in tables:
            return False
        found = self._store.rows("SELECT MAX(version) AS version FROM dogged_format")[0]["version"] or 0
        if found > FORMAT:
            raise TeamError(
                f"the team journal at {self.name} has format {found}, newer than this release's {FORMAT}. "
                "Upgrade pi-dogged."
            )
        return bool(found) and len(tables) == len(_TABLES)
