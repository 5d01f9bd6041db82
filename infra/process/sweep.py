"""Ending every process that a command of ours gave rise to, also those that left its group.

Run as a module, this is the reaper's last act: see `reaper.py`.
"""

import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress

import psutil


def sweep(groups: Collection[int], variable: str, value: str | None, grace_s: float) -> None:
    """End the groups, the processes whose environment has the mark, and the descendants of both.

    One whose environment cannot be read goes with a marked one in its group.
    """
    doomed = _find(groups, variable, value)
    _signal(doomed, signal.SIGTERM)
    _signal(doomed, signal.SIGCONT)
    _await_end(doomed, grace_s)
    # Again until none is found: a process may have forked while we looked.
    for _ in range(10):
        if not (doomed := {process for process in doomed if _is_alive(process)} | _find(groups, variable, value)):
            return
        _signal(doomed, signal.SIGKILL)
        _await_end(doomed, 0.2)


def _find(groups: Collection[int], variable: str, value: str | None) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    children: dict[int, list[psutil.Process]] = {}
    unreadable: dict[psutil.Process, int] = {}
    marked_groups: set[int] = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid == os.getpid() or not _is_alive(process):
                continue
            children.setdefault(process.ppid(), []).append(process)
            if (group := os.getpgid(pid)) in groups:
                found.add(process)
            elif not (environment := environment_of(process)):
                unreadable[process] = group
            elif variable in environment and value in (None, environment[variable]):
                found.add(process)
                marked_groups.add(group)
    found.update(process for process, group in unreadable.items() if group in marked_groups - {os.getpgrp()})
    pending = list(found)
    while pending:
        descendants = children.pop(pending.pop().pid, [])
        found.update(descendants)
        pending += descendants
    return found


def environment_of(process: psutil.Process) -> dict[str, str]:
    """Empty for the system's own programs on macOS, such as `sh` and `sleep`."""
    try:
        return process.environ()
    except (psutil.Error, OSError):
        return {}


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _signal(processes: Collection[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _await_end(processes: Collection[psutil.Process], seconds: float) -> None:
    """psutil's own wait would reap our children, and take their exit codes from those who wait for them."""
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


if __name__ == "__main__":
    live: set[int] = set()
    for group in map(int, sys.stdin.read().split()):
        (live.add if group > 0 else live.discard)(abs(group))
    sweep(live, sys.argv[1], None, float(sys.argv[2]))
