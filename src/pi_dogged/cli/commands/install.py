"""`dogged install`."""

import shutil
import sys

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import emit, say, warn
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.doctor import clashes
from pi_dogged.infra.pi import installation
from pi_dogged.infra.pi.rpc import INSTALL_PI


@click.command("install")
@json_option
def command(as_json: bool) -> None:
    """Register the extension with Pi, bound to this Python."""
    home = Home.find()
    path = installation.install(home)
    if as_json:
        emit({"installed": True, "path": str(path), "python": sys.executable})
    else:
        say(f"Installed {path}.\nThe watchdog is on in every new Pi; a running one needs /reload.")
    if not shutil.which("pi"):
        warn(f"Pi is not on PATH yet: {INSTALL_PI}")
    for diagnosis in clashes(home):
        warn(f"{diagnosis.detail} {diagnosis.mend}")
