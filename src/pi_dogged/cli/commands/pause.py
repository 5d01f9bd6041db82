"""`dogged pause`."""

import click

from pi_dogged.cli import steering
from pi_dogged.cli.journal_access import session_argument
from pi_dogged.cli.options import json_option


@click.command("pause")
@session_argument
@json_option
def command(session: str | None, as_json: bool) -> None:
    """Pause a live loop, so that it can be resumed."""
    steering.send(session, "pause", as_json=as_json)
