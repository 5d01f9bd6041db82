"""Sees to it that the processes we start end with us, even if we are killed.

Each of them carries a mark in its environment. A shell of its own session holds a pipe from us, and
when that closes, for whatever reason, it sweeps up. Until then it costs no Python process.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress

from pi_dogged.infra.confined import own_environment

MARK_PREFIX = "DOGGED_MARK_"
_WAIT_THEN_SWEEP = 'trap "" HUP INT TERM; groups=$(cat); case $groups in *swept) ;; *) echo "$groups" | "$@" ;; esac'


def python_module(name: str) -> list[str]:
    """The command for one of our modules, safe from the project's files, PYTHONPATH and the locale."""
    return [sys.executable, "-E", "-P", "-Xutf8", "-m", f"pi_dogged.{name}"]


def unmarked(environment: Mapping[str, str]) -> dict[str, str]:
    """For a process that is meant to outlive us."""
    return {name: value for name, value in environment.items() if not name.startswith(MARK_PREFIX)}


class Reaper:
    def __init__(self, grace_s: float = 0.3) -> None:
        self.variable = MARK_PREFIX + os.urandom(6).hex()
        self._grace_s = grace_s
        self._groups: set[int] = set()
        self._lock = threading.Lock()
        self._shell: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Call before starting a process, so that there is no moment when it is unwatched."""
        with self._lock:
            self._shell = self._shell or subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    _WAIT_THEN_SWEEP,
                    "dogged-reaper",
                    *python_module("infra.process.sweep"),
                    self.variable,
                    str(self._grace_s),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                cwd="/",
                env=unmarked(own_environment()),
                start_new_session=True,
            )

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._send(str(group))

    def forget(self, group: int) -> None:
        self._groups.discard(group)
        self._send(str(-group))

    def sweep(self, group: int, mark: str, grace_s: float) -> None:
        self._sweep([group], mark, grace_s)

    def close(self) -> None:
        """Sweeps in this process, which spares the shell the start of another Python."""
        if self._shell and self._shell.returncode is None:
            self._sweep(self._groups, None, self._grace_s)
            self._send("swept")
            self._shell.communicate()

    def _sweep(self, groups: Collection[int], mark: str | None, grace_s: float) -> None:
        from pi_dogged.infra.process.sweep import sweep  # psutil is slow to import, and most checks never need it.

        sweep(groups, self.variable, mark, grace_s)

    def _send(self, word: str) -> None:
        if self._shell and self._shell.stdin:
            with suppress(OSError, ValueError):
                self._shell.stdin.write(f"{word}\n".encode())
