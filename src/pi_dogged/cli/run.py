"""`dogged run`."""

import os
import signal
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import click
from msgspec.structs import replace

from pi_dogged.cli import run_plan
from pi_dogged.cli.options import duration, json_option, load_settings
from pi_dogged.cli.output import BadInput, warn
from pi_dogged.cli.reading import find_session
from pi_dogged.cli.run_display import PlainDisplay, display_for
from pi_dogged.domain.rules.supervision import Plan
from pi_dogged.domain.state import State
from pi_dogged.infra import locks
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi_rpc import find_pi
from pi_dogged.runner import ci, plans
from pi_dogged.runner.recap import Recap, recap
from pi_dogged.runner.supervisor import Ended, Supervisor

_LATEST = "\0"
_NO_CHECKS = (
    'There are no checks. Give one, such as --check tests="npm test", or seed a trusted project\'s .pi/gauntlet.json.'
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
@click.option("--check", "checks", multiple=True, metavar="NAME=COMMAND", help="Replaces the project's seeded checks.")
@click.option("--protect", multiple=True, metavar="GLOB", help="Files that a pass may not have changed.")
@click.option("--max-iterations", metavar="N")
@click.option("--max-tokens", metavar="N")
@click.option("--max-cost", metavar="USD")
@click.option("--max-time", callback=duration, metavar="TIME", help="Such as 8h.")
@click.option("--stall", callback=duration, metavar="TIME", help="Abort after this much silence.  [default: 30m]")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any setting, such as parallel=true.")
@click.option("--resume", is_flag=False, flag_value=_LATEST, metavar="[SESSION]", help="Carry on, with the same flags.")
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
    )
    home = Home.find()
    load_settings(home)
    if junit:
        _make_room_for(junit)
    with Journal(home.journal) as journal:
        before = State(session=str(uuid.uuid4()))
        if resume is not None:
            with Index(journal) as index:
                before = index.state(find_session(index, None if resume == _LATEST else resume))
            plan = _resumed(plans.load(home, before.session), plan, stall, before)
        result = _work(home, journal, plan, before, display_for(as_json=as_json))
    _tell_ci(result, junit)
    _leave(result.exit_code)


def _work(home: Home, journal: Journal, plan: Plan, before: State, display: PlainDisplay) -> Recap:
    """`before` is the session as it stands: a bare state for a new one."""
    with closing(display):
        goal = before.branch.goal
        if goal and goal.status == "passed" and plan.goal in (None, goal.text) and not plan.checks:
            ended = Ended(before)
        else:
            ended = _supervise(home, journal, plan, before, display)
    if ended.refusal and not ended.failure:
        if plan.goal is not None or not ended.state.branch.goal or not ended.state.branch.checks:
            raise BadInput(_NO_CHECKS if ended.refusal.startswith("There are no checks") else ended.refusal)
        warn(ended.refusal)
    if ended.failure:
        warn(f"Error: {ended.failure}")
    result = recap(journal, home, ended.state, ended.failure)
    display.conclude(result)
    return result


def _supervise(home: Home, journal: Journal, plan: Plan, before: State, display: PlainDisplay) -> Ended:
    find_pi()
    cwd = Path(before.host.cwd or Path.cwd())
    if not cwd.is_dir():
        raise BadInput(f"The session's folder {cwd} no longer exists.")
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.locked(home.runner_lock(before.session), patience_s=0.5))
        except locks.LockedError:
            raise BadInput(f"Another dogged run is already working on session {before.session}.") from None
        plans.save(home, before.session, plan)
        supervisor = Supervisor(journal, before.session, plan, cwd, before.host.file, display)
        stack.enter_context(_pausing_on_signals(supervisor))
        return supervisor.run()


def _resumed(earlier: Plan, now: Plan, stall: float | None, before: State) -> Plan:
    """The session holds its goal and checks by now, unless the first run died before it got that far."""
    goal = before.branch.goal
    if not goal:
        now = replace(now, goal=now.goal or earlier.goal, checks=earlier.checks | now.checks)
        now = replace(now, protect=tuple(dict.fromkeys(earlier.protect + now.protect)))
        if now.goal is None:
            raise BadInput(f"Session {before.session} has no goal to resume. Give one as GOAL.")
    return replace(
        now,
        goal=None if goal and goal.text == now.goal else now.goal,
        settings=earlier.settings | now.settings,
        stall_s=stall or earlier.stall_s,
        pi_arguments=now.pi_arguments or earlier.pi_arguments,
    )


@contextmanager
def _pausing_on_signals(supervisor: Supervisor) -> Iterator[None]:
    def pause(number: int, _frame: object) -> None:
        supervisor.stop_reason = f"dogged run got {signal.Signals(number).name}"

    # Under nohup, SIGHUP stays ignored.
    numbers = [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN))]
    before = {number: signal.signal(number, pause) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _make_room_for(junit: Path) -> None:
    try:
        junit.parent.mkdir(parents=True, exist_ok=True)
        if junit.is_dir() or not os.access(junit.parent, os.W_OK):
            raise PermissionError(0, "it cannot be written")
    except OSError as error:
        raise BadInput(f"--junit {junit}: {error.strerror}") from None


def _tell_ci(result: Recap, junit: Path | None) -> None:
    """A report that cannot be written changes no outcome."""
    reports = [(junit, "wb", ci.junit), (os.environ.get("GITHUB_STEP_SUMMARY"), "ab", ci.job_summary)]
    for path, mode, render in reports:
        try:
            if path:
                with Path(path).open(mode) as file:
                    file.write(render(result))
        except OSError as error:
            warn(f"{path} cannot be written: {error.strerror}")


def _leave(code: int) -> None:
    """Python would turn the code into 120 if the reader of our output has gone."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)
