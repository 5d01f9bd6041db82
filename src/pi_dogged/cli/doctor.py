"""`dogged doctor`."""

import sys
from pathlib import Path

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, emit, say
from pi_dogged.domain.state import FAILED_EXIT_CODE
from pi_dogged.infra.diagnosis import diagnose
from pi_dogged.infra.home import Home


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check Pi, the extension, the journal and the settings."""
    findings = list(diagnose(Home.find(), Path.cwd()))
    for finding in findings:
        if as_json:
            emit({"subject": finding.subject, "ok": not finding.mend, "detail": finding.detail, "mend": finding.mend})
        elif finding.mend:
            say(f"✗ {finding.subject:<10} {finding.detail}", "red")
            say(f"  {'':<10} {finding.mend}")
        else:
            say(f"✓ {finding.subject:<10} {finding.detail}")
    if ailing := {finding.subject for finding in findings if finding.mend}:
        sys.exit(BadInput.exit_code if "Settings" in ailing else FAILED_EXIT_CODE)
