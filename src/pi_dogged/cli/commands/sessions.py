"""`dogged sessions`."""

import time
from pathlib import Path

import click

from pi_dogged.cli.journal_access import open_index
from pi_dogged.cli.options import json_option, moment, team_option
from pi_dogged.cli.output import COLOURS, emit, local_time, say, table
from pi_dogged.cli.state_view import print_abandoned
from pi_dogged.domain.text.git_words import full_name_of
from pi_dogged.domain.text.units import dollars, shorten
from pi_dogged.infra.journal.index import SessionFilter
from pi_dogged.infra.journal.liveness import is_abandoned
from pi_dogged.projections.outcome import iso
from pi_dogged.projections.summary import SessionRow, as_of

_SCREENFUL = 30
_SHORTEST_ID = 13  # Pi's ids start with the time, so fewer characters would not tell two apart.


@click.command("sessions")
@click.option("--all", "everything", is_flag=True, help=f"Show more than the latest {_SCREENFUL}, and empty ones.")
@click.option("--since", callback=moment, metavar="TIME", help="Such as 12h, or 2026-06-01T22:00.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice([*COLOURS, "idle"]),
    metavar="STATUS",
    help="Such as passed, or stuck. Can be repeated.",
)
@click.option("--here", is_flag=True, help="Only those of this folder, and of folders in it.")
@team_option
@json_option
def command(
    everything: bool, since: float | None, statuses: tuple[str, ...], here: bool, team: bool, as_json: bool
) -> None:
    """List sessions, with their outcome and spend."""
    with open_index(team) as index:
        wanted = SessionFilter(since or 0, statuses, str(Path.cwd()) if here else "")
        is_whole = everything or as_json
        rows = index.sessions(-1 if is_whole else _SCREENFUL + 1, only_used=not is_whole, matching=wanted)
        if as_json:
            for row in rows:
                emit(_as_json(row))
            return
        shown = rows if everything else rows[:_SCREENFUL]
        names = [
            _short_id(row.summary.session, len(index.starting_with(row.summary.session[:_SHORTEST_ID])))
            for row in shown
        ]
        live = [row for row in shown if row.status in ("running", "waiting") and not team]  # Only our own Pis show.
        abandoned = [row.summary.session for row in live if is_abandoned(index.journal, index.state(row))]
    if not rows and wanted != SessionFilter():
        say("No session matches.")
        return
    if not rows:
        say("No sessions yet. Run Pi after `dogged install`, or add old ones with `dogged import`.")
        return
    headings = ["Session", "Updated", "Status", "Iterations>", "Tokens>", "Cost>", "Project", "Goal"]
    table(headings, ([name, *_cells(row)] for name, row in zip(names, shown, strict=True)))
    if len(shown) < len(rows):
        say("… and older ones: dogged sessions --all")
    for name, row in zip(names, shown, strict=True):
        if row.question and not row.summary.is_dropped:
            say(f"{name} asks: {row.question}\n  {row.answer_command}", "yellow")
    for session in abandoned:
        print_abandoned(session)


def _short_id(session: str, sharing_its_start: int) -> str:
    return session[:_SHORTEST_ID] if sharing_its_start == 1 else session


def _cells(row: SessionRow) -> list[str]:
    summary = row.summary
    goal = shorten(full_name_of(row.goal), 50) if row.goal else "(none)"
    spend = [f"{summary.tokens:,}", dollars(summary.cost)]
    return [
        local_time(summary.updated),
        "dropped" if summary.is_dropped else row.status,
        str(row.iteration),
        *spend,
        shorten(Path(summary.project or summary.cwd).name, 24),
        goal,
    ]


def _as_json(row: SessionRow) -> dict[str, object]:
    summary = row.summary
    return {
        "session": summary.session,
        "goal": row.goal,
        "status": row.status,
        "question": row.question or None,
        "iteration": row.iteration,
        "tokens": summary.tokens,
        "cost_usd": summary.cost,
        "errors": sum(tally.errors for tally in summary.errors.values()),
        "retries": summary.retries,
        "lost_s": as_of(summary, time.time()).seconds_lost,
        "started": iso(summary.started),
        "updated": iso(summary.updated),
        "cwd": summary.cwd,
        "project": summary.project or summary.cwd,
        "batch": summary.batch or None,
        "file": summary.file,
        "parent": summary.parent,
    }
