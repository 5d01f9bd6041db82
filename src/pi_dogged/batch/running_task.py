"""Between a task's process and its batch, while it runs: spend goes one way, and pauses and steering the other."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from pi_dogged.batch.dispatcher import Dispatcher
from pi_dogged.batch.task_process import TaskProcess
from pi_dogged.domain.batch.decide import must_halt
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events import batch as b
from pi_dogged.infra.batches.ledger import Ledger
from pi_dogged.infra.batches.queue import TaskName
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.sending import steer
from pi_dogged.infra.team.errors import ServerError

_TICK_S = 0.1
_REFRESH_S = 0.5
_USAGE_EVERY_S = 5
_GRACE_S = 2  # For a loop to end by its own rule at the time limit, which leaves a truer reason.


def share_spend(home: Home, batch: Batch) -> None:
    """Tells this machine's loops what those on other machines have spent."""
    if batch.options.max_cost and batch.source.remote:
        costs = {loop: usage.cost for goal in batch.goals for loop, usage in goal.usage.items()}
        Ledger(home, batch.id).note_others(costs)


class RunningTask:
    def __init__(self, home: Home, dispatcher: Dispatcher, task: TaskName, process: TaskProcess) -> None:
        self._home, self._dispatcher, self._task, self._process = home, dispatcher, task, process
        self._log = dispatcher.log(task.batch)
        goal = self._log.batch.goal_of(task.number)
        self._title = goal.planned.title if goal else ""
        self._reported: b.Usage | None = None
        self._reported_at = time.monotonic()
        self._relayed: set[str] = set()
        self._is_stopped = False

    def watch(self, reason_to_leave: Callable[[], str | None]) -> None:
        """Returns when the process has ended."""
        while not self._process.ended.wait(_TICK_S):
            self._pass_on_warnings()
            if reason := reason_to_leave():
                self._process.halt(reason)
            with suppress(ServerError):  # The work goes on while the database is away.
                self._report(self._log.refresh(_REFRESH_S))
                self._heed(self._log.batch)
        self._pass_on_warnings()
        self._process.halt("")

    def _report(self, batch: Batch) -> None:
        usage, is_urgent = self._process.usage, batch.options.max_cost and batch.source.remote
        if usage and usage != self._reported and (is_urgent or time.monotonic() - self._reported_at > _USAGE_EVERY_S):
            self._log.observe(b.UsageReported(self._task.number, usage))
            self._reported, self._reported_at = usage, time.monotonic()
        if _is_late(batch) and not batch.limit:
            self._log.observe(b.TimeLimitReached())
        share_spend(self._home, batch)

    def _heed(self, batch: Batch) -> None:
        if not (goal := batch.goal_of(self._task.number)) or not goal.task:
            self._process.halt("another worker has taken the goal over")
            return
        if batch.pause and batch.pause.for_good and not self._is_stopped:
            self._stop_loop(goal.session, batch.pause.reason.removeprefix("from "))
        if must_halt(batch, goal) and (batch.pause or _is_late(batch)):  # At the limit on cost, it ends with its turn.
            self._process.halt(batch.pause.reason if batch.pause else batch.limit or "")
        for request in goal.task.steering:
            if request.steering.id not in self._relayed and time.time() < request.expires:
                self._relayed.add(request.steering.id)
                threading.Thread(target=self._steer, args=(goal.session, request), daemon=True).start()

    def _stop_loop(self, session: str, origin: str) -> None:
        """A halt alone would leave the session paused, under a goal that is stopped."""
        self._is_stopped = True
        with suppress(DoggedError), Journal(self._home.journal) as journal:  # There may be no loop just now.
            steer(self._home, journal, session, "stop", origin)

    def _steer(self, session: str, request: b.SteeringRelayed) -> None:
        asked = request.steering
        try:
            with Journal(self._home.journal) as journal:
                said = steer(self._home, journal, session, asked.action, asked.origin, asked.text)
            answer = b.SteeringAnswered(asked.id, said)
        except DoggedError as error:
            answer = b.SteeringAnswered(asked.id, str(error), refused=True)
        self._dispatcher.observe(self._task.batch, answer)

    def _pass_on_warnings(self) -> None:
        while self._process.warnings:
            self._dispatcher.warn_once(self._task.batch, self._title, self._process.warnings.pop(0))


def _is_late(batch: Batch) -> bool:
    return batch.deadline is not None and time.time() > batch.deadline + _GRACE_S
