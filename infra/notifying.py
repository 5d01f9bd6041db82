"""Running `notifyCommand`."""

import tempfile
from pathlib import Path

import msgspec

from pi_dogged.domain.facts import NotificationFinished
from pi_dogged.domain.masking import mask
from pi_dogged.domain.output.plain import plain
from pi_dogged.domain.state import FAILED_EXIT_CODE, State
from pi_dogged.domain.texts.units import shorten
from pi_dogged.infra.reaper import Reaper
from pi_dogged.infra.shell import Cancellation, run_shell
from pi_dogged.projections.outcome import outcome

TIMEOUT_S = 10


def notify(state: State, reaper: Reaper, failure: str | None = None) -> NotificationFinished:
    """`failure`: why `dogged run` gave up, whatever the loop's own status."""
    told = outcome(state) | ({"exit_code": FAILED_EXIT_CODE, "failure": failure} if failure else {})
    said = bytearray()

    def keep_start(chunk: bytes) -> None:
        said.extend(chunk[: max(0, 1000 - len(said))])

    try:
        with tempfile.TemporaryFile() as stdin:  # A pipe would block on a command that does not read.
            stdin.write(msgspec.json.encode(told) + b"\n")
            stdin.seek(0)
            end = run_shell(
                state.settings.notify_command or "",
                cwd=Path(state.host.cwd),
                timeout_s=TIMEOUT_S,
                output=keep_start,
                reaper=reaper,
                cancellation=Cancellation(),
                stdin=stdin,
            )
    except OSError as error:
        return NotificationFinished(str(error))
    if end.code == 0:
        return NotificationFinished()
    verdict = f"timed out after {TIMEOUT_S}s" if end.timed_out else f"exit {end.code}"
    output = shorten(mask(plain(said.decode(errors="replace"))), 200)
    return NotificationFinished(f"{verdict}: {output}" if output else verdict)
