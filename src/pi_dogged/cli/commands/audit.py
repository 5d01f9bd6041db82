"""`dogged audit`."""

import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from difflib import get_close_matches
from fnmatch import fnmatchcase

import click

from pi_dogged.cli.journal_access import find_batch, find_session, open_journal, session_argument
from pi_dogged.cli.options import json_option, moment, team_option
from pi_dogged.cli.output import BadInput, coloured, emit, local_time
from pi_dogged.domain.events.base import Record
from pi_dogged.infra.journal.codec import EVENT_TYPES
from pi_dogged.infra.journal.following import NewEvents, Scope
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections import story
from pi_dogged.projections.batch_story import BatchStory

_POLL_S = 1
_COLOURS = {"error": "red", "retry": "red", "wait": "yellow", "continuation": "cyan", "goal": "magenta"}


@click.command("audit")
@session_argument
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
        batch = find_batch(journal, session)
        if not everything and not batch:
            with Index(journal) as index:
                # With nothing yet to follow, whatever comes is meant.
                everything = follow and not session and not index.sessions(1)
                session = None if everything else find_session(index, session).summary.session
        batches = BatchStory()
        every = _records(journal, Scope(None if batch else session, batch), follow, team, until)
        told = (
            (record, batch_line)
            for record, batch_line in ((record, batches.headline(record)) for record in every)
            if (not tags or story.tag(record) in tags)
            and (since is None or record.time >= since)
            and (until is None or record.time <= until)
        )
        with suppress(KeyboardInterrupt):
            if as_json:
                for record, line in told:
                    emit(story.as_json(record) | ({"summary": line} if line else {}))
            else:
                _print(told, routine_too=verbose or bool(tags), name_sessions=everything or bool(batch))


def _tags(types: Iterable[str]) -> set[str]:
    tags: set[str] = set()
    for pattern in (part.strip() for given in types for part in given.split(",")):
        matches = {tag for tag in EVENT_TYPES if fnmatchcase(tag, pattern) or tag.startswith(f"{pattern.rstrip('.')}.")}
        if not matches:
            near = get_close_matches(pattern, EVENT_TYPES) or sorted({tag.partition(".")[0] for tag in EVENT_TYPES})
            raise BadInput(f'No event has the type "{pattern}". Try: {", ".join(near)}')
        tags |= matches
    return tags


def _records(journal: Journal, scope: Scope, follow: bool, team: bool, until: float | None) -> Iterator[Record]:
    # Another process's pull may move a mirror's events while they are being listed.
    with type(journal)(journal.path, frozen=True) if team else nullcontext(journal) as past:
        new_events = NewEvents(past, scope.session)
        yield from filter(new_events.was_there, scope.records(past))
    if not follow:
        return
    is_over = until is not None and time.time() > until
    with closing(_after_each_pull() if team else _after_each_write(journal)) as updates:
        for updated in updates:
            yield from filter(scope.holds, new_events.take(updated))
            sys.stdout.flush()
            if is_over:
                return
            is_over = until is not None and time.time() > until


def _after_each_pull() -> Generator[Journal, None, None]:
    """The mirror is opened anew each time, since it may be deleted at any time."""
    while True:
        with open_journal(team=True) as mirror:
            yield mirror
        time.sleep(_POLL_S)


def _after_each_write(journal: Journal) -> Generator[Journal, None, None]:
    from pi_dogged.infra.file_watch import Watch

    changed = threading.Event()
    with closing(Watch([journal.path.parent], lambda _: changed.set())):
        while True:
            journal.follow_writers()
            yield journal
            # A write shows in the files a moment before its commit can be read.
            was_woken = changed.is_set()
            changed.clear()
            changed.wait(0.05 if was_woken else _POLL_S)


def _print(records: Iterable[tuple[Record, str | None]], *, routine_too: bool, name_sessions: bool) -> None:
    heading = ""
    for record, batch_line in records:
        text = batch_line or (story.line(record) if routine_too else story.headline(record))
        if text is None:
            continue
        day, clock = local_time(record.time, "%Y-%m-%d|%H:%M:%S").split("|")
        if heading != (latest := day if name_sessions else f"{day}  session {record.session}"):
            sys.stdout.write(coloured(heading := latest, "bright_black") + "\n")
        tag = story.tag(record)
        kind = coloured(f"{tag:<23}", _COLOURS.get(tag.partition(".")[0], "bright_black"))
        who = f"{record.session[:13]}  " if name_sessions else ""
        sys.stdout.write(f"{clock}  {coloured(who, None)}{kind}  {coloured(text, None)}\n")
