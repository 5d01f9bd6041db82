"""Finding what the model's commands left running. Pi names its session in their environment."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from pi_dogged.domain.events.facts import BackgroundChanged, BackgroundJob
from pi_dogged.domain.outputs.jobs import AwaitBackground
from pi_dogged.infra.process.shell import Cancellation
from pi_dogged.infra.process.sweep import environment_of

_POLL_S = 0.5


def find_jobs(session: str, cwd: Path) -> tuple[BackgroundJob, ...]:
    """Pi gives each command a process group, which its youngest member names best."""
    members = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            environment = environment_of(process)
            is_ours = environment.get("PI_SESSION_ID") == session if environment else _is_left_in(process, cwd)
            if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                members.append((process.create_time(), os.getpgid(process.pid), process.name()))
    names = {group: name for _, group, name in sorted(members)}
    return tuple(BackgroundJob(group, name) for group, name in names.items())


def _is_left_in(process: psutil.Process, folder: Path) -> bool:
    """For want of its environment: it began after we did, there, from a command that has ended."""
    is_left = not psutil.pid_exists(os.getsid(process.pid)) and not process.terminal()
    is_new = is_left and process.create_time() >= psutil.Process().create_time()
    return is_new and Path(process.cwd()).is_relative_to(folder.resolve())


def await_change(
    job: AwaitBackground, session: str, cwd: Path, files_changed: Callable[[], bool], cancellation: Cancellation
) -> BackgroundChanged:
    next_look = time.monotonic() + job.look_every_s
    while not cancellation.wake.wait(_POLL_S) and job.groups <= {found.group for found in find_jobs(session, cwd)}:
        if time.monotonic() >= next_look:
            if files_changed():
                return BackgroundChanged("files")
            next_look = time.monotonic() + job.look_every_s
    return BackgroundChanged("job")
