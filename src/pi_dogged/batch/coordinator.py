"""Starting or resuming a batch, and following it to its end. It prints nothing."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from pi_dogged.batch.carrier import Carrier
from pi_dogged.batch.dispatcher import LOCAL, Dispatcher
from pi_dogged.batch.notifying import notify_of_end
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import Worker
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Fact, Record
from pi_dogged.infra import locks
from pi_dogged.infra.batches import finding
from pi_dogged.infra.batches.log import JournalStreams
from pi_dogged.infra.batches.queue import TaskQueue
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import RefusedError
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.runner.signals import Stop

if TYPE_CHECKING:
    from pi_dogged.infra.team.team import Team

_TICK_S = 0.1
_TEAM_REFRESH_S = 0.5
_WORKERS_EVERY_S = 2
_PAUSE_TIMEOUT_S = 30  # A worker that is gone cannot pause its goal.


class BatchObserver(Protocol):
    def record(self, record: Record, batch: Batch) -> None: ...

    def show(self, batch: Batch, workers: list[Worker] | None) -> None: ...

    def warn(self, text: str) -> None: ...


class BatchBusyError(RefusedError):
    pass


@dataclass
class Coordinator:
    home: Home
    id: str
    observer: BatchObserver
    stop: Stop
    # From the batch as it stands, or None for a new one, the facts that set it going, if it needs any.
    opening: Callable[[Batch | None], Sequence[Fact]]
    is_new: bool
    on_tick: Callable[[Batch], None]  # Also once at the end. It may add facts.
    _is_catching_up: bool = False

    def run_here(self, journal: Journal, secret_arguments: tuple[str, ...]) -> Batch:
        with self._claimed():
            queue = TaskQueue.on_file(finding.folder_of(self.home, self.id) / "queue.sqlite3")
            dispatcher = Dispatcher(JournalStreams(journal), queue, self.observer.warn, self._record)
            carrier, log = (
                Carrier(self.home, dispatcher, LOCAL, secret_arguments=secret_arguments),
                dispatcher.log(self.id),
            )
            for fact in (facts := self._open(dispatcher)):  # Before the queue starts on what a crash left.
                log.observe(fact)
            if not facts or (log.batch.ended and isinstance(facts[-1], b.GoalAnswered)):
                self.on_tick(log.batch)
                return log.refresh()
            queue.start([LOCAL], log.batch.options.jobs, carrier.carry, carrier.give_back)
            while not (batch := log.refresh()).ended or carrier.in_hand:
                if carrier.failure:
                    raise carrier.failure
                if self.stop.reason:
                    log.observe(b.PauseRequested(self.stop.reason))
                dispatcher.dispatch(batch)
                self.observer.show(batch, None)
                self.on_tick(batch)
                time.sleep(_TICK_S)
            self.on_tick(batch)
        return self._notified(log.refresh())

    def run_on_team(self, team: "Team", *, detach: bool) -> Batch:
        """Ctrl+C pauses the batch. Any other signal, such as a terminal's hang-up, leaves it to the workers."""
        from pi_dogged.infra.team import workers
        from pi_dogged.infra.team.line import Line

        line = Line(team.address)
        with line.server() as server:
            queue = TaskQueue.on_team(team.address, server.queue_schema, f"submitter-{os.urandom(4).hex()}")
        dispatcher = Dispatcher(line, queue, self.observer.warn, self._record)
        queue.open()
        for fact in (facts := self._open(dispatcher)):
            dispatcher.observe(self.id, fact)
        log, looked, alive, give_up = dispatcher.log(self.id), 0.0, list[Worker](), float("inf")
        had_ended = not facts and log.batch.ended
        while True:
            with suppress(ServerError):
                dispatcher.dispatch(log.refresh(_TEAM_REFRESH_S))
                if time.monotonic() - looked > _WORKERS_EVERY_S:
                    with line.server() as server:
                        alive, looked = workers.alive(server), time.monotonic()
                if self.stop.by_keyboard and not log.batch.pause:
                    log.observe(b.PauseRequested(self.stop.reason or ""))
            if self.stop.reason:
                give_up = min(give_up, time.monotonic() + _PAUSE_TIMEOUT_S * self.stop.by_keyboard)
            self.observer.show(log.batch, alive)
            with suppress(ServerError):
                self.on_tick(log.batch)
            if log.batch.ended or detach or time.monotonic() >= give_up:
                break
            time.sleep(_TICK_S)
        # A worker runs the command that came as a flag.
        is_ours = log.batch.ended and not had_ended and "notifyCommand" not in log.batch.run.settings
        return self._notified(log.batch) if is_ours else log.batch

    def _open(self, dispatcher: Dispatcher) -> Sequence[Fact]:
        self._is_catching_up = True
        before = None if self.is_new else dispatcher.log(self.id).refresh()
        self._is_catching_up = False
        return self.opening(before)

    def _record(self, record: Record, batch: Batch) -> None:
        if not self._is_catching_up:
            self.observer.record(record, batch)

    def _notified(self, batch: Batch) -> Batch:
        if problem := notify_of_end(self.home, batch):
            self.observer.warn(problem)
        return batch

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locks.locked(finding.lock_of(self.home, self.id), timeout_s=1))
            except locks.LockedError:
                raise BatchBusyError(f"{self.id} is already running. `dogged status` shows it.") from None
            yield
