"""What the reading commands share: the journal that is meant, and the session."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pi_dogged.cli.output import BadInput
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.index import Index, SessionRow
from pi_dogged.infra.journal.store import Journal


@contextmanager
def open_journal(team: bool = False) -> Iterator[Journal]:
    with Journal(Home.find().journal) as journal:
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
        if row := index.session(_session_in(Path(name))):
            return row
        raise BadInput(f"The session in {name} is not in the journal. Add it: dogged import {name}")
    match index.starting_with(name) if name else []:
        case [row]:
            return row
        case []:
            raise BadInput(f'No session or file is named "{name}". `dogged sessions` lists them.')
        case rows:
            raise BadInput(f'"{name}" starts several sessions: ' + ", ".join(row.summary.session for row in rows))


def _session_in(path: Path) -> str:
    with path.open("rb") as file:
        return str(msgspec.json.decode(file.readline())["id"])


def refresh(team_journal: Journal) -> None:
    """Pull what is new from the team's server."""
