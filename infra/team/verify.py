"""Checking what the server holds, and that it still holds what was pulled from it."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from pi_dogged.domain.journal.hash_chain import Flaw
from pi_dogged.domain.structs import replace
from pi_dogged.infra.journal.database import is_absent
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.verify import Verification, verify
from pi_dogged.infra.team.mirror import Mirror
from pi_dogged.infra.team.server import Server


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
