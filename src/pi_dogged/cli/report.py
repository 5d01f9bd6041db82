"""`dogged report`."""

import os
import sys
from pathlib import Path

import click

from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import BadInput, emit, say
from pi_dogged.cli.reading import find_session, open_index
from pi_dogged.infra.home import Home
from pi_dogged.infra.json_files import write_atomically


@click.command("report")
@click.argument("session", required=False)
@click.option("-o", "--output", required=True, metavar="FILE", help="Where to write the page; - for stdout.")
@team_option
@json_option
def command(session: str | None, output: str, team: bool, as_json: bool) -> None:
    """Write a session's report as one self-contained HTML page."""
    from pi_dogged.report.page import render  # `dogged --help` should not wait for Jinja.

    if output == "-" and as_json:
        raise BadInput("With -o - the page goes to stdout, which leaves no room for --json. Name a file.")
    with open_index(team) as index:
        row = find_session(index, session)
        name, state = row.summary.session, index.state(row)
        if output != "-":
            _spare(Path(output), [index.journal.path, Home.find().journal], row.summary.file)
        page = render(list(index.journal.session_records(name)), row.summary, state)
    if output == "-":
        sys.stdout.buffer.write(page.encode())
        return
    _write(Path(output), page)
    if as_json:
        emit({"session": name, "status": state.status, "file": str(Path(output).absolute())})
    else:
        say(f"Wrote the report on session {name} to {output}")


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
