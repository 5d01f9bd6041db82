"""`dogged stop`."""

import click

from pi_dogged.cli import steering
from pi_dogged.cli.journal_access import session_argument
from pi_dogged.cli.options import json_option


@click.command("stop")
@session_argument
@json_option
def command(session: str | None, as_json: bool) -> None:
    """End a live loop, or a batch."""
    steering.send(session, "stop", as_json=as_json)
