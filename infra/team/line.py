"""A lasting connection to the team's database, for batches and workers. It is made again after any failure."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from eventsourcing.persistence import PersistenceError, StoredEvent

from pi_dogged.infra.team.address import Address
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.infra.team.server import Server, StreamMovedError


class Line:
    def __init__(self, address: Address) -> None:
        self._address, self._lock, self._open = address, threading.Lock(), ExitStack()
        self._server: Server | None = None

    @contextmanager
    def server(self) -> Iterator[Server]:
        with self._lock:
            try:
                if not self._server:
                    self._server = self._open.enter_context(Server(self._address))
                    self._server.set_up()
                yield self._server
            except (ServerError, PersistenceError) as error:
                self._server = None
                self._open.close()
                raise ServerError(self._address.without_secrets(str(error))) from None

    def read(self, stream: str, after: int) -> Sequence[StoredEvent]:
        with self.server() as server:
            return server.stream(stream, after)

    def append(self, events: Sequence[StoredEvent]) -> bool:
        with self.server() as server:
            try:
                server.append(events)
            except StreamMovedError:
                return False
        return True
