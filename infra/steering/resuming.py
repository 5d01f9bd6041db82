"""Running one of our commands for the live page, and learning what came of it. Resumed work outlives us."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence

from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.text.units import ending_of
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.process.reaper import python_module
from pi_dogged.infra.steering.sending import SteeringRefusedError

_POLL_S = 0.05
_RESUMED = (d.GoalResumed, d.GoalStarted, d.WorkInterrupted, b.BatchResumed, b.GoalAnswered)


def run_to_end(arguments: Sequence[str], environment: Mapping[str, str], cwd: str) -> str:
    """Runs `dogged ARGUMENTS`, and returns what it said."""
    done = subprocess.run(
        [*python_module("cli"), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env=environment,
        start_new_session=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise _refusal(done.stdout, done.returncode)
    return done.stdout.strip()


def _refusal(output: str, code: int | None) -> SteeringRefusedError:
    said = ending_of(output.rpartition("Error: ")[2], 1000)
    return SteeringRefusedError(said or f"The command ended with exit code {code}.")


def resume(journal: Journal, name: str, arguments: Sequence[str], environment: Mapping[str, str], cwd: str) -> None:
    """Runs `dogged ARGUMENTS`, and returns once the session or batch `name` is at work again.

    That can take minutes, if its folder has to be set up first.
    """
    position = journal.last_position()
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
        while True:
            has_ended = process.returncode is not None
            news = list(journal.all_records(after=position))
            position = news[-1].position if news else position
            events = [record.event for record in news if record.session == name]
            # A limit that is still spent is reached again in the same breath as the resume.
            if refusal := next((each for each in events if isinstance(each, d.CommandRefused | b.LimitReached)), None):
                raise SteeringRefusedError(f"Nothing was started: {refusal.reason}")
            if any(isinstance(event, _RESUMED) for event in events):
                return
            if has_ended:
                output.seek(0)
                raise _refusal(output.read(), process.returncode)
            time.sleep(_POLL_S)
