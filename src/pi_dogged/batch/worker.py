"""A worker: it carries tasks of the team's batches, keeps its lease, and takes over from workers that lost theirs."""

import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from pi_dogged import __version__
from pi_dogged.batch.carrier import Carrier
from pi_dogged.batch.dispatcher import Dispatcher, queue_name
from pi_dogged.batch.notifying import notify_of_end
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import Worker
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.text.remotes import remote_key, without_credentials
from pi_dogged.domain.text.units import count, listing
from pi_dogged.infra.batches.queue import TaskQueue
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git.repositories import RemoteError, RemoteRepository
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.team import workers
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.infra.team.line import Line
from pi_dogged.infra.team.team import Team
from pi_dogged.projections.batch_story import BatchStory
from pi_dogged.runner.signals import Stop

_BEATS_A_LEASE = 5
_SYNC_EVERY_S = 2
_HAND_BACK_TIMEOUT_S = 30


class WorkerProcess:
    def __init__(
        self,
        home: Home,
        team: Team,
        remotes: Sequence[str],
        jobs: int,
        lease_s: float,
        tell: Callable[[str, bool], None],
    ) -> None:
        """`tell` gets each line for the log, with whether it is a warning."""
        self._home, self._team, self._lease_s, self._tell = home, team, lease_s, tell
        self._story, self._claimed = BatchStory(), set[tuple[str, int]]()
        self._remotes = {remote_key(url): url for url in remotes}
        name = f"{socket.gethostname()}-{os.getpid()}-{os.urandom(2).hex()}"
        self.me = Worker(name, b.PROTOCOL, __version__, list(self._remotes), jobs)
        self._line = Line(team.address)  # Its own, so that no slow append can cost the lease.
        self._steady_since = self._last_beat = 0.0
        self._sync_lock, self._synced = threading.Lock(), -1

    def run(self, stop: Stop) -> None:
        with self._line.server() as server:
            workers.set_up(server)
            workers.renew(server, self.me, self._lease_s)
            queue = TaskQueue.on_team(self._team.address, server.queue_schema, self.me.id)
        dispatcher = Dispatcher(Line(self._team.address), queue, self._warn, self._log, self._notify)
        carrier = Carrier(
            self._home, dispatcher, self.me.id, self._remotes, before_finishing=self._sync, jobs=self.me.jobs
        )
        _every(self._lease_s / _BEATS_A_LEASE, self._beat)
        queue.start([queue_name(url) for url in self._remotes.values()], self.me.jobs, carrier.carry, carrier.give_back)
        told: set[str] = set()
        _every(self._lease_s / _BEATS_A_LEASE, lambda: self._look_around(carrier, told))
        _every(_SYNC_EVERY_S, self._sync)
        remotes = listing([without_credentials(url) for url in self._remotes.values()])
        self._tell(f"Worker {self.me.id} is ready: {count(self.me.jobs, 'goal')} at a time, for {remotes}", False)
        threading.Thread(target=self._try_remotes, daemon=True).start()
        while not stop.reason:
            time.sleep(0.1)
        self._leave(carrier, stop.reason)

    def _try_remotes(self) -> None:
        """A mistyped address gets no goals, and the worker would seem merely idle."""
        for url in self._remotes.values():
            try:
                RemoteRepository(self._home, url).branches()
            except RemoteError as error:
                self._warn(f"{error}. `dogged doctor --remote` checks the set-up.")

    def _beat(self) -> None:
        with suppress(ServerError), self._line.server() as server:
            workers.renew(server, self.me, self._lease_s)
            now = time.time()
            self._steady_since = self._steady_since if now - self._last_beat < self._lease_s / 2 else now
            self._last_beat = now

    def _look_around(self, carrier: Carrier, told: set[str]) -> None:
        try:
            for version in carrier.dispatcher.queue.other_versions() - told:
                told.add(version)
                self._warn(
                    f"Goals are waiting that this worker cannot take: they need {version}, and pi-dogged {__version__} "
                    f"has protocol {b.PROTOCOL}. Install the same release here and where they were submitted."
                )
            # After an outage or a suspend of our own every lease looks lost, until the others have had time to renew.
            if (
                time.time() - self._last_beat > self._lease_s / 2
                or self._last_beat - self._steady_since < self._lease_s / 2
            ):
                return
            for task, reason in carrier.dispatcher.queue.lost_tasks(self._alive):
                carrier.give_back(task, reason)
        except ServerError:
            pass
        except Exception as error:  # The queue has many of its own, and the next look may work.
            if type(error).__name__ not in told:
                told.add(type(error).__name__)
                self._warn(f"Could not look for lost goals: {self._team.address.without_secrets(str(error))[:300]}")

    def _alive(self) -> list[str]:
        with self._line.server() as server:
            return [worker.id for worker in workers.alive(server)]

    def _sync(self) -> None:
        with suppress(DoggedError), self._sync_lock, Journal(self._home.journal) as journal:
            if (position := journal.last_position()) != self._synced:
                self._team.push()
                self._synced = position

    def _log(self, record: Record, batch: Batch) -> None:
        """Of the goals that have been here."""
        event, line = record.event, self._story.headline(record, batch)
        if isinstance(event, b.TaskClaimed) and event.worker == self.me.id:
            self._claimed.add((batch.id, event.task))
        is_ours = isinstance(event, b.TaskFact) and (batch.id, event.task) in self._claimed
        ran_here = isinstance(event, b.GoalSettled | b.AttemptDue) and batch.goals[event.goal].worker == self.me.id
        if line and (is_ours or ran_here):
            self._tell(line, False)

    def _notify(self, batch: Batch) -> None:
        if problem := notify_of_end(self._home, batch):
            self._warn(problem)

    def _warn(self, text: str) -> None:
        self._tell(text, True)

    def _leave(self, carrier: Carrier, reason: str) -> None:
        """If that cannot be done in time, the lease runs out, to the same effect."""
        carrier.dispatcher.queue.stop_taking()
        carrier.leaving, deadline = f"its worker left: {reason}", time.monotonic() + _HAND_BACK_TIMEOUT_S
        while carrier.in_hand and time.monotonic() < deadline:
            time.sleep(0.05)
        self._sync()
        self._lease_s = 0
        with suppress(ServerError), self._line.server() as server:
            workers.leave(server, self.me)


def _every(seconds: float, action: Callable[[], None]) -> None:
    def repeat() -> None:
        while True:
            action()
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()
