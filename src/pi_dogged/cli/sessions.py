"""`dogged sessions`."""

import time

import click

from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import emit, local_time, say, table
from pi_dogged.cli.reading import open_index
from pi_dogged.cli.state_view import tell_abandoned
from pi_dogged.domain.texts.units import dollars, shorten
from pi_dogged.infra.journal.index import SessionRow
from pi_dogged.infra.journal.sittings import is_abandoned
from pi_dogged.projections.outcome import iso
from pi_dogged.projections.summary import as_of

_SCREENFUL = 30
_SHORTEST_ID = 13  # Pi's ids start with the time, so fewer characters would not tell two apart.


@click.command("sessions")
@click.option("--all", "everything", is_flag=True, help=f"Show more than the latest {_SCREENFUL}, and empty ones.")
@team_option
@json_option
def command(everything: bool, team: bool, as_json: bool) -> None:
    """List sessions, with their outcome and spend."""
    with open_index(team) as index:
        rows = index.sessions() if everything or as_json else index.sessions(_SCREENFUL + 1, only_used=True)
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
    if not rows:
        say("No sessions yet. Run Pi after `dogged install`, or add old ones with `dogged import`.")
        return
    headings = ["Session", "Updated", "Status", "Iterations>", "Tokens>", "Cost>", "Goal"]
    table(headings, ([name, *_cells(row)] for name, row in zip(names, shown, strict=True)))
    if len(shown) < len(rows):
        say("… and older ones: dogged sessions --all")
    for session in abandoned:
        tell_abandoned(session)


def _short_id(session: str, sharing_its_start: int) -> str:
    return session[:_SHORTEST_ID] if sharing_its_start == 1 else session


def _cells(row: SessionRow) -> list[str]:
    summary = row.summary
    goal = shorten(row.goal, 50) if row.goal else f"(none, in {shorten(summary.cwd, 200)[-38:]})"
    spend = [f"{summary.tokens:,}", dollars(summary.cost)]
    return [local_time(summary.updated), row.status, str(row.iteration), *spend, goal]


def _as_json(row: SessionRow) -> dict[str, object]:
    summary = row.summary
    return {
        "session": summary.session,
        "goal": row.goal,
        "status": row.status,
        "iteration": row.iteration,
        "tokens": summary.tokens,
        "cost_usd": summary.cost,
        "errors": sum(tally.errors for tally in summary.errors.values()),
        "retries": summary.retries,
        "lost_s": as_of(summary, time.time()).seconds_lost,
        "started": iso(summary.started),
        "updated": iso(summary.updated),
        "cwd": summary.cwd,
        "file": summary.file,
        "parent": summary.parent,
    }
