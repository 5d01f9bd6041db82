"""What can be done with a team's journal: sync, pull and verify."""

from collections.abc import Iterator
from contextlib import contextmanager

from pi_dogged.infra.config.home import Home, make_private
from pi_dogged.infra.journal.database import is_absent
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.verify import Verification
from pi_dogged.infra.locks import LockedError, locked
from pi_dogged.infra.team.address import Address
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.infra.team.mirror import Mirror
from pi_dogged.infra.team.pull import Pulled, pull
from pi_dogged.infra.team.push import Pushed, push
from pi_dogged.infra.team.server import Server
from pi_dogged.infra.team.verify import verify_team

_LOCK_TIMEOUT_S = 300  # For another process, whose first sync may be a long one. A dead server ends it sooner.


class Team:
    def __init__(self, home: Home, url: str) -> None:
        self._home, self.address = home, Address(url)
        self.name = self.address.name
        self.mirror_path = home.root / "team" / f"{self.address.key}.sqlite3"

    def sync(self) -> tuple[Pushed, Pulled]:
        with Server(self.address) as server:
            return self._push(server), self._pull(server)

    def push(self) -> Pushed:
        with Server(self.address) as server:
            return self._push(server)

    def pull(self) -> Pulled:
        with Server(self.address) as server:
            return self._pull(server)

    def verify(self) -> Verification:
        with Server(self.address) as server:
            return verify_team(server, self.mirror_path)

    def _push(self, server: Server) -> Pushed:
        if is_absent(self._home.journal):
            return Pushed()
        with self._locked_for("push"), Journal(self._home.journal) as journal:
            return push(journal, server)

    def _pull(self, server: Server) -> Pulled:
        with self._locked_for("pull"), Mirror(self.mirror_path) as mirror:
            return pull(server, mirror)

    @contextmanager
    def _locked_for(self, job: str) -> Iterator[None]:
        make_private(self._home.root)
        try:
            with locked(self._home.root / "locks" / f"{self.address.key}.{job}", timeout_s=_LOCK_TIMEOUT_S):
                yield
        except LockedError:
            raise ServerError(f"another process is still busy with the team journal at {self.name}.") from None
