"""`dogged run`."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click

from pi_dogged.cli import run_plan, run_session
from pi_dogged.cli.options import duration, json_option, load_settings
from pi_dogged.cli.output import BadInput
from pi_dogged.cli.run_display import display_for
from pi_dogged.cli.run_printer import Printer
from pi_dogged.domain.rules.supervision import Plan, is_proven
from pi_dogged.domain.state import State
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi_rpc import find_pi
from pi_dogged.runner import ci, plans
from pi_dogged.runner.recap import Recap, recap
from pi_dogged.runner.signals import Stop, stop_on_signals
from pi_dogged.runner.supervisor import Ended, Supervisor

_NO_CHECKS = (
    'There are no checks. Give one, such as --check tests="npm test", or seed the project\'s .pi/gauntlet.json.'
    " If Pi does not trust the project yet, add: -- --approve"
)


class _PassingOn(click.Command):
    """Keeps what follows `--` apart, or an option of Pi's would be taken for a GOAL that was left out."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["pi_arguments"] = args[end + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PI ARGUMENTS]"]


@click.command("run", cls=_PassingOn)
@click.argument("goal", required=False)
@click.option("--check", "checks", multiple=True, metavar="NAME=COMMAND", help="Replaces any other checks.")
@click.option("--protect", multiple=True, metavar="GLOB", help="Files that a pass may not have changed.")
@click.option("--max-iterations", metavar="N")
@click.option("--max-tokens", metavar="N")
@click.option("--max-cost", metavar="USD")
@click.option("--max-time", callback=duration, metavar="TIME", help="Such as 8h.")
@click.option("--stall", callback=duration, metavar="TIME", help="Abort after this much silence.  [default: 30m]")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any setting, such as parallel=true.")
@click.option(
    "--resume", is_flag=False, flag_value=run_session.LATEST, metavar="[SESSION]", help="Carry on, with the same flags."
)
@click.option("--junit", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write JUnit XML.")
@json_option
def command(
    goal: str | None,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    max_iterations: str | None,
    max_tokens: str | None,
    max_cost: str | None,
    max_time: float | None,
    stall: float | None,
    assignments: tuple[str, ...],
    resume: str | None,
    junit: Path | None,
    as_json: bool,
    pi_arguments: list[str],
) -> None:
    """Work on GOAL unattended until every check passes."""
    if goal is None and resume is None:
        raise click.UsageError("Give a GOAL, or --resume.")
    try:
        if junit:
            ci.make_room_for(junit)
    except OSError as error:
        raise BadInput(f"--junit {junit}: {error.strerror}") from None
    flags = {
        "--max-iterations": ("maxIterations", max_iterations),
        "--max-tokens": ("maxTokens", max_tokens),
        "--max-cost": ("maxCostUsd", max_cost),
        "--max-time": ("maxDurationMs", None if max_time is None else str(round(max_time * 1000))),
    }
    plan = Plan(
        goal=None if goal is None else run_plan.valid("goal start", "GOAL", text=goal.strip()),
        checks=run_plan.checks_from(checks),
        protect=tuple(dict.fromkeys(run_plan.valid("gauntlet protect", "--protect", text=glob) for glob in protect)),
        settings=run_plan.settings_from(flags, assignments),
        stall_s=stall or Plan().stall_s,
        pi_arguments=run_plan.pi_arguments_from(pi_arguments),
        cwd=str(Path.cwd()),
    )
    os.environ.update(plans.variables(plan))
    home = Home.find()
    load_settings(home)
    with Journal(home.journal) as journal:
        before, plan = run_session.choose(home, journal, resume, plan, stall)
        with stop_on_signals() as stop:
            printer = Printer(display_for(as_json=as_json))
            try:
                result = _work(home, journal, plan, before, printer, stop)
                for problem in ci.write_reports(result, junit):
                    printer.warn(problem)
            finally:
                all_printed = printer.drain(stop)
    if not all_printed:
        os._exit(result.exit_code)  # An orderly exit would wait for the reader.
    sys.exit(result.exit_code)


def _work(home: Home, journal: Journal, plan: Plan, before: State, printer: Printer, stop: Stop) -> Recap:
    with closing(printer):
        nothing_to_do = plan.goal is None and is_proven(before)
        ended = Ended(before) if nothing_to_do else _supervise(home, journal, plan, before, printer, stop)
    if ended.refusal and not ended.failure:
        if ended.lacks_checks:
            raise BadInput(_NO_CHECKS)
        if plan.goal is not None or not ended.state.branch.goal:
            raise BadInput(ended.refusal)
        printer.warn(ended.refusal)
    if ended.failure:
        printer.warn(f"Error: {ended.failure}")
    if not ended.state.entered:  # Pi never got as far as the session.
        ended = replace(ended, state=before)
    result = recap(journal, home, ended, plans.variables(plan))
    printer.conclude(result)
    return result


def _supervise(home: Home, journal: Journal, plan: Plan, before: State, printer: Printer, stop: Stop) -> Ended:
    find_pi()
    if not Path(run_plan.utf8(plan.cwd, "The folder's name")).is_dir():
        raise BadInput(f"The session's folder {plan.cwd} no longer exists.")
    with run_session.claimed(home, journal, before.session):
        plans.save(home, before.session, plan)
        return Supervisor(journal, before.session, plan, before.host.file, printer, stop).run()
