"""`dogged explain-error`."""

import os
import sys
import time
from pathlib import Path

import click

from pi_dogged.cli.options import json_option, load_settings, moment
from pi_dogged.cli.output import BadInput, emit, local_time, say
from pi_dogged.domain.config.limits import MAX_ERROR_TEXT
from pi_dogged.domain.outputs.error_explanation import plan_for
from pi_dogged.domain.provider_errors.reading import read_error
from pi_dogged.domain.text.units import duration
from pi_dogged.infra.config.home import Home
from pi_dogged.projections.outcome import iso


@click.command("explain-error", context_settings={"ignore_unknown_options": True})
@click.argument("text")
@click.option("--now", callback=moment, metavar="ISO", help="When the error came.")
@click.option("--status", type=click.IntRange(100, 599), help="Its HTTP status, if the text does not say.")
@click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="A response header.")
@click.option("--provider", default="", help="Pi's name for the provider.")
@json_option
def command(
    text: str, now: float | None, status: int | None, headers: tuple[str, ...], provider: str, as_json: bool
) -> None:
    """Show how a provider's error is read, and what would be done. TEXT may be - for stdin."""
    settings = load_settings(Home.find())
    if text == "-":
        text = sys.stdin.buffer.read(4 * MAX_ERROR_TEXT + 1).decode(errors="replace")
    if len(text) > MAX_ERROR_TEXT:
        raise BadInput(f"The text is over the limit of {MAX_ERROR_TEXT:,} characters.")
    if not all(":" in header for header in headers):
        raise BadInput("--header takes 'NAME: VALUE', such as 'Retry-After: 30'.")
    named = {name.strip().lower(): value.strip() for name, _, value in (header.partition(":") for header in headers)}
    now = time.time() if now is None else now
    reading = read_error(text, now=now, status=status, headers=named, zone=_local_zone(), provider=provider)
    action, until = plan_for(reading, settings), reading.wait_s and now + reading.wait_s
    if as_json:
        emit({"kind": reading.kind, "wait_s": reading.wait_s, "until": until and iso(until), "action": action})
        return
    stated = f"{duration(until - now)}, until {local_time(until, '%Y-%m-%d %H:%M:%S %Z')}" if until else "none stated"
    say(f"Kind    {reading.kind}\nWait    {stated}\nAction  {action}")


def _local_zone() -> str:
    """The IANA name, which Python's own library cannot tell."""
    return (os.environ.get("TZ") or str(Path("/etc/localtime").resolve())).lstrip(":").rpartition("zoneinfo/")[2]
