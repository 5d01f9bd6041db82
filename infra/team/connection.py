"""One connection for eventsourcing's recorders, which never waits long and says why it failed."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from eventsourcing.postgres import PostgresDatastore
from psycopg.rows import DictRow, dict_row

from pi_dogged.infra.team.address import Address
from pi_dogged.infra.team.errors import ServerError

LOCK_TIMEOUT_S = 25
ANSWER_TIMEOUT_S = 30


class _ImpatientConnection(psycopg.Connection[DictRow]):
    """A frozen server enforces no timeout, and its kernel still answers keepalives. So we hang up ourselves."""

    gave_up = False

    def wait(self, *arguments: Any, **options: Any) -> Any:
        timer = threading.Timer(ANSWER_TIMEOUT_S, self._hang_up)
        timer.start()
        try:
            return super().wait(*arguments, **options)
        finally:
            timer.cancel()

    def _hang_up(self) -> None:
        self.gave_up = True
        with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(self.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)


class Datastore(PostgresDatastore):
    """Does without the library's pool, which takes no URL options and reports any refusal as a timeout."""

    def __init__(self, address: Address) -> None:
        super().__init__("", "", "", "", "", lock_timeout=LOCK_TIMEOUT_S, originator_id_type="text")
        self._address = address
        try:
            self._connection = _ImpatientConnection.connect(address.conninfo, autocommit=True, row_factory=dict_row)
        except (psycopg.Error, UnicodeError) as error:
            raise self._failure("cannot be reached", str(error)) from None
        self.schema = self.rows("SELECT current_schema() AS name")[0]["name"] or "public"

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        try:
            yield self._connection
        except psycopg.Error as error:
            if self._connection.gave_up:
                raise self._failure("cannot be reached", f"no answer in {ANSWER_TIMEOUT_S} s") from None
            raise self._failure("was cut off" if self._connection.broken else "cannot be used", str(error)) from None

    def rows(self, query: str, *parameters: object) -> list[DictRow]:
        with self.cursor() as cursor:
            cursor.execute(query.encode(), parameters or None)
            return cursor.fetchall() if cursor.description else []

    def close(self) -> None:
        with suppress(AttributeError):  # It failed to connect.
            self._connection.close()

    def _failure(self, what: str, cause: str) -> ServerError:
        first_line = " ".join(self._address.without_secrets(cause).partition("\n")[0].split())
        return ServerError(f"the team journal at {self._address.name} {what}: {first_line.rstrip('.')}.")
