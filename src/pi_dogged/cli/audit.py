"""`dogged audit`."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from difflib import get_close_matches
from fnmatch import fnmatchcase

import click

from pi_dogged.cli.options import json_option, moment, team_option
from pi_dogged.cli.output import BadInput, coloured, emit, local_time
from pi_dogged.cli.reading import find_session, open_journal, pull_mirror
from pi_dogged.domain.events import Record
from pi_dogged.infra.journal.codec import EVENT_TYPES
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections import story

_POLL_S = 1
_COLOURS = {"error": "red", "retry": "red", "wait": "yellow", "continuation": "cyan", "goal": "magenta"}


@click.command("audit")
@click.argument("session", required=False)
@click.option("--all", "everything", is_flag=True, help="Every session.")
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Such as check.finished, wait or 'agent.*'.")
@click.option("--since", callback=moment, metavar="TIME", help="Such as 8h, or 2026-06-01T22:00.")
@click.option("--until", callback=moment, metavar="TIME")
@click.option("--follow", "-f", is_flag=True, help="Go on to show events as they happen.")
@click.option("--verbose", "-v", is_flag=True, help="Show routine events too. --json and --type always do.")
@team_option
@json_option
def command(
    session: str | None,
    everything: bool,
    types: tuple[str, ...],
    since: float | None,
    until: float | None,
    follow: bool,
    verbose: bool,
    team: bool,
    as_json: bool,
) -> None:
    """Tell what happened in a session, and why."""
    if everything and session:
        raise click.UsageError("Give a SESSION or --all, not both.")
    tags = _tags(types)
    with open_journal(team) as journal:
        if not everything:
            with Index(journal) as index:
                # With nothing yet to follow, whatever comes is meant.
                everything = follow and not session and not index.sessions(1)
                session = None if everything else find_session(index, session).summary.session
        records = (
            record
            for record in _records(journal, session, follow, team, until)
            if (not tags or story.tag(record) in tags)
            and (since is None or record.time >= since)
            and (until is None or record.time <= until)
        )
        with suppress(KeyboardInterrupt):
            if as_json:
                for record in records:
                    emit(story.as_json(record))
            else:
                _tell(records, routine_too=verbose or bool(tags), name_sessions=everything)


def _tags(types: Iterable[str]) -> set[str]:
    tags: set[str] = set()
    for pattern in (part.strip() for given in types for part in given.split(",")):
        matches = {tag for tag in EVENT_TYPES if fnmatchcase(tag, pattern) or tag.startswith(f"{pattern.rstrip('.')}.")}
        if not matches:
            near = get_close_matches(pattern, EVENT_TYPES) or sorted({tag.partition(".")[0] for tag in EVENT_TYPES})
            raise BadInput(f'No event has the type "{pattern}". Try: {", ".join(near)}')
        tags |= matches
    return tags


def _records(journal: Journal, session: str | None, follow: bool, team: bool, until: float | None) -> Iterator[Record]:
    position = journal.last_position()
    past = journal.session_records(session) if session else journal.all_records()
    yield from (record for record in past if record.position <= position)
    if not follow:
        return
    from pi_dogged.infra.watching import Watch

    changed = threading.Event()
    with closing(Watch([journal.path.parent], lambda _: changed.set())):
        while True:
            is_over = until is not None and time.time() > until
            for record in journal.all_records(after=position):
                position = record.position
                if session in (None, record.session):
                    yield record
            sys.stdout.flush()
            if is_over:
                return
            # A write shows in the files a moment before its commit can be read.
            was_woken = changed.is_set()
            changed.clear()
            changed.wait(0.05 if was_woken else _POLL_S)
            if team and not changed.is_set():
                pull_mirror()


def _tell(records: Iterable[Record], *, routine_too: bool, name_sessions: bool) -> None:
    heading = ""
    for record in records:
        text = story.line(record) if routine_too else story.headline(record)
        if text is None:
            continue
        day, clock = local_time(record.time, "%Y-%m-%d|%H:%M:%S").split("|")
        if heading != (latest := day if name_sessions else f"{day}  session {record.session}"):
            sys.stdout.write(coloured(heading := latest, "bright_black") + "\n")
        tag = story.tag(record)
        kind = coloured(f"{tag:<19}", _COLOURS.get(tag.partition(".")[0], "bright_black"))
        who = f"{record.session[:13]}  " if name_sessions else ""
        sys.stdout.write(f"{clock}  {coloured(who, None)}{kind}  {coloured(text, None)}\n")
