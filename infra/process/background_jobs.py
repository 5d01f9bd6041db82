"""Finding what the model's commands left running. Pi names its session in their environment."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from pi_dogged.domain.events.facts import BackgroundChanged, BackgroundJob
from pi_dogged.domain.outputs.jobs import AwaitBackground
from pi_dogged.infra.process.shell import Cancellation

_POLL_S = 0.5


def find_jobs(session: str) -> tuple[BackgroundJob, ...]:
    """Pi gives each command a process group, which its youngest member names best."""
    members = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get("PI_SESSION_ID") == session and process.status() != psutil.STATUS_ZOMBIE:
                members.append((process.create_time(), os.getpgid(process.pid), process.name()))
    names = {group: name for _, group, name in sorted(members)}
    return tuple(BackgroundJob(group, name) for group, name in names.items())


def await_change(
    job: AwaitBackground, session: str, files_changed: Callable[[], bool], cancellation: Cancellation
) -> BackgroundChanged:
    next_look = time.monotonic() + job.look_every_s
    while not cancellation.wake.wait(_POLL_S) and job.groups <= {found.group for found in find_jobs(session)}:
        if time.monotonic() >= next_look:
            if files_changed():
                return BackgroundChanged("files")
            next_look = time.monotonic() + job.look_every_s
    return BackgroundChanged("job")
