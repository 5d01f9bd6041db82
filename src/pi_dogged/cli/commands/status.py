"""`dogged status`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import click

from pi_dogged.cli.journal_access import session_argument
from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.output import emit, say
from pi_dogged.cli.status_view import Status, look

_REFRESH_S = 1


@click.command("status")
@session_argument
@click.option("--watch", is_flag=True, help="Keep it fresh, until Ctrl+C.")
@team_option
@json_option
def command(session: str | None, watch: bool, team: bool, as_json: bool) -> None:
    """Show what each live loop and batch is doing now."""
    show = _emit if as_json else _print
    if not watch:
        show(look(session, team=team))
        return
    with suppress(KeyboardInterrupt):
        looks = _looks(session, team)
        _redraw(looks) if sys.stdout.isatty() and not as_json else _repeat(looks, show)


def _looks(session: str | None, team: bool) -> Iterator[Status]:
    while True:
        yield look(session, team=team)
        time.sleep(_REFRESH_S)


def _repeat(looks: Iterator[Status], show: Callable[[Status], None]) -> None:
    shown = None
    for status in looks:
        if status != shown:
            show(shown := status)
            sys.stdout.flush()


def _redraw(looks: Iterator[Status]) -> None:
    from rich.live import Live

    from pi_dogged.cli.run_display import console, styled

    with Live(console=console(), auto_refresh=False) as live:
        for status in looks:
            live.update(styled(status.lines()), refresh=True)


def _emit(status: Status) -> None:
    for each in status.as_json():
        emit(each)


def _print(status: Status) -> None:
    for line, colour in status.lines():
        say(line, colour)
