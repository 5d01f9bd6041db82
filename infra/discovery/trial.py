"""Runs a command that was discovered, as a check would be run."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from pi_dogged.domain.checks.discovery import Candidate
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.outputs.jobs import ReadTests, RunCheck
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation


def try_out(candidate: Candidate, cwd: Path, timeout_ms: int) -> Result:
    tests = ReadTests("") if candidate.kind == "tests" else None
    with TemporaryDirectory(prefix="dogged-trial-") as scratch, closing(Reaper()) as reaper:
        return run_check(
            RunCheck(0, 1, candidate.name, candidate.command, None, None, tests),
            cwd=cwd,
            timeout_ms=timeout_ms,
            log_path=Path(scratch, "log"),
            reaper=reaper,
            cancellation=Cancellation(),
            store=Path(scratch),
        )
