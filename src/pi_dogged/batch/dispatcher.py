"""Adding facts to batches, and queueing the tasks that follow from them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Fact, Record
from pi_dogged.domain.text.remotes import remote_key
from pi_dogged.infra.batches.log import BatchLog, Streams
from pi_dogged.infra.batches.queue import TaskName, TaskQueue
from pi_dogged.infra.team.errors import ServerError

LOCAL = "local"  # The queue, and the worker, of a batch on one machine.
_RETRY_S = 1
_WARN_EVERY = 60
_T = TypeVar("_T")


def queue_name(remote: str | None) -> str:
    return f"remote {remote_key(remote)}" if remote else LOCAL


@dataclass
class Dispatcher:
    streams: Streams
    queue: TaskQueue
    warn: Callable[[str], None]
    on_record: Callable[[Record, Batch], None]
    on_end: Callable[[Batch], None] = lambda _: None  # If it was a fact of ours that ended the batch.
    _logs: dict[str, BatchLog] = field(default_factory=dict)
    _told: set[tuple[str, str]] = field(default_factory=set)

    def warn_once(self, batch: str, title: str, text: str) -> None:
        """Most notes hold for every goal. Each goal's own story has its own."""
        if (batch, text) not in self._told:
            self._told.add((batch, text))
            self.warn(f"{title}: {text}")

    def log(self, batch: str) -> BatchLog:
        return self._logs.setdefault(batch, BatchLog(self.streams, batch, self.on_record))

    def latest(self, batch: str) -> Batch:
        return self._outlasting_outages(self.log(batch).refresh)

    def observe(self, batch: str, fact: Fact) -> bool:
        """Whether it was accepted."""
        log = self.log(batch)
        events = self._outlasting_outages(lambda: log.observe(fact))
        self._outlasting_outages(lambda: self.dispatch(log.batch))
        if events and isinstance(events[-1], b.BatchEnded):
            self.on_end(log.batch)
        return events is not None

    def dispatch(self, batch: Batch) -> None:
        """Every task that is due, since whoever decided on one may have died before queueing it."""
        due = [(goal.task, goal.step) for goal in batch.goals if goal.task and goal.task.worker in (None, LOCAL)]
        tasks = [(TaskName(batch.id, task.id), step != "work") for task, step in due]
        self.queue.send(queue_name(batch.source.remote), sorted(tasks))

    def _outlasting_outages(self, action: Callable[[], _T]) -> _T:
        tries = 0
        while True:
            try:
                return action()
            except ServerError as error:
                if tries % _WARN_EVERY == 0:
                    self.warn(f"{error} Trying again.")
            tries += 1
            time.sleep(_RETRY_S)
