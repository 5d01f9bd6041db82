"""`dogged reply`."""

from typing import Any

import click

from pi_dogged.cli import run_flags
from pi_dogged.cli.foreground import publisher_for, run_and_exit, with_pull_request
from pi_dogged.cli.journal_access import complete_session
from pi_dogged.cli.options import json_option, load_settings, message
from pi_dogged.cli.output import emit, say, warn
from pi_dogged.cli.run_options import PassingOn, RunFlags, run_options
from pi_dogged.cli.run_printer import Printer
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.morning import replying
from pi_dogged.morning.choosing import Chosen, choose
from pi_dogged.morning.pull_requests import Publisher, PullRequest
from pi_dogged.runner.outcome import RunOutcome
from pi_dogged.runner.signals import Stop


@click.command("reply", cls=PassingOn)
@click.argument("name", metavar="GOAL", shell_complete=complete_session)
@click.argument("text", required=False, callback=message)
@click.option("--from-pr", is_flag=True, help="Take the text from its pull request, and push the result.")
@run_options
@json_option
def command(name: str, text: str | None, from_pr: bool, as_json: bool, **options: Any) -> None:
    """Answer a goal's question, or ask for a change.

    GOAL is a session, a goal's branch, or its number or title in the latest batch.
    It goes on with a fresh allowance of the same limits, or of those that you give.
    """
    if bool(text) == from_pr:
        raise click.UsageError("Give either TEXT or --from-pr.")
    flags = RunFlags(**options)
    given, home = flags.plan(None), Home.find()
    load_settings(home)
    goal = choose(home, journal := Journal(home.journal), name)
    state, read = replying.session_to_reply_in(goal), None
    if from_pr:
        if not (feedback := (pull := PullRequest(goal, warn)).feedback()):
            _push_what_is_left(goal, is_due=state.status == "passed" and pull.is_push_due, as_json=as_json)
            return
        text, read = feedback
    plan = replying.plan_of_reply(goal, state, (text or "").strip(), given, flags.stall)
    if plan.goal:
        run_flags.valid("goal start", "The goal with its replies", text=plan.goal)

    def run(printer: Printer, stop: Stop) -> RunOutcome:
        publisher, batch = publisher_for(printer), goal.batch
        result = replying.reply(goal, state, plan, printer, stop, publisher)
        if read and not result.cancelled and result.state.branch.goal != state.branch.goal:
            goal.record(read)
        is_asked = from_pr or plan.pr or (batch and batch.options.pr)
        return with_pull_request(result, goal, publisher) if is_asked else result

    run_and_exit(run, journal, flags.junit, as_json=as_json)


def _push_what_is_left(goal: Chosen, *, is_due: bool, as_json: bool) -> None:
    """An earlier call may have ended between its pass and its push."""
    publisher = Publisher(lambda done: warn(done.line) if done.status != "unchanged" else None, warn)
    publisher.publish([goal] if is_due else [])
    if as_json:
        emit({"session": goal.session, "status": "nothing_new", "exit_code": publisher.problems and 1})
    else:
        say("Nothing is new on the pull request.")
    raise SystemExit(bool(publisher.problems))
