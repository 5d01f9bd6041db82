"""Running `notifyCommand`."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.events.facts import NotificationFinished
from pi_dogged.domain.sanitize.shown import shown_value
from pi_dogged.domain.state.model import FAILED_EXIT_CODE, State
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.confined import own_environment
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation, run_shell
from pi_dogged.projections.outcome import outcome

TIMEOUT_S = 10


def notify(
    state: State, earlier: Mapping[int, Goal], reaper: Reaper, failure: str | None = None
) -> NotificationFinished:
    """`failure`: why `dogged run` gave up, whatever the loop's own status."""
    told = outcome(state, earlier) | ({"exit_code": FAILED_EXIT_CODE, "failure": failure} if failure else {})
    return run_notify_command(state.settings.notify_command or "", "goal", told, Path(state.host.cwd), reaper)


def run_notify_command(
    command: str, event: Literal["goal", "batch"], told: object, cwd: Path, reaper: Reaper
) -> NotificationFinished:
    said = bytearray()

    def keep_start(chunk: bytes) -> None:
        said.extend(chunk[: max(0, 1000 - len(said))])

    try:
        with tempfile.TemporaryFile() as stdin:  # A pipe would block on a command that does not read.
            stdin.write(msgspec.json.encode(shown_value(told)) + b"\n")
            stdin.seek(0)
            end = run_shell(
                f"export DOGGED_EVENT={event}; {command}",
                cwd=cwd,
                timeout_s=TIMEOUT_S,
                output=keep_start,
                reaper=reaper,
                cancellation=Cancellation(),
                users_input=stdin,
                environment=own_environment(),
            )
    except OSError as error:
        return NotificationFinished(str(error))
    if end.code == 0:
        return NotificationFinished()
    verdict = f"timed out after {TIMEOUT_S}s" if end.timed_out else f"exit {end.code}"
    output = shorten(said.decode(errors="replace"), 200)
    return NotificationFinished(f"{verdict}: {output}" if output else verdict)
