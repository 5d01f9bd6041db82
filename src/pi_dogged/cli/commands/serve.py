"""`dogged serve`."""

import json
import os
import threading
from functools import partial
from pathlib import Path

import click

from pi_dogged.cli.journal_access import open_journal
from pi_dogged.cli.options import json_option, team_option
from pi_dogged.infra.pi.environment import require
from pi_dogged.infra.process.reaper import unmarked

no_open_option = click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")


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


def announce(url: str, opener: Path, *, no_open: bool, as_json: bool) -> None:
    import webbrowser

    # Not with `say`, which would mask the token.
    click.echo(json.dumps({"url": url}) if as_json else f"The live page is at {url}\nCtrl+C ends it.")
    if not no_open:  # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(opener.as_uri(),), daemon=True).start()
