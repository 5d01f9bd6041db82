"""What the reading commands share: the journal that is meant, and the session."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pi_dogged.cli.output import BadInput, warn
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.index import Index, SessionRow
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.session_files import session_id_of
from pi_dogged.infra.team.access import ServerError, find_team


@contextmanager
def open_journal(team: bool = False) -> Iterator[Journal]:
    with Journal(pull_mirror() if team else Home.find().journal) as journal:
        yield journal


@contextmanager
def open_index(team: bool = False) -> Iterator[Index]:
    with open_journal(team) as journal, Index(journal) as index:
        yield index


def find_session(index: Index, name: str | None) -> SessionRow:
    """By its id, a unique prefix or its file. With no name, this folder's latest, else the latest of all."""
    if name is None:
        if row := index.most_recent(str(Path.cwd())):
            return row
        raise BadInput("The journal has no sessions yet. Run Pi after `dogged install`, or use `dogged import`.")
    if row := index.session(name):
        return row
    if Path(name).is_file():
        if row := index.session(session_id_of(Path(name))):
            return row
        raise BadInput(f"The session in {name} is not in the journal. Add it: dogged import {name}")
    match index.starting_with(name) if name else []:
        case [row]:
            return row
        case []:
            raise BadInput(f'No session or file is named "{name}". `dogged sessions` lists them.')
        case rows:
            raise BadInput(f'"{name}" starts several sessions: ' + ", ".join(row.summary.session for row in rows))


def pull_mirror() -> Path:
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
