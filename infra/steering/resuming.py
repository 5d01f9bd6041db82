"""Resuming unattended work in a process that outlives us, and learning from the journal what came of it."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence

from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.text.units import ending_of
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.process.reaper import python_module
from pi_dogged.infra.steering.sending import ANSWER_TIMEOUT_S, SteeringRefusedError

_POLL_S = 0.05
_RESUMED = (d.GoalResumed, d.GoalStarted, d.WorkInterrupted, b.BatchResumed)


def resume(journal: Journal, name: str, arguments: Sequence[str], environment: Mapping[str, str], cwd: str) -> None:
    """Runs `dogged ARGUMENTS`, and returns once the session or batch `name` is at work again."""
    position, deadline = journal.last_position(), time.time() + ANSWER_TIMEOUT_S
    with tempfile.TemporaryFile("a+", errors="replace") as output:
        process = subprocess.Popen(
            [*python_module("cli"), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=cwd,
            env=environment,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()
        while time.time() < deadline:
            has_ended = process.returncode is not None
            for record in journal.all_records(after=position):
                position = record.position
                if record.session == name and isinstance(record.event, _RESUMED):
                    return
                if record.session == name and isinstance(record.event, d.CommandRefused):
                    raise SteeringRefusedError(record.event.reason)
            if has_ended:
                output.seek(0)
                said = ending_of(output.read().rpartition("Error: ")[2], 600)
                raise SteeringRefusedError(said or f"The command ended with exit code {process.returncode}.")
            time.sleep(_POLL_S)
    raise DoggedError(f"It has not begun after {ANSWER_TIMEOUT_S} s. Its process, {process.pid}, is still trying.")
