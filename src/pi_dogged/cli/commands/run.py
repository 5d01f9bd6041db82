"""`dogged run`."""

import os
import sys
from contextlib import closing
from functools import partial
from typing import Any

import click

from pi_dogged.cli import run_flags
from pi_dogged.cli.journal_access import complete_session
from pi_dogged.cli.options import json_option, load_settings, message
from pi_dogged.cli.output import BadInput
from pi_dogged.cli.run_checkout import from_checkout, with_found_checks
from pi_dogged.cli.run_display import display_for
from pi_dogged.cli.run_options import PassingOn, RunFlags, run_options
from pi_dogged.cli.run_printer import Printer
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.runner import ci
from pi_dogged.runner.in_worktree import run_in_worktree
from pi_dogged.runner.run import RunRefusedError, run_plan
from pi_dogged.runner.signals import stop_on_signals


@click.command("run", cls=PassingOn)
@click.argument("goal", required=False)
@run_options
@click.option("--worktree", is_flag=True, help="Work in a git worktree, and put a pass on a branch.")
@click.option(
    "--resume",
    is_flag=False,
    flag_value=run_flags.LATEST,
    metavar="[SESSION]",
    help="Carry on, with the same flags.",
    shell_complete=complete_session,
)
@click.option("--say", callback=message, metavar="TEXT", help="With --resume: your answer, or a hint, for the model.")
@json_option
def command(
    goal: str | None, worktree: bool, resume: str | None, say: str | None, as_json: bool, **options: Any
) -> None:
    """Work on GOAL unattended until every check passes."""
    if goal is None and resume is None:
        raise click.UsageError("Give a GOAL, or --resume.")
    if say and resume is None:
        raise click.UsageError("--say goes with --resume. For a loop that is live, use `dogged say`.")
    flags = RunFlags(**options)
    plan, source = replace(flags.plan(goal), say=say or ""), None
    home = Home.find()
    settings = load_settings(home)
    if resume is None and worktree:
        source, plan = from_checkout(home, plan, settings)
    elif resume is None:
        plan = with_found_checks(plan, home, settings)
    with Journal(home.journal) as journal:
        before, plan = run_flags.choose(home, journal, resume, plan, flags.stall)
        run_flags.utf8(plan.cwd, "The folder's name")
        if worktree and not plan.seed:
            raise BadInput(f"Session {before.session} works in {plan.cwd}, and cannot move to a worktree.")
        with stop_on_signals() as stop:
            printer = Printer(display_for(as_json=as_json))
            try:
                with closing(printer):
                    run = partial(run_in_worktree, source) if plan.seed else run_plan
                    result = run(home, journal, plan, before, printer, stop)
                if result.warning:
                    printer.warn(result.warning)
                printer.conclude(result)
                for problem in ci.write_reports(result, flags.junit):
                    printer.warn(problem)
            except RunRefusedError as error:
                raise BadInput(str(error)) from None
            finally:
                all_printed = printer.drain(stop)
    if not all_printed:
        os._exit(result.exit_code)  # An orderly exit would wait for the reader.
    sys.exit(result.exit_code)
