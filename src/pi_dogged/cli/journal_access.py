"""What the reading commands share: the journal that is meant, and the session."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from pi_dogged.cli.output import BadInput, warn
from pi_dogged.domain.events.batch import ID_PREFIX
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.text.units import listing, shorten
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.steering.sending import live_loops
from pi_dogged.infra.team.access import find_team
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.projections.summary import SessionRow

if TYPE_CHECKING:
    from pi_dogged.domain.batch.state import Batch

_COMPLETED = 200


@contextmanager
def open_journal(team: bool = False) -> Iterator[Journal]:
    with _open_mirror() if team else Journal(Home.find().journal) as journal:
        yield journal


def _open_mirror() -> Journal:
    path = _pull_mirror()
    from pi_dogged.infra.team.mirror import Mirror  # It needs the `postgres` extra, which the pull has just found.

    return Mirror(path)


@contextmanager
def open_index(team: bool = False) -> Iterator[Index]:
    with open_journal(team) as journal, Index(journal) as index:
        yield index


def find_session(index: Index, name: str | None) -> SessionRow:
    """By its id, a prefix, its file, or as `reply` takes a goal. With no name, the latest: here, or else anywhere."""
    if name is None:
        if row := index.most_recent(str(Path.cwd())):
            return row
        raise BadInput("The journal has no sessions yet. Run Pi after `dogged install`, or use `dogged import`.")
    if row := index.session(name):
        return row
    if Path(name).is_file():
        from pi_dogged.infra.importer.session_files import session_id_of  # The reader is large.

        if row := index.session(session_id_of(Path(name))):
            return row
        raise BadInput(f"The session in {name} is not in the journal. Add it: dogged import {name}")
    rows = index.starting_with(name) if name else []
    if name and (_is_number(name) or not rows) and (row := _of_goal(index, name)):
        return row
    match rows:
        case [row]:
            return row
        case [] if find_batch(index.journal, name):
            raise BadInput(f"{name} is a batch. Name one of its goals' sessions, which `dogged status {name}` lists.")
        case [] if name.startswith(ID_PREFIX):
            raise BadInput(f'No batch is named "{name}". For one that workers run, the reading commands take --team.')
        case []:
            raise BadInput(f'No session or file is named "{name}". `dogged sessions` lists them.')
        case _:
            raise BadInput(f'"{name}" starts several sessions: ' + ", ".join(row.summary.session for row in rows))


def _is_number(name: str) -> bool:
    """Of a goal in its batch, though an id may start so too."""
    return name.isdecimal() and len(name) < 4


def _of_goal(index: Index, name: str) -> SessionRow | None:
    from pi_dogged.morning.choosing import choose  # It loads all that a batch needs.

    try:
        goal = choose(Home.find(), index.journal, name)
    except DoggedError:
        return None
    if not (row := index.session(goal.session)):
        raise BadInput(f'"{goal.title}" has not begun, or has its session on a worker.')
    return row


def find_live_session(journal: Journal, name: str | None) -> str:
    """With no name, this folder's live loop. A folder inside its project will do."""
    loops = live_loops(Home.find(), journal)
    if name is not None:
        named = [state.session for state in loops if name and state.session.startswith(name)]
        if len(named) == 1 and not _is_number(name):
            return named[0]
        with Index(journal) as index:
            return find_session(index, name).summary.session
    here = Path.cwd().resolve()
    folders = {s.session: [Path(each).resolve() for each in (s.host.cwd, s.host.project) if each] for s in loops}
    exact = [state for state in loops if here in folders[state.session]]
    around = [state for state in loops if any(map(here.is_relative_to, folders[state.session]))]
    if len(near := exact or around) == 1:
        return near[0].session
    problem = "Several loops are live here. Name one:" if near else "No loop is live in this folder."
    choices = [
        f"  {s.session}  {s.host.project or s.host.cwd}  {shorten(s.live_goal.text, 50)}"
        for s in near or loops
        if s.live_goal
    ]
    raise BadInput("\n".join([problem + (" Elsewhere:" if choices and not near else ""), *choices]))


def find_batch(journal: Journal, name: str | None) -> "Batch | None":
    """None if `name` is no batch's id, nor the start of one."""
    if not name or not name.startswith(ID_PREFIX):
        return None
    from pi_dogged.infra.batches.finding import batch_ids, load_batch  # Most commands meet no batch.

    named = [each for each in batch_ids(journal) if each.startswith(name)]
    if len(named) > 1:
        raise BadInput(f'"{name}" starts several batches: {listing(named)}')
    return load_batch(journal, named[0]) if named else None


def complete_session(_context: click.Context, _parameter: click.Parameter, prefix: str) -> list[CompletionItem]:
    with suppress(DoggedError, OSError), open_index() as index:
        rows = [row for row in index.sessions(_COMPLETED, only_used=True) if row.summary.session.startswith(prefix)]
        return [CompletionItem(row.summary.session, help=_description(row)) for row in rows if _is_word(row)]
    return []


def _is_word(row: SessionRow) -> bool:
    """An imported session's id can be anything, and a shell would paste it."""
    return shlex.quote(row.summary.session) == row.summary.session


def _description(row: SessionRow) -> str:
    return shorten(plain(f"{row.status}: {row.goal or row.summary.cwd}"), 60)


session_argument = click.argument("session", required=False, shell_complete=complete_session)


def _pull_mirror() -> Path:
    """Pull what is new from the team's server."""
    team = find_team(Home.find())
    try:
        for problem in team.pull().problems:
            _warn_once(problem)
    except ServerError as error:
        if not team.mirror_path.exists():
            raise
        _warn_once(f"Showing what was pulled before, as {error}")
    return team.mirror_path


@cache
def _warn_once(text: str) -> None:
    """`audit --follow` pulls every second."""
    warn(text)
