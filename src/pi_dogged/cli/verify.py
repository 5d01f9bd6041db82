"""`dogged verify`."""

import click

from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import emit, say
from pi_dogged.domain.continuity import Flaw
from pi_dogged.domain.events import session_of
from pi_dogged.domain.texts.units import count
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.verifying import Findings, verify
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
    findings = find_team(home).verify() if team else _verify_own(home)
    if as_json:
        emit(_as_json(findings))
    elif findings.flaws:
        say(f"{findings.journal} is not intact.", "red")
        for flaw in findings.flaws[:_MOST_SHOWN]:
            say(_describe(flaw))
        if (more := len(findings.flaws) - _MOST_SHOWN) > 0:
            say(f"… and {more:,} more.")
    else:
        checked = f"{count(findings.events, 'event')} in {count(findings.streams, 'stream')}"
        derived = count(findings.snapshots, "snapshot") + (" and the index" if findings.index_checked else "")
        say(f"{findings.journal} is intact: {checked}, {derived}.", "green")
    if findings.flaws:
        raise SystemExit(1)


def _verify_own(home: Home) -> Findings:
    try:
        return verify(home.journal)
    except JournalError as error:  # It cannot even be opened.
        return Findings(str(home.journal), flaws=[Flaw("file", str(error))])


def _whereabouts(flaw: Flaw) -> dict[str, object]:
    session = flaw.stream and session_of(flaw.stream)
    return {"position": flaw.position, "session": session, "version": flaw.version, "type": flaw.type}


def _describe(flaw: Flaw) -> str:
    where = ", ".join(f"{name} {value}" for name, value in _whereabouts(flaw).items() if value is not None)
    return f"{_HEADINGS[flaw.kind]}{where and f' at {where}'}: {flaw.detail.rstrip('.')}."


def _as_json(findings: Findings) -> dict[str, object]:
    return {
        "ok": not findings.flaws,
        "journal": findings.journal,
        "events": findings.events,
        "streams": findings.streams,
        "snapshots": findings.snapshots,
        "index_checked": findings.index_checked,
        "problems": [
            {"kind": flaw.kind, **_whereabouts(flaw), "stream": flaw.stream, "detail": flaw.detail}
            for flaw in findings.flaws
        ],
    }
