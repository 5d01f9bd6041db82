"""The options that `dogged run` and `dogged batch` share, and the plan that they make."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click

from pi_dogged.cli import run_flags
from pi_dogged.cli.options import duration
from pi_dogged.cli.output import BadInput
from pi_dogged.cli.sandbox_options import SandboxFlags, sandbox_options
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.runner import ci

_Command = TypeVar("_Command", bound=Callable[..., None])
_VERDICT_OPTIONS = (
    click.option("--check", "checks", multiple=True, metavar="NAME=COMMAND", help="Replaces any other checks."),
    click.option("--protect", multiple=True, metavar="GLOB", help="Files that a pass may not have changed."),
    click.option("--editable", multiple=True, metavar="GLOB", help="Tests that the goal is meant to change."),
    click.option("--review", is_flag=True, help="Have every pass reviewed, whatever the settings say."),
    click.option("--baseline", is_flag=True, help="Run every check at the start, not only the tests."),
    click.option("--allow-failing", is_flag=True, help="Tests that fail at the start may go on failing."),
    click.option(
        "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any setting, such as parallel=true."
    ),
    click.option("--junit", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write JUnit XML."),
)
_LOOP_OPTIONS = (
    click.option("--max-iterations", metavar="N", help="How often a failure goes back to the model.  [default: 10]"),
    click.option("--max-tokens", metavar="N", help="For each goal.  [default: no limit]"),
    click.option("--max-cost", metavar="USD", help="For each goal.  [default: no limit]"),
    click.option("--max-time", callback=duration, metavar="TIME", help="Such as 8h.  [default: no limit]"),
    click.option("--stall", callback=duration, metavar="TIME", help="Abort after this much silence.  [default: 30m]"),
    click.option("--tool-timeout", callback=duration, metavar="TIME", help="Interrupt a tool call that takes longer."),
    click.option("--pr", is_flag=True, help="Push each pass, and open its pull request."),
)


class PassingOn(click.Command):
    """Keeps what follows `--` apart, or an option of Pi's would be taken for a GOAL that was left out."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        # No option has a space in its name, so this is text, such as a list's item.
        rest = super().parse_args(ctx, [f" {each}" if re.match(r"-[^=]*\s", each) else each for each in args[:end]])
        ctx.params["pi_arguments"] = args[end + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PI ARGUMENTS]"]


def verdict_options(command: _Command) -> _Command:
    """The command takes them as keyword arguments, for `RunFlags`."""
    command = sandbox_options(command)
    for option in reversed(_VERDICT_OPTIONS):
        command = option(command)
    return command


def run_options(command: _Command) -> _Command:
    for option in reversed(_LOOP_OPTIONS):
        command = option(command)
    return verdict_options(command)


@dataclass(frozen=True)
class RunFlags(SandboxFlags):
    checks: tuple[str, ...]
    protect: tuple[str, ...]
    editable: tuple[str, ...]
    review: bool
    baseline: bool
    allow_failing: bool
    assignments: tuple[str, ...]
    junit: Path | None
    pi_arguments: list[str]
    max_iterations: str | None = None
    max_tokens: str | None = None
    max_cost: str | None = None
    max_time: float | None = None
    stall: float | None = None
    tool_timeout: float | None = None
    pr: bool = False

    def plan(self, goal: str | None) -> Plan:
        """Also follows Pi into another agent folder, so call it before looking for our own."""
        try:
            if self.junit:
                ci.make_room_for(self.junit)
        except OSError as error:
            raise BadInput(f"--junit {self.junit}: {error.strerror}") from None
        settings = {
            "--review": ("review", "always" if self.review else None),
            "--baseline": ("baseline", "true" if self.baseline else None),
            "--allow-failing": ("allowFailing", "true" if self.allow_failing else None),
            "--max-iterations": ("maxIterations", self.max_iterations),
            "--max-tokens": ("maxTokens", self.max_tokens),
            "--max-cost": ("maxCostUsd", self.max_cost),
            "--max-time": ("maxDurationMs", run_flags.milliseconds(self.max_time)),
            "--tool-timeout": ("toolTimeoutMs", run_flags.milliseconds(self.tool_timeout)),
            **self.sandbox_settings(),
        }
        plan = Plan(
            goal=None if goal is None else run_flags.valid("goal start", "GOAL", text=goal.strip()),
            checks=run_flags.checks_from(self.checks),
            protect=tuple(
                dict.fromkeys(run_flags.valid("gauntlet protect", "--protect", text=g) for g in self.protect)
            ),
            editable=tuple(
                dict.fromkeys(run_flags.valid("gauntlet editable", "--editable", text=g) for g in self.editable)
            ),
            settings=run_flags.settings_from(settings, self.assignments),
            stall_s=self.stall or Plan().stall_s,
            pi_arguments=run_flags.pi_arguments_from(self.pi_arguments),
            cwd=str(Path.cwd()),
            pr=self.pr,
        )
        os.environ.update(plan.variables)
        return plan
