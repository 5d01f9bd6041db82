"""`dogged worker`."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from pi_dogged.cli.options import duration, json_option, load_settings
from pi_dogged.cli.output import BadInput, emit, local_time, say, warn
from pi_dogged.cli.sandbox_options import SandboxFlags, sandbox_options
from pi_dogged.domain.config.settings import OPENING_KEYS, variable_name
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.git.targets import remote_url
from pi_dogged.infra.pi.environment import require
from pi_dogged.infra.pi.rpc import find_pi
from pi_dogged.infra.sandbox import confining
from pi_dogged.infra.team.access import find_team
from pi_dogged.runner.signals import stop_on_signals


@click.command("worker")
@click.option(
    "--remote",
    "remotes",
    multiple=True,
    required=True,
    metavar="URL",
    help="Take this remote's goals. Can be repeated.",
)
@click.option(
    "--jobs", "-j", type=click.IntRange(1, 200), default=1, show_default=True, metavar="N", help="Goals at once."
)
@click.option(
    "--lease",
    callback=duration,
    default="20s",
    show_default=True,
    metavar="TIME",
    help="How long it may be silent before it loses its goals.",
)
@sandbox_options
@json_option
def command(remotes: tuple[str, ...], jobs: int, lease: float, as_json: bool, **sandbox: Any) -> None:
    """Work on the goals of the team's batches, until stopped."""
    for key, value in SandboxFlags(**sandbox).sandbox_settings().values():
        if value:  # For the process of each goal to inherit.
            earlier = os.environ.get(variable_name(key)) if key in OPENING_KEYS else None
            os.environ[variable_name(key)] = f"{earlier},{value}" if earlier else value
    home = Home.find()
    team = find_team(home)
    confining.try_out(home, load_settings(home))
    find_pi()
    if not all(remote.strip() for remote in remotes):
        raise BadInput("--remote takes the address of a git remote.")
    require("batch")
    from pi_dogged.batch.worker import WorkerProcess

    def tell(text: str, is_warning: bool = False) -> None:
        with suppress(OSError):
            if is_warning:
                warn(text)
            elif as_json:
                emit({"worker": worker.me.id, "summary": text})
            else:
                say(f"{local_time(time.time(), '%H:%M:%S')}  {text}")
            sys.stdout.flush()

    worker = WorkerProcess(home, team, [remote_url(Path.cwd(), remote) for remote in remotes], jobs, lease, tell)
    with stop_on_signals("dogged worker") as stop:
        worker.run(stop)
    os._exit(0)  # The queue's threads would hold up an orderly exit.
