"""The ends of the logs of the checks that are running now."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.outputs import jobs as j
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.domain.state.model import State
from pi_dogged.infra.config.home import Home

_BLOCK_BYTES = 16 * 1024


def running_logs(home: Home, stream: str, state: State) -> list[tuple[str, Path, dict[int, str]]]:
    """Each check that has begun, its log, and its last blocks. By their numbers a page can keep earlier ones."""
    logs = []
    for check in (check for job in j.jobs(state) for check in _checks_of(job)):
        with suppress(OSError):
            log = home.check_log(stream, check.gauntlet_run, check.attempt, check.name)
            logs.append((check.name, log, _end_of(log)))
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


def _end_of(log: Path) -> dict[int, str]:
    """A block has the lines that begin in it, since a secret that is cut in two would not be known for one."""
    first = max(0, log.stat().st_size // _BLOCK_BYTES - 1)
    blocks = defaultdict[int, list[bytes]](list)
    with log.open("rb") as file:
        place = file.seek(max(0, first * _BLOCK_BYTES - 1))
        lines = re.findall(rb"[^\n]*\n|[^\n]+", file.read(3 * _BLOCK_BYTES))
    if first and lines:
        begun = lines.pop(0)
        lines, place = (lines, place + len(begun)) if lines else ([begun.partition(b" ")[2]], place + 1)
    for line in lines:
        blocks[place // _BLOCK_BYTES].append(line)
        place += len(line)
    return {number: shown(b"".join(block).decode(errors="replace")) for number, block in blocks.items()}
