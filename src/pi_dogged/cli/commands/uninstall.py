"""`dogged uninstall`."""

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import emit, say, warn
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.doctor import own_packages
from pi_dogged.infra.pi import installation


@click.command("uninstall")
@json_option
def command(as_json: bool) -> None:
    """Remove the extension from Pi. The journal stays."""
    home = Home.find()
    removed, path = installation.uninstall(home), installation.loader_path(home)
    if as_json:
        emit({"installed": False, "removed": removed, "path": str(path)})
    else:
        say(f"Removed {path}. The journal stays in {home.root}." if removed else f"There was no {path} to remove.")
    for source in own_packages(home):
        warn(f"It is also installed as a Pi package. To remove that: pi remove {source}")
