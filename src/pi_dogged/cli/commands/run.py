"""`dogged run`."""

from pathlib import Path
from typing import Any

import click

from pi_dogged.cli import run_flags
from pi_dogged.cli.foreground import publisher_for, run_and_exit, with_pull_request
from pi_dogged.cli.journal_access import complete_session
from pi_dogged.cli.options import json_option, load_settings, message
from pi_dogged.cli.output import BadInput, warn
from pi_dogged.cli.run_checkout import from_checkout, with_found_checks
from pi_dogged.cli.run_options import PassingOn, RunFlags, run_options
from pi_dogged.cli.run_printer import Printer
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.morning import pull_requests
from pi_dogged.morning.choosing import Chosen
from pi_dogged.runner.in_worktree import run_in_worktree
from pi_dogged.runner.outcome import RunOutcome
from pi_dogged.runner.run import run_plan
from pi_dogged.runner.signals import Stop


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
    home, worktree = Home.find(), worktree or plan.pr
    settings = load_settings(home)
    if plan.goal:
        plan = replace(plan, goal=pull_requests.with_issue(plan.goal, Path.cwd(), warn))
    if resume is None and worktree:
        source, plan = from_checkout(home, plan, settings)
    elif resume is None:
        plan = with_found_checks(plan, home, settings)
    if source and plan.pr:
        pull_requests.require_remote(Path.cwd(), warn)
    before, plan = run_flags.choose(home, journal := Journal(home.journal), resume, plan, flags.stall)
    run_flags.utf8(plan.cwd, "The folder's name")
    if worktree and not plan.seed:
        raise BadInput(f"Session {before.session} works in {plan.cwd}, and cannot move to a worktree.")

    def run(printer: Printer, stop: Stop) -> RunOutcome:
        if not plan.seed:
            return run_plan(home, journal, plan, before, printer, stop)
        result = run_in_worktree(source, home, journal, plan, before, printer, stop)
        goal = Chosen(home, journal, before.session)
        return with_pull_request(result, goal, publisher_for(printer)) if plan.pr else result

    run_and_exit(run, journal, flags.junit, as_json=as_json)
