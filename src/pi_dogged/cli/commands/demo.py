"""`dogged demo`."""

import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from pi_dogged.cli.commands.serve import announce, no_open_option
from pi_dogged.cli.options import json_option
from pi_dogged.cli.output import BadInput, say, warn
from pi_dogged.demo import scene
from pi_dogged.demo.model import ScriptedModel
from pi_dogged.demo.night import kill_pi, night
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.pi.environment import require
from pi_dogged.infra.pi.rpc import find_pi
from pi_dogged.infra.process.reaper import python_module

_PREFACE = """\
This is a real Pi, but its model is scripted: no key is used, and nothing leaves this machine.
The script has an outage, a crash of Pi, a "done" that isn't, a shortcut that the original tests
catch, and a half-done goal that the reviewer sends back. The reviewer is scripted too. All files
are in a scratch folder, and so is the home folder that the demo speaks of."""
_NIGHT_PREFACE = """\
These are real Pis, but their model is scripted: no key is used, and all files are in a scratch folder.
One goal will ask you a question, one will meet its limit on cost, and one will wait out a usage limit.
Answer the first, raise the second's limit, skip the third's wait, and review or drop the passes."""


@click.command("demo")
@click.option("--serve", is_flag=True, help="Show a whole night of goals on the live page.")
@click.option("--port", type=click.IntRange(0, 65_535), metavar="N", help="With --serve.  [default: any free one]")
@no_open_option
@json_option
def command(serve: bool, port: int | None, no_open: bool, as_json: bool) -> None:
    """Watch a real Pi get through a scripted bad night."""
    if not serve and (no_open or port is not None):
        raise click.UsageError("--port and --no-open go with --serve.")
    find_pi()
    if serve:
        _serve_night(port, no_open=no_open, as_json=as_json)
        return
    (warn if as_json else say)(_PREFACE)
    with tempfile.TemporaryDirectory(prefix="dogged-demo-") as scratch:
        root = Path(scratch).resolve()
        project, environment = scene.set_stage(root)
        home = Home.of(environment)
        with closing(ScriptedModel(scene.script(lambda: kill_pi(home, project)), scene.REVIEWS)) as model:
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


def _serve_night(port: int | None, *, no_open: bool, as_json: bool) -> None:
    if not shutil.which("git"):
        raise BadInput("The demo's night needs git.")
    require("serve")
    require("batch")
    from pi_dogged.web.server import listen, serve
    from pi_dogged.web.source import Source

    for ending in (signal.SIGTERM, signal.SIGHUP):  # So that the scratch folder goes then too.
        signal.signal(ending, signal.default_int_handler)
    with listen(port or 0) as listener, tempfile.TemporaryDirectory(prefix="dogged-demo-") as scratch:
        (warn if as_json else say)(_NIGHT_PREFACE)
        with night(Path(scratch).resolve()) as environment:
            serve(Source(environment), listener, partial(announce, no_open=no_open, as_json=as_json))
