"""`dogged say`."""

import click

from pi_dogged.cli import steering
from pi_dogged.cli.journal_access import complete_session
from pi_dogged.cli.options import json_option, message


@click.command("say")
@click.argument("text", callback=message)
@click.option("--session", shell_complete=complete_session, metavar="SESSION", help="If not this folder's live loop.")
@json_option
def command(text: str, session: str | None, as_json: bool) -> None:
    """Give the model of a live loop a message."""
    steering.send(session, "say", text, as_json=as_json)
