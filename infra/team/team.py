"""What can be done with a team's journal: sync, pull and verify."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from pi_dogged.domain.journal.hash_chain import Flaw
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home, make_private
from pi_dogged.infra.journal.database import is_absent
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.verify import Verification, verify
from pi_dogged.infra.locks import LockedError, locked
from pi_dogged.infra.team.address import Address
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.infra.team.mirror import Mirror
from pi_dogged.infra.team.pull import Pulled, pull
from pi_dogged.infra.team.push import Pushed, push
from pi_dogged.infra.team.server import Server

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


def verify_team(server: Server, mirror_path: Path) -> Verification:
    verification = Verification(server.name)
    with server.frozen():
        verification.check_chains(chain.from_iterable(server.pages()), server.recorded_heads())
    if verification.flaws or is_absent(mirror_path):
        return verification
    local = verify(mirror_path, Mirror)
    verification.snapshots, verification.index_checked = local.snapshots, local.index_checked
    advice = f"This is in the mirror {mirror_path}, which can be deleted"
    verification.flaws += (replace(flaw, detail=f"{flaw.detail}. {advice}") for flaw in local.flaws)
    if not verification.flaws:
        with Journal(mirror_path, frozen=True) as mirror:
            verification.flaws += _lost_since_pulled(server, mirror)
    return verification


def _lost_since_pulled(server: Server, mirror: Journal) -> Iterator[Flaw]:
    """Chains that were cut or sealed anew are sound in themselves. Only an earlier copy shows it."""
    heads = mirror.heads()
    theirs = server.events_at(heads)
    for head in heads:
        ours = mirror.stored_at(head)
        if ours and head.stream not in theirs:
            version = server.versions([head.stream]).get(head.stream, 0) + 1
            yield Flaw("missing", "the server had it at an earlier pull", None, head.stream, version)
        elif ours and ours.state != theirs[head.stream].state:
            detail = "it, or one before it in its stream, was different at an earlier pull"
            yield Flaw("altered", detail, None, head.stream, head.version, ours.topic)
