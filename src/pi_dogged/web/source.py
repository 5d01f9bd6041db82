"""Where the pages come from: this machine's journal, or the team's."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import closing, contextmanager

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events.base import Place, session_of
from pi_dogged.domain.state.model import State
from pi_dogged.infra.batches.finding import is_coordinated, load_batch
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.file_watch import Watch
from pi_dogged.infra.journal.index import Index, KeptRows
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.sending import live_loop
from pi_dogged.infra.team.access import find_team

_POLL_S = 1
_SETTLE_S = 0.03
_PULL_S = 2


class Source:
    """`environment` is that of the commands that the page starts."""

    def __init__(self, environment: Mapping[str, str], *, team: bool = False) -> None:
        self.environment, self.home = environment, Home.of(environment)
        self.team = find_team(self.home) if team else None
        self.problem = ""  # Why what is shown may be behind.
        # These spare each page the work that an earlier one did.
        self.rows = KeptRows()
        self.unfolded: dict[Place, State] = {}
        self.entries: dict[str, tuple[Hashable, str]] = {}  # By session: what its HTML in the inbox rests on, and that.
        self._batches: dict[str, tuple[Place, Batch]] = {}
        self._wake, self._stopped = threading.Event(), False

    @contextmanager
    def opened(self) -> Iterator[Index]:
        """Anew for each reading, since the files may be deleted or replaced at any time."""
        with self._journal() as journal, Index(journal) as index:
            yield index

    def batches(self, journal: Journal) -> dict[str, Batch]:
        known, found = self._batches, {}
        for head in journal.batch_heads():
            name = session_of(head.stream)
            found[name] = known[name] if name in known and known[name][0] == head else (head, load_batch(journal, name))
        self._batches = found
        return {name: batch for name, (_, batch) in found.items()}

    def is_live(self, journal: Journal, state: State) -> bool:
        """Of another machine's loop, only the journal's word is known."""
        if state.status not in ("running", "waiting") or not state.host.pid:
            return False
        if self.team:
            return True
        return bool(
            live_loop(self.home, journal, state.session) if state.live_goal else pi_at_work(journal, state.session)
        )

    def is_batch_live(self, batch: Batch) -> bool:
        return not batch.ended and bool(self.team or is_coordinated(self.home, batch.id))

    def follow(self, changed: Callable[[], None]) -> None:
        """Until `stop`."""
        seen = None
        while not self._stopped:
            try:
                for mark in self._pulls() if self.team else self._writes():
                    if (mark, "") != (seen, self.problem):
                        seen, self.problem = mark, ""
                        changed()
            except (DoggedError, OSError) as error:
                if self.problem != (problem := f"This may be out of date, as {error}"):
                    self.problem = problem
                    changed()
                self._wake.clear()
                self._wake.wait(_PULL_S)

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _journal(self) -> Journal:
        if not self.team:
            return Journal(self.home.journal)
        from pi_dogged.infra.team.mirror import Mirror  # It needs the `postgres` extra.

        return Mirror(self.team.mirror_path)

    def _writes(self) -> Iterator[int]:
        name = self.home.journal.name
        with (
            self._journal() as journal,
            closing(Watch([journal.path.parent], lambda path: self._wake.set() if name in path.name else None)),
        ):
            while not self._stopped:
                was_woken = self._wake.is_set()
                self._wake.clear()
                journal.follow_writers()
                yield journal.last_position()
                # A write shows in the files a moment before its commit can be read.
                self._wake.wait(_SETTLE_S if was_woken else _POLL_S)

    def _pulls(self) -> Iterator[int]:
        while self.team and not self._stopped:
            self.team.pull()
            with self._journal() as mirror:
                yield mirror.last_position()
            self._wake.wait(_PULL_S)
