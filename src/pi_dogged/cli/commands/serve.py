"""`dogged serve`."""

import os
from functools import partial

import click

from pi_dogged.cli.journal_access import open_journal
from pi_dogged.cli.options import json_option, team_option
from pi_dogged.cli.serving import announce, no_open_option
from pi_dogged.infra.pi.environment import require
from pi_dogged.infra.process.reaper import unmarked


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65_535), metavar="N", help="0 is any free one.  [default: 7433, if it is free]"
)
@no_open_option
@team_option
@json_option
def command(port: int | None, no_open: bool, team: bool, as_json: bool) -> None:
    """Watch, review and steer every loop from a live page."""
    require("serve")
    from pi_dogged.web.server import listen, serve
    from pi_dogged.web.source import Source

    with listen(port) as listener:
        with open_journal(team):
            pass  # This pulls a team's journal, or says why it cannot be had.
        source = Source(unmarked(os.environ), team=team)
        serve(source, listener, partial(announce, no_open=no_open, as_json=as_json))
