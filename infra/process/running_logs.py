"""The ends of the logs of the checks that are running now."""

from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.outputs import jobs as j
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.model import State
from pi_dogged.infra.config.home import Home

_STEP_BYTES = 16 * 1024  # The start moves in steps, so that a line stays where a reader has found it.


def running_logs(home: Home, stream: str, state: State) -> dict[str, str]:
    """By check. One that has not begun has no log yet."""
    logs = {}
    for check in (check for job in j.jobs(state) for check in _checks_of(job)):
        with suppress(OSError):
            logs[check.name] = _end_of(home.check_log(stream, check.gauntlet_run, check.attempt, check.name))
    return logs


def _checks_of(job: j.Job) -> tuple[j.RunCheck, ...]:
    match job:
        case j.RunCheck():
            return (job,)
        case j.RunBaseline():
            return (job.check,)
        case j.RunOriginals() | j.RunNewTests():
            return job.checks
    return ()


def _end_of(log: Path) -> str:
    start = max(0, log.stat().st_size // _STEP_BYTES - 1) * _STEP_BYTES
    with log.open("rb") as file:
        file.seek(start)
        text = file.read(3 * _STEP_BYTES).decode(errors="replace")
    # A secret that is cut in two would not be known for one.
    return mask(plain("…\n" + text.partition("\n" if "\n" in text else " ")[2] if start else text))
