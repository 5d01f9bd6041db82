"""Threads for whatever takes time, so that the feeder's loop always answers at once."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pi_dogged.domain import facts as f
from pi_dogged.domain import jobs as j
from pi_dogged.domain.events import Fact
from pi_dogged.domain.state import State
from pi_dogged.infra import file_jobs
from pi_dogged.infra.check_runner import run_check
from pi_dogged.infra.home import Home, file_name
from pi_dogged.infra.notifying import notify
from pi_dogged.infra.reaper import Reaper
from pi_dogged.infra.shell import Cancellation
from pi_dogged.infra.team.access import sync_in_background


class Workers:
    """`deliver` gets each job, or None for an errand, with its outcome."""

    def __init__(self, home: Home, stream: str, deliver: Callable[[j.Job | None, Fact | Exception], None]) -> None:
        self._home, self._stream, self._deliver = home, stream, deliver
        self._reaper = Reaper()
        self._started: dict[j.Job, Cancellation] = {}
        self._threads: list[threading.Thread] = []

    def keep_to(self, wanted: list[j.Job], state: State) -> None:
        for job in self._started.keys() - wanted:
            self._started.pop(job).request()
        for job in wanted:
            if job not in self._started:
                self._started[job] = Cancellation()
                self._spawn(job, partial(self._work, job, state, self._started[job]))

    def announce_ending(self, state: State) -> None:
        if state.settings.notify_command:
            self._spawn(None, partial(notify, state, self._reaper))
        sync_in_background(self._home)

    def finish(self) -> None:
        """Cancel the jobs, and wait for them and for the errands."""
        self.keep_to([], State())
        for thread in self._threads:
            thread.join()
        self._reaper.close()

    def _spawn(self, job: j.Job | None, work: Callable[[], Fact]) -> None:
        def run() -> None:
            try:
                self._deliver(job, work())
            except Exception as error:  # Nobody would hear of it on this thread, and Pi would wait for ever.
                self._deliver(job, error)

        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def _work(self, job: j.Job, state: State, cancellation: Cancellation) -> Fact:
        cwd = Path(state.host.cwd)
        match job:
            case j.Pin():
                self._reaper.start()
                return file_jobs.pin(job, cwd, self._home)
            case j.Inspect():
                return file_jobs.inspect(job, cwd, self._home)
            case j.Restore():
                return file_jobs.restore(job, cwd, self._home)
            case j.RunCheck():
                session, _, token = self._stream.rpartition("/")
                log = f"{token}-{job.round}-{job.attempt}-{file_name(job.name)}.log"
                result = run_check(
                    job,
                    cwd=cwd,
                    timeout_ms=job.timeout_ms or state.settings.check_timeout_ms,
                    log_path=self._home.logs / file_name(session) / log,
                    reaper=self._reaper,
                    cancellation=cancellation,
                )
                return f.CheckFinished(result)
