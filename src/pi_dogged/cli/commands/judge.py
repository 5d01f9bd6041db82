"""`dogged judge`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from pi_dogged.cli.foreground import run_and_exit
from pi_dogged.cli.options import json_option, load_settings
from pi_dogged.cli.output import BadInput, warn
from pi_dogged.cli.run_checkout import with_found_checks
from pi_dogged.cli.run_options import PassingOn, RunFlags, verdict_options
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.git import checkout
from pi_dogged.judging.judge import judge
from pi_dogged.judging.work import find_work

_LONGEST_MESSAGES = 20_000
_NO_GOAL = "No goal was given. The change has to be sound, and complete in itself."
_SETTINGS_OF_THE_BASE = (
    "This .pi/gauntlet.json is not used, since work must not choose its own checks. "
    "Commit it to the base, or give --check."
)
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
        raise BadInput(f"There is nothing to judge: {work.description}. Name an earlier base with --base.")
    warn(f"Judging {work.description}.")
    if work.changes_settings and not plan.checks:
        warn(_SETTINGS_OF_THE_BASE)
    messages = work.messages[:_LONGEST_MESSAGES]
    defaults = {} if settings.give_up_after_ms else {"giveUpAfterMs": _GIVE_UP_MS}
    plan = replace(plan, goal=plan.goal or messages or _NO_GOAL, settings=defaults | plan.settings)
    find = partial(with_found_checks, home=home, settings=settings)
    run_and_exit(partial(judge, home, work, plan, find), nullcontext(), flags.junit, as_json=as_json)
