"""Goals side by side on one machine. Each has a number and a port, and no check is judged by another's server.

Every check holds a shared lock, so that one which must run alone can wait for all the others.
"""

import fcntl
import hashlib
import os
import random
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

import msgspec

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.outputs.jobs import RunCheck
from pi_dogged.domain.structs import replace
from pi_dogged.infra.process.shell import Cancellation

VARIABLE = "DOGGED_SLOT_INFO"
_PORTS_EACH = 10
_FIRST_PORT, _PORTS_A_SLOT, _SLOTS_WITH_OWN_PORTS = 20_000, 100, 64
_MOST_RUNS = 4


class Slot(msgspec.Struct, frozen=True):
    folder: str
    number: int
    port: int
    users_port: str | None
    batch: str  # Empty within a check, which holds the lock already.

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Slot | None":
        with suppress(KeyError, msgspec.MsgspecError):
            return msgspec.json.decode(environment[VARIABLE], type=cls)
        return None

    def is_blocked_by(self, environment: Mapping[str, str], port: int) -> bool:
        """The server is another goal's, and not on a port of that goal's own."""
        other = Slot.of(environment)
        is_sibling = other and other.folder == self.folder and other.number != self.number
        return bool(other and is_sibling and port not in range(other.port, other.port + _PORTS_EACH))

    def variables(self) -> dict[str, str]:
        return {"DOGGED_SLOT": str(self.number), "PORT": str(self.port), VARIABLE: msgspec.json.encode(self).decode()}


@contextmanager
def taken(folder: Path, batch: str) -> Iterator[None]:
    """The lowest number that is free. It goes into our environment, and so to all that we start."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number in count(1):
        with (folder / str(number)).open("a") as file:
            if _try_lock(file, fcntl.LOCK_EX):
                os.environ.update(
                    Slot(str(folder), number, _free_port(number), os.environ.get("PORT"), batch).variables()
                )
                yield
                return


def _free_port(number: int) -> int:
    """From the slot's own range, since it is not bound until a check wants it."""
    first = _FIRST_PORT + number % _SLOTS_WITH_OWN_PORTS * _PORTS_A_SLOT
    for port in random.sample(range(first, first + _PORTS_A_SLOT, _PORTS_EACH), _PORTS_A_SLOT // _PORTS_EACH):
        with suppress(OSError), socket.socket() as trial:
            trial.bind(("127.0.0.1", port))
            break
    return port


def run_among_others(
    job: RunCheck, environment: Mapping[str, str], cancellation: Cancellation, run: Callable[..., Result]
) -> Result:
    """`run` takes an environment. Once a check has passed alone on request, its batch always runs it so."""
    if not (slot := Slot.of(environment)) or not slot.batch:
        return run(environment)
    from pi_dogged.infra.process.sibling_servers import Watch  # psutil is slow to import.

    mark = Path(slot.folder, "alone-" + hashlib.sha256(f"{slot.batch} {job.command}".encode()).hexdigest()[:32])
    environment = {**environment, **replace(slot, batch="").variables()}
    if is_plain := job.alone or mark.exists():
        del environment["PORT"]
        environment |= {"PORT": slot.users_port} if slot.users_port else {}
    for number in range(_MOST_RUNS):
        is_alone = is_plain or number > 0
        with _turn(Path(slot.folder), is_alone, cancellation), Watch(slot.is_blocked_by) as watch:
            cancellation.for_next_command()
            result = run(environment)
            ports = watch.ports_used()
            if is_alone:  # So the other goal's model has left them running.
                watch.end_servers(ports)
        if not ports or cancellation.requested or not (result.passed or is_alone):
            if job.alone and result.passed:
                with suppress(OSError):
                    mark.touch()
            return replace(result, shared=not is_plain)
    told = f"Another goal keeps serving port {min(ports)}, so this result is not trusted. Serve and test on $PORT."
    return replace(result, exit_code=result.exit_code or 1, excerpt=told, tests=None)


@contextmanager
def _turn(folder: Path, is_alone: bool, cancellation: Cancellation) -> Iterator[None]:
    """Whoever waits for the room holds the door, so that later checks cannot keep it waiting for ever."""
    with ExitStack() as files:
        with suppress(OSError):  # The folder was deleted under us, which must not fail a check.
            door, room = (files.enter_context((folder / name).open("a")) for name in ("door", "room"))
            for file, mode in ((door, fcntl.LOCK_EX), (room, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)):
                while not cancellation.requested and not _try_lock(file, mode):
                    time.sleep(0.02)
            door.close()
        yield


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
