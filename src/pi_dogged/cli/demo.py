"""`dogged demo`."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import click

from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import say, warn
from pi_dogged.demo import scene
from pi_dogged.demo.model import ScriptedModel
from pi_dogged.domain.facts import SessionOpened
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi_rpc import find_pi
from pi_dogged.infra.reaper import python_module

_PREFACE = """\
This is a real Pi, but its model is scripted: no key is used, and nothing leaves this machine.
The script has an outage, a crash of Pi, and a "done" that isn't. All files are in a scratch folder."""


@click.command("demo")
@json_option
def command(as_json: bool) -> None:
    """Watch a real Pi get through a bad night, with a scripted model."""
    find_pi()
    (warn if as_json else say)(_PREFACE)
    with tempfile.TemporaryDirectory(prefix="dogged-demo-") as scratch:
        root = Path(scratch).resolve()
        project, environment = scene.set_stage(root)
        home = Home.of(environment)
        with closing(ScriptedModel(scene.script(lambda: _kill_pi(home)))) as model:
            model.configure(home.agent)
            for arguments in [[*scene.RUN, "--json"]] if as_json else [scene.RUN, ["replay"], ["audit"]]:
                if not as_json:
                    say(f"\n$ dogged {shlex.join(arguments)}", "cyan")
                with subprocess.Popen([*python_module("cli"), *arguments], cwd=project, env=environment) as dogged:
                    try:
                        dogged.wait()
                    except KeyboardInterrupt:  # It got the signal too, and needs its folder to end cleanly.
                        dogged.wait()
                if dogged.returncode:
                    sys.exit(dogged.returncode)
    if not as_json:
        say("\nThe scratch folder is gone again. To use this in your own Pi: dogged install")


def _kill_pi(home: Home) -> None:
    with Journal(home.journal) as journal:
        opened = next(record.event for record in journal.all_records() if isinstance(record.event, SessionOpened))
    os.kill(opened.pid, signal.SIGKILL)
