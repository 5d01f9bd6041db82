"""`dogged doctor`."""

import sys
from pathlib import Path

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say
from pi_dogged.domain.state.model import FAILED_EXIT_CODE
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.doctor import diagnose


@click.command("doctor")
@click.option("--remote", "remotes", multiple=True, metavar="URL", help="Also check that this can be a worker for it.")
@json_option
def command(remotes: tuple[str, ...], as_json: bool) -> None:
    """Check Pi, the extension, the journal and the settings."""
    diagnoses = list(diagnose(Home.find(), Path.cwd()))
    if remotes or any(each.subject == "Team" and not each.mend for each in diagnoses):
        from pi_dogged.infra.batches.doctor import diagnose_worker

        diagnoses += diagnose_worker(Home.find(), remotes)
    for diagnosis in diagnoses:
        if as_json:
            emit(
                {
                    "subject": diagnosis.subject,
                    "ok": not diagnosis.mend,
                    "detail": diagnosis.detail,
                    "mend": diagnosis.mend,
                }
            )
        elif diagnosis.mend:
            say(f"✗ {diagnosis.subject:<10} {diagnosis.detail}", "red")
            say(f"  {'':<10} {diagnosis.mend}")
        else:
            say(f"✓ {diagnosis.subject:<10} {diagnosis.detail}")
    if ailing := {diagnosis.subject for diagnosis in diagnoses if diagnosis.mend}:
        sys.exit(BadInput.exit_code if "Settings" in ailing else FAILED_EXIT_CODE)
