"""`dogged report`."""

import os
import sys
from pathlib import Path

import click

from pi_dogged.cli.journal_access import find_batch, find_session, open_index, session_argument
from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import BadInput, emit, say
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.commits.pull_request import inert
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.journal.index import Index
from pi_dogged.morning.choosing import Chosen, choose
from pi_dogged.morning.pull_requests import description
from pi_dogged.projections.summary import SessionRow
from pi_dogged.report.delivery import delivery_of
from pi_dogged.report.diff_view import goal_diffs
from pi_dogged.report.page import render


@click.command("report")
@session_argument
@click.option("-o", "--output", metavar="FILE", help="Where to write the page; - for stdout.")
@click.option("--markdown", is_flag=True, help="The text of a goal's pull request, in place of the page.")
@click.option("--no-diff", is_flag=True, help="Leave the code out.")
@team_option
@json_option
def command(session: str | None, output: str | None, markdown: bool, no_diff: bool, team: bool, as_json: bool) -> None:
    """Write a session's or a batch's report as one HTML page."""
    if not (output := output or "-" * markdown):
        raise click.UsageError("Missing option '-o' / '--output'.")
    if output == "-" and as_json:
        raise BadInput("With -o - the page goes to stdout, which leaves no room for --json. Name a file.")
    with open_index(team) as index:
        batch = find_batch(index.journal, session)
        goal = choose(Home.find(), index.journal, session) if markdown and session and not batch else None
        row = None if batch or goal else find_session(index, session)
        if row and session is None:  # The latest work may have been a batch.
            batch = find_batch(index.journal, row.summary.batch)
        if output != "-":
            _spare(Path(output), [index.journal.path, Home.find().journal], row.summary.file if row else None)
        if markdown:
            about, page = _as_markdown(index, batch, goal or row)
        else:
            about, page = _of_batch(index, batch, no_diff) if batch else _of_session(index, row, no_diff)
    if output == "-":
        sys.stdout.buffer.write(page.encode())
        return
    _write(Path(output), page)
    if as_json:
        emit(about | {"file": str(Path(output).absolute())})
    else:
        say(f"Wrote the report on {about.get('batch') or 'session ' + about['session']} to {output}")


def _as_markdown(index: Index, batch: Batch | None, goal: Chosen | SessionRow | None) -> tuple[dict[str, str], str]:
    home, journal = Home.find(), index.journal
    if batch:
        goals = [choose(home, journal, each.session) for each in batch.goals if each.work]
        return {"batch": batch.id}, "\n".join(f"# {inert(each.title)}\n\n{description(each)}\n" for each in goals)
    assert goal
    goal = goal if isinstance(goal, Chosen) else choose(home, journal, goal.summary.session)
    return {"session": goal.session}, description(goal) + "\n"


def _of_session(index: Index, row: SessionRow | None, no_diff: bool) -> tuple[dict[str, str], str]:
    assert row
    name, state = row.summary.session, index.state(row)
    records, delivery = list(index.journal.session_records(name)), delivery_of(Home.find(), index.journal, row)
    diffs = goal_diffs(Home.find(), state, records) if state.branch.goal and not no_diff else None
    return {"session": name, "status": state.status}, render(records, row.summary, state, diffs, delivery)


def _of_batch(index: Index, batch: Batch, no_diff: bool) -> tuple[dict[str, str], str]:
    from pi_dogged.report.batch_page import render_batch

    page = render_batch(index.journal, batch, None if no_diff else Home.find())
    return {"batch": batch.id, "status": batch.ended or "running"}, page


def _spare(path: Path, journals: list[Path], session_file: str | None) -> None:
    kept = {Path(f"{journal}{part}"): "the journal" for journal in journals for part in ("", "-wal", "-shm")}
    if session_file:
        kept[Path(session_file)] = "the session's file"
    for file, what in kept.items():
        if os.path.realpath(file) == os.path.realpath(path):
            raise BadInput(f"{path} is {what}. Name another file with -o.")


def _write(path: Path, page: str) -> None:
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder. Name a file, such as {path / 'report.html'}")
        if path.exists() and not path.is_file():  # A pipe or a device, which must not be replaced.
            path.write_text(page, encoding="utf-8")
        else:
            write_atomically(path.resolve(), page)
    except OSError as error:
        cause = "a part of that path is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise BadInput(f"The report cannot be written to {path}: {cause}. Name another file with -o.") from None
