"""`dogged totals`."""

import time

import click
import msgspec

from pi_dogged.cli.journal_access import open_index
from pi_dogged.cli.options import json_option, moment, team_option
from pi_dogged.cli.output import emit, say, table
from pi_dogged.domain.text.units import count, dollars, duration, shorten
from pi_dogged.projections.summary import CheckTally, as_of
from pi_dogged.projections.totals import Totals, totals


@click.command("totals")
@click.option("--since", callback=moment, metavar="TIME", help="Only sessions active since then: 8h, or an ISO time.")
@team_option
@json_option
def command(since: float | None, team: bool, as_json: bool) -> None:
    """Add up spend, outages and checks across sessions."""
    with open_index(team) as index:
        found = totals(
            as_of(row.summary, time.time()) for row in index.sessions() if row.summary.updated >= (since or 0)
        )
    if as_json:
        emit(_as_json(found))
        return
    say(f"{count(found.sessions, 'session')} · {found.tokens:,} tokens · {dollars(found.cost)}")
    if found.errors:
        say()
        rows = ([e.provider, e.kind, f"{e.errors:,}", duration(e.seconds_lost)] for e in found.errors)
        table(["Provider", "Kind", "Errors>", "Time lost>"], rows)
    for title, checks in (("Slowest", found.slowest), ("Flakiest", found.flakiest)):
        if checks:
            say()
            headings = [f"{title} checks", "Runs>", "Failed>", "Flaky>", "Mean>", "Longest>", "Command"]
            table(headings, map(_cells, checks))


def _cells(check: CheckTally) -> list[str]:
    counts = (f"{number:,}" for number in (check.runs, check.failures, check.flakes))
    times = (duration(ms / 1000) for ms in (check.total_ms / check.runs, check.longest_ms))
    return [check.name, *counts, *times, shorten(check.command, 50)]


def _as_json(found: Totals) -> dict[str, object]:
    return {
        "sessions": found.sessions,
        "tokens": found.tokens,
        "cost_usd": found.cost,
        "errors": [
            {"provider": e.provider, "kind": e.kind, "errors": e.errors, "lost_s": e.seconds_lost} for e in found.errors
        ],
        "slowest_checks": msgspec.to_builtins(found.slowest),
        "flakiest_checks": msgspec.to_builtins(found.flakiest),
    }
