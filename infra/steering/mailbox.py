"""A live loop's mailbox: a folder with a file for each request, and a named pipe to wake its feeder.

Files outlast a Pi that is being restarted, and a thread that reads a pipe uses no CPU. The folders are also the list
of live loops, which spares `dogged status` reading the whole journal.
"""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import unquote

import msgspec

from pi_dogged.domain.events.facts import SteeringReceived
from pi_dogged.infra.config.home import Home, file_name
from pi_dogged.infra.config.json_files import write_atomically


class _Request(msgspec.Struct, frozen=True):
    steering: SteeringReceived
    expires: float  # Its sender has given up by then, and said so.


def sessions_with_mailbox(home: Home) -> list[str]:
    return sorted(unquote(folder.name) for folder in home.mailboxes.glob("*"))


class Mailbox:
    def __init__(self, home: Home, session: str) -> None:
        self._folder = home.mailboxes / file_name(session)
        self._bell = self._folder / "bell"
        self._listener: int | None = None

    # For a sender

    @contextmanager
    def posted(self, steering: SteeringReceived, expires: float) -> Iterator[None]:
        path = self._folder / f"{expires:.6f}-{steering.id}.json"
        write_atomically(path, msgspec.json.encode(_Request(steering, expires)).decode())
        try:
            self.ring()
            yield
        finally:
            path.unlink(missing_ok=True)

    def ring(self, sound: bytes = b"!") -> bool:
        """Whether a feeder listens. With no sound, it is not woken."""
        try:
            bell = os.open(self._bell, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return False
        with suppress(OSError):  # It is full of earlier rings.
            os.write(bell, sound)
        os.close(bell)
        return True

    # For the loop

    def listen(self, wake: Callable[[], None]) -> None:
        """Does nothing while the pipe is in place, which the model's cleaning of the project can change."""
        with suppress(OSError):
            if self._listener is not None and os.path.samestat(os.fstat(self._listener), self._bell.stat()):
                return
        self.stop_listening()
        with suppress(OSError):  # A sender is then told that the loop did not answer.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._bell.unlink(missing_ok=True)
            os.mkfifo(self._bell, 0o600)
            self._listener = os.open(self._bell, os.O_RDWR)  # As a writer too, or each sender's close would end it.
            threading.Thread(target=_await_rings, args=(self._listener, wake), daemon=True).start()

    def stop_listening(self) -> None:
        if self._listener is not None:
            os.write(self._listener, b"\0")
            self._listener = None

    def remove(self) -> None:
        self.stop_listening()
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def taking(self, now: float) -> Iterator[list[SteeringReceived]]:
        """The requests, oldest first. They go only once the block has journaled them."""
        paths, found = sorted(self._folder.glob("[0-9]*.json")), []
        for path in paths:
            with suppress(OSError, msgspec.MsgspecError):
                request = msgspec.json.decode(path.read_bytes(), type=_Request)
                found += [request.steering] if now < request.expires else []
        yield found
        for path in paths:
            path.unlink(missing_ok=True)


def _await_rings(bell: int, wake: Callable[[], None]) -> None:
    wake()  # For what came before anyone listened.
    while b"\0" not in os.read(bell, 4096):
        wake()
    os.close(bell)
