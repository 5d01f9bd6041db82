"""`dogged verify`."""

import click

from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import emit, say
from pi_dogged.domain.events.base import session_of
from pi_dogged.domain.journal.hash_chain import Flaw
from pi_dogged.domain.text.units import count
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.verify import Verification, verify
from pi_dogged.infra.team.access import find_team

_MOST_SHOWN = 20
_HEADINGS = {
    "altered": "Altered event",
    "missing": "Missing event",
    "misplaced": "Event out of order",
    "head": "Event past its stream's end",
    "file": "Damaged file",
    "snapshot": "Wrong snapshot",
    "index": "Wrong index",
}


@click.command("verify")
@team_option
@json_option
def command(team: bool, as_json: bool) -> None:
    """Check that no event was altered or is missing.

    Exits 1 if one was, or if a stored projection is wrong. It changes nothing.
    """
    home = Home.find()
    verification = find_team(home).verify() if team else _verify_own(home)
    if as_json:
        emit(_as_json(verification))
    elif verification.flaws:
        say(f"{verification.journal} is not intact.", "red")
        for flaw in verification.flaws[:_MOST_SHOWN]:
            say(_describe(flaw))
        if (more := len(verification.flaws) - _MOST_SHOWN) > 0:
            say(f"… and {more:,} more.")
    else:
        checked = f"{count(verification.events, 'event')} in {count(verification.streams, 'stream')}"
        derived = count(verification.snapshots, "snapshot") + (" and the index" if verification.index_checked else "")
        say(f"{verification.journal} is intact: {checked}, {derived}.", "green")
    if verification.flaws:
        raise SystemExit(1)


def _verify_own(home: Home) -> Verification:
    try:
        return verify(home.journal)
    except JournalError as error:  # It cannot even be opened.
        return Verification(str(home.journal), flaws=[Flaw("file", str(error))])


def _whereabouts(flaw: Flaw) -> dict[str, object]:
    session = flaw.stream and session_of(flaw.stream)
    return {"position": flaw.position, "session": session, "version": flaw.version, "type": flaw.type}


def _describe(flaw: Flaw) -> str:
    where = ", ".join(f"{name} {value}" for name, value in _whereabouts(flaw).items() if value is not None)
    return f"{_HEADINGS[flaw.kind]}{where and f' at {where}'}: {flaw.detail.rstrip('.')}."


def _as_json(verification: Verification) -> dict[str, object]:
    return {
        "ok": not verification.flaws,
        "journal": verification.journal,
        "events": verification.events,
        "streams": verification.streams,
        "snapshots": verification.snapshots,
        "index_checked": verification.index_checked,
        "problems": [
            {"kind": flaw.kind, **_whereabouts(flaw), "stream": flaw.stream, "detail": flaw.detail}
            for flaw in verification.flaws
        ],
    }
