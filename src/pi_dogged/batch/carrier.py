"""Carrying a task from the queue through its process to the batch's journal. Workers and a lone machine share this."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from pi_dogged.batch.dispatcher import LOCAL, Dispatcher
from pi_dogged.batch.running_task import RunningTask, share_spend
from pi_dogged.batch.task_process import TaskProcess
from pi_dogged.domain.batch.orders import Order, order_for
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.remotes import remote_key
from pi_dogged.infra.batches.queue import TaskName
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.git.repositories import RemoteError, RemoteRepository
from pi_dogged.infra.worktrees import leftovers, worktrees

_RETRY_S = 5
_LONGEST_TURN_S = 3  # A start that takes longer is waiting for its setup or the network.


def _end_turn(turn: ExitStack, process: TaskProcess) -> None:
    with turn:
        process.is_under_way.wait(_LONGEST_TURN_S)


@dataclass
class Carrier:
    home: Home
    dispatcher: Dispatcher
    worker: str
    remotes: Mapping[str, str] = field(default_factory=dict)  # This worker's own spelling of each, by key.
    secret_arguments: tuple[str, ...] = ()  # For Pi. They are never journaled.
    before_finishing: Callable[[], None] = lambda: None
    jobs: int = 0  # A worker's own number. Otherwise the batch's counts.
    leaving: str | None = None  # Why the tasks in hand are to be given back.
    in_hand: set[TaskName] = field(default_factory=set)
    failure: Exception | None = None  # Something could not even be journaled.
    # A start keeps a core busy. With more at once, every goal would be as late as the last.
    _starting: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(os.cpu_count() or 1))

    def carry(self, task: TaskName) -> None:
        self.in_hand.add(task)
        try:
            self.dispatcher.observe(task.batch, self._outcome_of(task))
        except Exception as error:
            self.failure = error
            raise
        finally:
            self.in_hand.discard(task)

    def give_back(self, task: TaskName, reason: str = "its worker had no room") -> None:
        self.dispatcher.observe(task.batch, b.TaskReturned(task.number, reason))

    def _outcome_of(self, task: TaskName) -> b.TaskFinished | b.TaskReturned:
        """If the task is no longer ours, the batch turns that down."""
        try:
            with ExitStack() as turn:
                turn.enter_context(self._starting)
                if self.leaving or not (order := self._claim(task)):
                    return b.TaskReturned(task.number, self.leaving or "two workers had it")
                process = TaskProcess(order)
                threading.Thread(target=_end_turn, args=(turn.pop_all(), process), daemon=True).start()
            RunningTask(self.home, self.dispatcher, task, process).watch(lambda: self.leaving)
            self.before_finishing()
            return self._ending(task, order, process)
        except Exception as error:  # Else the batch would wait for this task for ever.
            return b.TaskFinished(task.number, b.TaskResult("failed", str(error) or repr(error)))

    def _claim(self, task: TaskName) -> Order | None:
        goal, session = self.dispatcher.latest(task.batch).goal_of(task.number), ""
        if goal and goal.step in ("work", "merge"):
            is_here = goal.session and (self.worker == LOCAL or worktrees.load(self.home, goal.session))
            session = goal.session if is_here else str(uuid.uuid4())
        is_ours = self.dispatcher.observe(task.batch, b.TaskClaimed(task.number, self.worker, session))
        batch = self.dispatcher.log(task.batch).batch
        if not is_ours or not (goal := batch.goal_of(task.number)):
            return None
        share_spend(self.home, batch)
        order = order_for(batch, goal)
        remote = order.source.remote and self.remotes[remote_key(order.source.remote)]
        plan = replace(order.plan, pi_arguments=(*order.plan.pi_arguments, *self.secret_arguments))
        return replace(
            order,
            plan=plan,
            source=replace(order.source, remote=remote),
            has_siblings=(self.jobs or batch.options.jobs) > 1,
        )

    def _ending(self, task: TaskName, order: Order, process: TaskProcess) -> b.TaskFinished | b.TaskReturned:
        result = process.result or b.TaskResult("failed", f"the task's process failed: {process.last_error}")
        is_handed_back = self.leaving and result.status == "paused"
        if (usage := result.usage or process.usage) and (is_handed_back or not result.usage):
            self.dispatcher.observe(task.batch, b.UsageReported(task.number, usage))
        if not process.result and process.killed_by:
            return b.TaskReturned(task.number, f"its process ended: {process.killed_by}", killed=True)
        try:
            if is_handed_back or (result.commit and not self._keep(task, order, result.commit)):
                return b.TaskReturned(task.number, self.leaving or "")
        except FilesError as error:
            result = replace(result, status="failed", reason=f"it passed, but {error}")
        if order.source.remote and result.commit and result.status == "passed":  # The remote has it now.
            for worktree in worktrees.of_goal(self.home, order.session):
                if worktree.commit and not leftovers.edited_files(worktree):
                    worktrees.remove(self.home, worktree)
        return b.TaskFinished(task.number, result)

    def _keep(self, task: TaskName, order: Order, commit: str) -> bool:
        """The commit goes to the remote on no branch, so that any worker can go on from it. False if we gave up."""
        if not order.source.remote:
            return True
        repository = RemoteRepository(self.home, order.source.remote)
        while self.dispatcher.latest(task.batch).goal_of(task.number):
            try:
                repository.keep(commit, order.ref)
            except RemoteError as error:
                if self.leaving:
                    return False
                self.dispatcher.warn(f"{error}. Trying again.")
                time.sleep(_RETRY_S)
                continue
            if self.dispatcher.latest(task.batch).goal_of(task.number):
                return True
            with suppress(DoggedError):  # We were frozen in mid-push, and lost the task.
                repository.drop(order.ref)
        return False
