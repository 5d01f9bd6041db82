"""Threads for whatever takes time, so that the feeder's loop always answers at once."""

import gc
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.events.branch import Goal, Result
from pi_dogged.domain.outputs import jobs as j
from pi_dogged.domain.rules import inheriting
from pi_dogged.domain.rules.baseline import is_excused
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.feeder import evidence_jobs
from pi_dogged.feeder.shared_baseline import SharedBaseline
from pi_dogged.infra.aside.checking import Run
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files import jobs as file_jobs
from pi_dogged.infra.originals import rejections
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.notify_command import notify
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation
from pi_dogged.infra.team.access import sync_in_background

_LONG_S = 0.1


class JobRunner:
    """`deliver` gets each job, or None for work that no state calls for, with its outcome."""

    def __init__(self, home: Home, stream: str, deliver: Callable[[j.Job | None, Fact | Exception], None]) -> None:
        self._home, self._stream, self._deliver = home, stream, deliver
        self._reaper, self._baseline = Reaper(), SharedBaseline(home)
        self._started: dict[j.Job, Cancellation] = {}
        self._threads: list[threading.Thread] = []

    def cancel_all_but(self, wanted: list[j.Job]) -> None:
        for job in self._started.keys() - wanted:
            self._started.pop(job).request()

    def run_only(self, wanted: list[j.Job], state: State) -> None:
        self.cancel_all_but(wanted)
        if not (state.live_goal and state.evidence) or state.evidence.stage == "ready":
            self._baseline.release()
        for job in wanted:
            if job not in self._started:
                cancellation = self._started[job] = Cancellation()
                self._spawn(job, partial(self._work, job, state, cancellation), cancellation)

    def remember_rejections(self, state: State) -> str | None:
        """Returns what to tell the user if that fails."""
        try:
            if state.branch.goal and (due := inheriting.to_remember(state.branch.goal)) is not None:
                rejections.remember(self._home, Path(state.host.cwd), due)
        except DoggedError as error:
            return f"The next goal in this folder will not know of this verdict, which could not be saved: {error}."
        return None

    def announce_ending(self, state: State, earlier: Mapping[int, Goal]) -> None:
        if state.settings.notify_command:
            self._spawn(None, partial(notify, state, earlier, self._reaper))
        sync_in_background(self._home)

    def finish(self, state: State) -> None:
        """Cancel the jobs, note how the files are left, and wait for every thread."""
        self.cancel_all_but([])
        if leaving := j.leaving(state):
            self._spawn(None, partial(self._work, leaving, state, Cancellation()))
        for thread in self._threads:
            thread.join()
        self._reaper.close()

    def _spawn(self, job: j.Job | None, work: Callable[[], Fact], cancellation: Cancellation | None = None) -> None:
        def run() -> None:
            try:
                began, fact = time.monotonic(), work()
                if time.monotonic() - began > _LONG_S:  # What is left of a large project's lists keeps their memory.
                    gc.collect()
                if not (cancellation and cancellation.requested):  # The same job may have been called for again.
                    self._deliver(job, fact)
            except Exception as error:  # Nobody would hear of it on this thread, and Pi would wait for ever.
                self._deliver(job, error)

        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def _work(self, job: j.Job, state: State, cancellation: Cancellation) -> Fact:
        def is_cancelled() -> bool:
            return cancellation.requested

        cwd, run = Path(state.host.cwd), partial(self._run_check, state, cancellation)
        match job:
            case j.Pin():
                self._reaper.start()
                return file_jobs.pin(job, cwd, self._home)
            case j.Count():
                return file_jobs.count(job, cwd)
            case j.Compare():
                return file_jobs.compare(job, cwd, self._home)
            case j.PreviewRestore():
                return file_jobs.preview_restore(job, cwd, self._home)
            case j.Inspect():
                inspected = file_jobs.inspect(job, cwd, self._home)
                if not job.background:
                    return inspected
                from pi_dogged.infra.process.background_jobs import find_jobs  # psutil is slow to import.

                return replace(inspected, background=find_jobs(state.session, cwd))
            case j.AwaitBackground():
                from pi_dogged.infra.process.background_jobs import await_change

                def files_changed() -> bool:
                    found = file_jobs.inspect(job.files, cwd, self._home)
                    return (found.tree, found.other_files) != job.seen

                return await_change(job, state.session, cwd, files_changed, cancellation)
            case j.Restore():
                return file_jobs.restore(job, cwd, self._home)
            case j.RunCheck():
                return f.CheckFinished(run(job))
            case j.RunBaseline():
                found = self._baseline.result(state, job.check.name, partial(run, job.check), is_cancelled)
                return f.BaselineCheckFinished(found)
            case j.RecordOriginals():
                assert state.branch.goal
                recorded = evidence_jobs.record(
                    job, state.branch.goal, cwd, self._home, self._baseline.taken.by_products
                )
                if job.when == "baseline":
                    self._baseline.offer_baseline(state, recorded)
                return recorded
            case j.FindEdits():
                return evidence_jobs.find_edits(state, self._home)
            case j.CheckCommit():
                checked = evidence_jobs.check_commit(job, state, self._home, is_cancelled, _fairly(run))
                if checked == f.CommitChecked():
                    self._baseline.offer_pass(state, job.end)
                return checked
            case j.RunOriginals():
                return evidence_jobs.run_originals(job, state, self._home, is_cancelled, _fairly(run))
            case j.RunNewTests():
                return evidence_jobs.run_new_tests(job, state, self._home, is_cancelled, run)

    def _run_check(
        self,
        state: State,
        cancellation: Cancellation,
        job: j.RunCheck,
        cwd: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Result:
        result = run_check(
            job,
            cwd=cwd or Path(state.host.cwd),
            environment=environment,
            timeout_ms=job.timeout_ms or state.settings.check_timeout_ms,
            log_path=self._home.check_log(self._stream, job.gauntlet_run, job.attempt, job.name),
            reaper=self._reaper,
            cancellation=cancellation.for_next_command(),
            store=self._home.store(job.tests.store) if job.tests else None,
        )
        return replace(result, excused=job.allow_failing and is_excused(result))


def _fairly(run: Run) -> Run:
    """For a check that has just passed, so that a failure would be held against the work."""

    def run_fairly(job: j.RunCheck, cwd: Path, environment: Mapping[str, str]) -> Result:
        result = run(job, cwd, environment)
        return run(replace(job, alone=True), cwd, environment) if result.may_pass_alone else result

    return run_fairly
