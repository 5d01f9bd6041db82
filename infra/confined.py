"""Starts a command in the sandbox that is in force for this process, or plainly if there is none.

One process works for one goal, so its sandbox is kept as its environment is. Pi and the feeder get it from there.
"""

import os
import socket
import struct
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

import msgspec

from pi_dogged.domain.sandbox import InForce, Policy, own_search_paths

VARIABLE = "DOGGED_SANDBOX"
# Those that a confined goal can write to. What it left there outlasts its sandbox.
GOAL_FOLDERS = "DOGGED_GOAL_FOLDERS"
FRAME = struct.Struct("!cI")
PID, OUTPUT, NOTE, EXIT = b"p", b"o", b"n", b"x"
_OUTPUT_TIMEOUT_S = 60
_LOST = -9  # As if it was killed.


class Start(msgspec.Struct):
    policy: Policy
    no_secrets: list[str]
    token: str
    ends_jobs: bool  # At its own end. On macOS a sweep cannot tell whose a system program is.


class Started(msgspec.Struct):
    port: int = 0
    engine: str = ""
    gaps: tuple[str, ...] = ()
    problem: str = ""


class Address(msgspec.Struct):
    """extension/sandbox.ts reads it too. With a problem, nothing may run."""

    port: int = 0
    token: str = ""
    withheld: tuple[str, ...] = ()
    problem: str = ""
    described: InForce | None = None


class Request(msgspec.Struct):
    command: list[str] = []
    cwd: str = "/"
    environment: dict[str, str] = {}
    stdin: bytes = b""
    with_errors: bool = True
    search: str = ""  # In place of a command.


class Process(Protocol):
    pid: int
    stdout: IO[bytes] | None
    returncode: int

    def wait(self) -> int: ...


def in_force() -> Address | None:
    return msgspec.json.decode(text, type=Address) if (text := os.environ.get(VARIABLE)) else None


def goal_folders() -> list[str]:
    return [each for each in os.environ.get(GOAL_FOLDERS, "").split(os.pathsep) if each]


def own_environment() -> dict[str, str]:
    """For a program that we start outside the sandbox. It must not be one that the model put in a venv on PATH."""
    folders = goal_folders()
    return {**os.environ, **(own_search_paths(os.environ, folders, os.path.realpath) if folders else {})}


def start(command: Sequence[str], cwd: Path, environment: Mapping[str, str], *, with_errors: bool = True) -> Process:
    """In a session of its own, with no input. Raises OSError if it cannot be started."""
    if address := in_force():
        kept = {name: value for name, value in environment.items() if name not in (VARIABLE, *address.withheld)}
        return _Confined(address, Request(list(command), str(cwd), _as_text(kept), with_errors=with_errors))
    return subprocess.Popen(
        command,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if with_errors else subprocess.DEVNULL,  # One pipe keeps the two in order.
        start_new_session=True,
    )


def output_of(command: Sequence[str], cwd: Path) -> bytes:
    """For a program that the model could have changed, such as a venv's Python. Raises OSError if it fails."""
    process = start(command, cwd, os.environ, with_errors=False)
    timer = threading.Timer(_OUTPUT_TIMEOUT_S, os.killpg, (process.pid, 9))
    timer.start()
    assert process.stdout
    with process.stdout as pipe:
        said, code = pipe.read(), process.wait()
    timer.cancel()
    if code:
        raise OSError(f"{command[0]} exited with code {code}")
    return said


def leads_to_hidden(path: Path) -> bool:
    """Through a link, to a file that the sandbox keeps from the model. We must not fetch it on the model's behalf."""
    if in_force() and path.is_file() and path.resolve() != path.absolute():
        try:
            output_of(["head", "-c", "1", str(path.absolute())], Path("/"))
        except OSError:
            return True
    return False


def refusal_of(process: Process) -> str:
    """Once it has ended: what its output shows that the sandbox refused."""
    return process.refusal if isinstance(process, _Confined) else ""


def _as_text(environment: dict[str, str]) -> dict[str, str]:
    """JSON has no place for bytes that are not UTF-8."""
    return {name: os.fsencode(value).decode(errors="replace") for name, value in environment.items()}


class _Confined:
    refusal = ""

    def __init__(self, address: Address, request: Request) -> None:
        if address.problem:
            raise OSError(0, "It needs the sandbox", address.problem)
        try:
            self._socket = socket.create_connection(("127.0.0.1", address.port))
            self._socket.sendall(f"{address.token}\n".encode() + msgspec.json.encode(request) + b"\n")
            self._frames = self._socket.makefile("rb")
            kind, pid = self._next()
        except OSError as error:
            raise OSError(error.errno, "The sandbox does not answer", error.strerror) from error
        if kind != PID or not int(pid):
            raise OSError(0, "It cannot be started in the sandbox", self._next()[1].decode(errors="replace").strip())
        read, write = os.pipe()
        self.pid, self.returncode, self._ended = int(pid), _LOST, threading.Event()
        self.stdout: IO[bytes] | None = os.fdopen(read, "rb")
        threading.Thread(target=self._relay, args=(os.fdopen(write, "wb"),), daemon=True).start()

    def wait(self) -> int:
        self._ended.wait()
        return self.returncode

    def _next(self) -> tuple[bytes, bytes]:
        if len(head := self._frames.read(FRAME.size)) < FRAME.size:
            return b"", b""
        kind, size = FRAME.unpack(head)
        return kind, self._frames.read(size)

    def _relay(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), self._socket, self._frames, pipe:
            for kind, content in iter(self._next, (b"", b"")):
                if kind == EXIT:
                    self.returncode = int(content)
                    self._ended.set()
                elif kind == NOTE:
                    self.refusal = content.decode(errors="replace")
                else:
                    pipe.write(content)
                    pipe.flush()
        self._ended.set()
