"""The inbox, with what the journal does not know: what is live, what git has merged, and what was dismissed."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.events.base import Place
from pi_dogged.domain.state.model import State
from pi_dogged.infra import locks
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git.repositories import git_in
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.steering.mailbox import sessions_with_mailbox
from pi_dogged.projections.attention import Inbox, Item, inbox
from pi_dogged.projections.summary import SessionRow
from pi_dogged.report.delivery import caught_up, worktree_of
from pi_dogged.web.source import Source

_MOST_UNFOLDED = 40  # Of the latest sessions that are under way. Each takes a fold.
_GIT_EVERY_S = 5


@dataclass(frozen=True)
class Standing:
    rows: list[SessionRow]
    batches: list[Batch]
    under_way: dict[str, State]
    live: set[str]  # Sessions and batches.
    inbox: Inbox
    branches: dict[str, tuple[str, str]]  # By session, for the passes that have one: a repository, and its branch.
    is_settling: bool  # Some pass is about to get its branch, which writes no event.


def read_inbox(source: Source, index: Index) -> Standing:
    rows, home = source.rows.of(index), source.home
    under_way = _unfold(source, index, rows)
    live = live_now(source, index, under_way.values())
    found = [caught_up(home, index.journal, batch) for batch in source.batches(index.journal).values()]
    batches, waiting = [batch for batch, _ in found], {batch.id for batch, is_waiting in found if is_waiting}
    # The team's journal cannot say that a loop is gone.
    at_work = live | {row.summary.session for row in rows if source.team and row.status in ("running", "waiting")}
    items = inbox(rows, batches, live=at_work, waiting=waiting, dismissed=dismissed(home))
    needs, ready, branches, is_settling = items.needs, [], {}, False
    for item in items.ready:
        worktree = worktree_of(home, item.name) if item.row and item.row.summary.project else None
        has_runner = bool(worktree and not worktree.branch and _has_runner(home, item.name))
        is_settling |= has_runner
        if worktree and not (worktree.commit or worktree.branch or has_runner):
            needs.insert(0, Item(item.name, "failed", "It passed, but got no branch.", item.mark, item.row))
            continue
        if worktree and worktree.branch:
            branches[item.name] = worktree.repository, worktree.branch
        if item.name not in branches or is_unmerged(*branches[item.name]):
            ready.append(item)
    return Standing(rows, batches, under_way, live, Inbox(needs, ready), branches, is_settling)


def live_now(source: Source, index: Index, under_way: Iterable[State]) -> set[str]:
    loops = {state.session for state in under_way if source.is_live(index.journal, state)}
    return loops | {name for name, batch in source.batches(index.journal).items() if source.is_batch_live(batch)}


def _has_runner(home: Home, session: str) -> bool:
    return home.runner_lock(session).exists() and locks.is_held(home.runner_lock(session))


def _unfold(source: Source, index: Index, rows: list[SessionRow]) -> dict[str, State]:
    """A loop that has a mailbox may be live, however long it has been silent."""
    listening = set(sessions_with_mailbox(source.home))
    under_way = [row for row in rows if row.status in ("running", "waiting")]
    chosen = [row for row in under_way[_MOST_UNFOLDED:] if row.summary.session in listening]
    known, unfolded = source.unfolded, dict[Place, State]()
    for row in (*under_way[:_MOST_UNFOLDED], *chosen):
        if row.head:
            unfolded[row.head] = known.get(row.head) or index.state(row)
    source.unfolded = unfolded
    return {state.session: state for state in unfolded.values()}


def is_unmerged(repository: str, branch: str) -> bool:
    """A branch that is gone was merged in another way, or thrown away."""
    unmerged = _unmerged(repository, time.time() // _GIT_EVERY_S)
    return unmerged is None or branch in unmerged


@lru_cache(maxsize=100)
def _unmerged(repository: str, _: float) -> frozenset[str] | None:
    """Into main or master, or else into the checked-out branch unless that is a goal's. None if git cannot tell."""
    with suppress(DoggedError, OSError):
        git = git_in(Path(repository))
        listed = git.run("for-each-ref", "--format=%(refname:lstrip=2) %(HEAD)", "refs/heads").splitlines()
        names = frozenset(line.split()[0] for line in listed)
        usual = [f"refs/heads/{name}" for name in ("main", "master") if name in names]
        is_looking = any(line.startswith("dogged/") and line.endswith("*") for line in listed)
        targets = [f"--no-merged={each}" for each in usual or ["HEAD"] * (not is_looking)]
        return frozenset(git.run("for-each-ref", "--format=%(refname:lstrip=2)", *targets, "refs/heads").split())
    return None


def dismissed(home: Home) -> dict[str, str]:
    with suppress(OSError, msgspec.MsgspecError):  # Then everything shows, which is the safe side.
        return msgspec.json.decode(home.dismissed.read_bytes(), type=dict[str, str])
    return {}


def save_dismissed(home: Home, items: Iterable[Item]) -> None:
    with locks.locked(home.dismissed.with_suffix(".lock"), timeout_s=10):
        marks = dismissed(home) | {item.name: item.mark for item in items}
        write_atomically(home.dismissed, msgspec.json.encode(marks).decode())
