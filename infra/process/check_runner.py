"""One run of one check: its verdict, its excerpt and its log."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from io import FileIO
from pathlib import Path

from pi_dogged.domain.check_output.reader import OutputReader
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.outputs.jobs import RunCheck
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.shell.exit_codes import with_honest_pipelines
from pi_dogged.infra.ecosystems.collector import Collector
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation, run_shell
from pi_dogged.infra.process.slots import run_among_others

LOG_HEAD_BYTES = 6 * 1024 * 1024
LOG_TAIL_BYTES = 2 * 1024 * 1024


def run_check(
    job: RunCheck,
    *,
    cwd: Path,
    timeout_ms: int,
    log_path: Path,
    reaper: Reaper,
    cancellation: Cancellation,
    store: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Result:
    """`store` is where the results of its tests are kept, if the job asks for them."""
    run = partial(_run_once, job, cwd, timeout_ms, log_path, reaper, cancellation, store)
    return run_among_others(job, environment or os.environ, cancellation, run)


def _run_once(
    job: RunCheck,
    cwd: Path,
    timeout_ms: int,
    log_path: Path,
    reaper: Reaper,
    cancellation: Cancellation,
    store: Path | None,
    environment: Mapping[str, str],
) -> Result:
    reader, log = OutputReader(), CappedLog(log_path)
    tests = Collector(job.tests, job.command, cwd, store) if job.tests and store else None

    def take(chunk: bytes) -> None:
        log.write(chunk)
        reader.feed(chunk)
        if tests:
            tests.reading.feed(chunk)

    try:
        end = run_shell(
            (tests.prelude if tests else "") + with_honest_pipelines(job.command),
            cwd=cwd,
            environment=environment,
            timeout_s=timeout_ms / 1000,
            output=take,
            reaper=reaper,
            cancellation=cancellation,
        )
        report = tests.report(end.code) if tests else None
    except OSError as error:
        return Result(job.name, job.command, None, problem=f"{error.strerror}: {error.filename}")
    finally:
        log.close()
        if tests:
            tests.close()
    digest = reader.finish()
    return Result(
        job.name,
        job.command,
        end.code,
        timed_out=end.timed_out,
        duration_ms=timeout_ms if end.timed_out else round(end.seconds * 1000),
        excerpt=mask(f"{digest.excerpt}\n{end.refusal}" if end.refusal and end.code else digest.excerpt),
        fingerprint=digest.fingerprint,
        log=str(log_path) if log.intact else None,
        inputs=job.inputs,
        tests=report,
    )


class CappedLog:
    """Keeps the start and the end. A log that cannot be written changes no verdict."""

    def __init__(self, path: Path) -> None:
        self._file: FileIO | None = None
        self._room = LOG_HEAD_BYTES
        self._tail = bytearray()
        self._cut = 0
        self.intact = False
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file, self.intact = FileIO(path, "w"), True

    def write(self, chunk: bytes) -> None:
        if self._room:
            head, chunk = chunk[: self._room], chunk[self._room :]
            self._room -= len(head)
            self._put(head)
        self._tail += chunk
        if (excess := len(self._tail) - LOG_TAIL_BYTES) > 0:
            del self._tail[:excess]
            self._cut += excess

    def close(self) -> None:
        if self._cut:
            self._put(f"\n[… {self._cut:,} bytes cut …]\n".encode())
        self._put(self._tail)
        if self._file:
            self._file.close()

    def _put(self, data: bytes | bytearray) -> None:
        try:
            self.intact = bool(self._file and self.intact and self._file.write(data) == len(data))
        except OSError:
            self.intact = False
