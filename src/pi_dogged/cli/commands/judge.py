"""`dogged judge`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from pi_dogged.cli.foreground import run_and_exit
from pi_dogged.cli.options import json_option, load_settings
from pi_dogged.cli.output import BadInput
from pi_dogged.cli.run_options import PassingOn, RunFlags, verdict_options
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.git import checkout
from pi_dogged.judging.judge import judge
from pi_dogged.judging.work import find_work

_LONGEST_MESSAGES = 20_000
_NO_GOAL = "No goal was given. The change has to be sound, and complete in itself."
_GIVE_UP_MS = "300000"  # Somebody is waiting for the answer.


@click.command("judge", cls=PassingOn)
@click.argument("branch", required=False)
@click.option("--base", metavar="REF", help="What the work is to go into.  [default: the default branch]")
@click.option("--goal", metavar="TEXT", help="What the work is meant to do.  [default: its commits' messages]")
@verdict_options
@json_option
def command(branch: str | None, base: str | None, goal: str | None, as_json: bool, **options: Any) -> None:
    """Judge anybody's work: BRANCH, or the files as they are."""
    flags = RunFlags(**options)
    plan, home = flags.plan(goal), Home.find()
    settings = load_settings(home)
    work = find_work(checkout.source_of(home, Path.cwd()), branch, base)
    if not (plan.goal or work.uncommitted or work.tip != work.base):
        raise BadInput("There is nothing to judge: the work is the same as its base. See --base.")
    messages = work.messages[:_LONGEST_MESSAGES]
    defaults = {} if settings.give_up_after_ms else {"giveUpAfterMs": _GIVE_UP_MS}
    plan = replace(plan, goal=plan.goal or messages or _NO_GOAL, settings=defaults | plan.settings)
    run_and_exit(partial(judge, home, work, plan), nullcontext(), flags.junit, as_json=as_json)
