"""Running one shell command to its end, its timeout or its cancellation, and leaving nothing behind."""

import itertools
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from pi_dogged.infra.confined import Process, in_force, refusal_of, start
from pi_dogged.infra.process.reaper import Reaper

# A login shell's profile may reset PATH, and checks must find the same tools as Pi.
_RESTORE_PATH = 'export PATH="$DOGGED_PATH${PATH:+:$PATH}"; unset DOGGED_PATH; '
_CHUNK = 256 * 1024
_LINGER_S = 0.25  # For output still on its way through a `tee` when the shell exits.
_TIMEOUT_GRACE_S, _CANCEL_GRACE_S = 1.0, 0.3
_STEP_S = 0.5
_numbers = itertools.count()


@dataclass(frozen=True)
class Exit:
    code: int | None  # None if it was not left to finish.
    timed_out: bool
    seconds: float
    refusal: str = ""  # By the sandbox.


class Cancellation:
    def __init__(self) -> None:
        self.requested = False
        self.wake = threading.Event()

    def request(self) -> None:
        self.requested = True
        self.wake.set()

    def for_next_command(self) -> Self:
        """One job may run several commands, and the end of each sets `wake`."""
        self.wake.clear()
        if self.requested:
            self.wake.set()
        return self


def run_shell(
    command: str,
    *,
    cwd: Path,
    timeout_s: float,
    output: Callable[[bytes], None],
    reaper: Reaper,
    cancellation: Cancellation,
    users_input: IO[bytes] | None = None,
    environment: Mapping[str, str] | None = None,
) -> Exit:
    """In any sandbox that is in force, unless it is the user's own command, which alone gets an input.

    Raises OSError if the shell cannot be started.
    """
    if cancellation.requested:
        return Exit(None, False, 0)
    mark, environment = str(next(_numbers)), environment or os.environ
    reaper.start()
    marked = {**environment, "DOGGED_PATH": environment.get("PATH", os.defpath), reaper.variable: mark}
    process: Process
    if users_input:
        process = subprocess.Popen(
            ["bash", "-lc", _RESTORE_PATH + command],
            cwd=cwd,
            env=marked,
            stdin=users_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    else:  # The profile may set again what the sandbox withholds.
        unset = f"unset {' '.join(address.withheld)}; " if (address := in_force()) and address.withheld else ""
        process = start(["bash", "-lc", unset + _RESTORE_PATH + command], cwd, marked)
    reaper.watch(process.pid)
    started = time.monotonic()
    assert process.stdout
    given_up = threading.Event()
    pump = _thread(_pump, process.stdout, output, given_up)
    waiter = _thread(_wake_on_exit, process, cancellation.wake)

    in_time = _wait_awake(cancellation.wake, timeout_s)
    seconds = time.monotonic() - started
    finished = in_time and not cancellation.requested
    if finished:
        pump.join(_LINGER_S)
    else:
        reaper.sweep(process.pid, mark, _CANCEL_GRACE_S if in_time else _TIMEOUT_GRACE_S)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    reaper.forget(process.pid)
    given_up.set()
    pump.join()
    waiter.join(_TIMEOUT_GRACE_S)
    return Exit(_as_shell_code(process.returncode) if finished else None, not in_time, seconds, refusal_of(process))


def _wait_awake(event: threading.Event, seconds: float) -> bool:
    """In steps, so that a suspend of any length uses up one step of the time."""
    while seconds > 0 and not event.wait(min(seconds, _STEP_S)):
        seconds -= _STEP_S
    return event.is_set()


def _thread(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _wake_on_exit(process: Process, wake: threading.Event) -> None:
    process.wait()
    wake.set()


def _pump(pipe: IO[bytes], output: Callable[[bytes], None], given_up: threading.Event) -> None:
    """A daemon that left the group may hold the pipe open for ever, so its end cannot be relied on."""
    with pipe:
        last_round = False
        while not last_round:
            last_round = given_up.is_set()
            if select.select([pipe], [], [], 0 if last_round else 0.2)[0]:
                if not (chunk := os.read(pipe.fileno(), _CHUNK)):
                    return
                output(chunk)


def _as_shell_code(code: int) -> int:
    return 128 - code if code < 0 else code
