"""From what the user calls a goal to its session, its branch and its batch."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pi_dogged.domain.batch.morning import places_named
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.events.base import Fact
from pi_dogged.domain.events.facts import PullRequestOpened
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.batches import finding
from pi_dogged.infra.batches.log import BatchLog
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError, RefusedError
from pi_dogged.infra.git.repositories import LocalRepository, repository_of
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import record_offline
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree

_Fact = TypeVar("_Fact", bound=Fact)


@dataclass
class Chosen:
    home: Home
    journal: Journal
    session: str
    log: BatchLog | None = None
    place: int = 0

    @property
    def batch(self) -> Batch | None:
        return self.log.batch if self.log else None

    @property
    def in_batch(self) -> BatchGoal | None:
        return self.batch.goals[self.place] if self.batch else None

    @property
    def is_on_team(self) -> bool:
        return bool(self.batch and self.batch.source.remote)

    @property
    def state(self) -> State | None:
        """None if it never began, or did so on another machine."""
        found = self.session and latest(self.journal, self.session)
        return found[1] if found else None

    @property
    def worktree(self) -> Worktree | None:
        return worktrees.load(self.home, self.session) if self.session else None

    @property
    def branch(self) -> str | None:
        """None too if it was deleted, and another goal has its name now."""
        worktree = self.worktree
        if not self.in_batch:
            return worktrees.branch_of(worktree) if worktree else None
        name = self.in_batch.branch
        is_taken = worktree and not worktree.branch and worktrees.owners(self.home, worktree.repository, name)
        return None if is_taken else name

    @cached_property
    def title(self) -> str:
        if self.in_batch:
            return self.in_batch.planned.title
        return git_words.title_of(goal.text) if self.state and (goal := self.state.branch.goal) else self.session

    @cached_property
    def repository(self) -> LocalRepository:
        if self.batch:
            (found := repository_of(self.home, self.batch.source)).fetch()
            return found
        if not self.worktree:
            raise RefusedError(f'"{self.title}" has no branch: it worked in your own folder, or was dropped.')
        return LocalRepository(self.home, Path(self.worktree.repository))

    def sibling(self, place: int) -> "Chosen":
        assert self.batch
        return Chosen(self.home, self.journal, self.batch.goals[place].session, self.log, place)

    def recorded(self, *kinds: type[_Fact]) -> list[_Fact]:
        records = self.journal.session_records_of(self.session, [kind.tag() for kind in kinds])
        return [record.event for record in records if isinstance(record.event, kinds)]

    @property
    def published(self) -> list[PullRequestOpened]:
        in_batch = self.in_batch.published if self.in_batch else None
        return [*self.recorded(PullRequestOpened), *filter(None, [in_batch])]

    def record(self, fact: Fact) -> None:
        """In its session, if this machine has that."""
        if self.session and (found := latest(self.journal, self.session)):
            record_offline(self.journal, *found, fact)

    def refuse_if_checked_out(self, *branches: str | None) -> None:
        for branch in filter(None, branches):
            if where := self.repository.checkout_of(branch):
                raise RefusedError(f"The branch {branch} is checked out in {where}. Switch to another first.")


def choose(home: Home, journal: Journal, name: str) -> Chosen:
    """`name` is a session, a goal's branch, or its number or title in the latest batch."""
    last = _latest_log(home, journal)
    found = _in_batch(home, journal, last, name, is_latest=True) if last else None
    if found and found.in_batch and (name != found.in_batch.branch or found.branch):
        return found
    session = _session_named(home, journal, name)
    for log in _logs(home, journal):
        if found := _in_batch(home, journal, log, session or name, is_latest=False):
            return found
    if session:
        return Chosen(home, journal, session)
    where = f", and no goal of {last.id}" if last else ""
    raise RefusedError(f'"{name}" is no session and no goal\'s branch{where}. `dogged sessions` lists the goals.')


def latest_batch(home: Home, journal: Journal) -> list[Chosen]:
    if not (log := _latest_log(home, journal)):
        raise RefusedError("No batch was started here. Name a goal by its session or its branch.")
    return goals_of(home, journal, log)


def goals_of(home: Home, journal: Journal, log: BatchLog) -> list[Chosen]:
    return [Chosen(home, journal, goal.session, log, place) for place, goal in enumerate(log.refresh().goals)]


def _latest_log(home: Home, journal: Journal) -> BatchLog | None:
    """Inside a repository, never another's: a bare number must not drop or push the work of some other project."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here.anchor)
    near = (each for each in finding.nearest_first(home, journal) if Path(each.cwd).is_relative_to(top))
    return next((finding.log_of(home, journal, receipt) for receipt in near), None)


def _logs(home: Home, journal: Journal) -> Iterator[BatchLog]:
    for receipt in finding.nearest_first(home, journal):
        with suppress(DoggedError):
            yield finding.log_of(home, journal, receipt)


def _in_batch(home: Home, journal: Journal, log: BatchLog, name: str, *, is_latest: bool) -> Chosen | None:
    if len(places := places_named(log.batch, name, is_latest=is_latest)) > 1:
        raise RefusedError(f'"{name}" names the goals {listing([str(place + 1) for place in places])} of {log.id}.')
    return Chosen(home, journal, log.batch.goals[places[0]].session, log, places[0]) if places else None


def _session_named(home: Home, journal: Journal, name: str) -> str | None:
    here = Path.cwd().resolve()
    if owners := [each for each in worktrees.all_worktrees(home) if worktrees.branch_of(each) == name]:
        return max(owners, key=lambda each: (here.is_relative_to(each.repository), each.committed_at)).session
    with Index(journal) as index:
        rows = [row] if (row := index.session(name)) else index.starting_with(name) if len(name) > 3 else []
    if len(rows) > 1:
        raise RefusedError(f'"{name}" starts several sessions: {listing([row.summary.session for row in rows])}')
    return rows[0].summary.session if rows else None
