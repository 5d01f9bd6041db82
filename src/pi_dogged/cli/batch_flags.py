"""From the flags of `dogged batch` to the fact that starts or resumes one. Anything wrong is refused here."""

import json
import math
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import click

from pi_dogged.cli.output import BadInput, warn
from pi_dogged.cli.run_checkout import from_checkout
from pi_dogged.domain.batch.goal_list import MAX_BYTES, GoalListError, read_goal_list
from pi_dogged.domain.batch.orders import checks_of
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.config.limits import MAX_CHECKS
from pi_dogged.domain.config.settings import Settings, merged_flags
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.pi_arguments import AGENT_DIR_OPTION, SECRET_OPTION, on_resume, split_off
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text.remotes import without_credentials
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import printable
from pi_dogged.infra.git import targets
from pi_dogged.morning import pull_requests
from pi_dogged.projections.batch_outcome import is_left_over
from pi_dogged.runner.supervisor import NO_CHECKS

_TEAM_JOBS = 200  # The workers' own --jobs set the pace.


@dataclass(frozen=True)
class BatchFlags:
    file: Path | None
    jobs: int | None
    attempts: int | None
    models: str | None
    into: str | None
    max_total_cost: float | None
    max_total_time: float | None
    resume: str | None
    again: bool
    dry_run: bool
    team: bool
    remote: str | None
    detach: bool

    def __post_init__(self) -> None:
        if self.file is None and self.resume is None:
            raise click.UsageError("Give a PLAN.md, or --resume.")
        if self.resume is not None and (self.file or self.dry_run or self.into or self.again):
            raise click.UsageError(
                "--resume carries on with the same list, so it takes no PLAN.md, --dry-run, --again or --into."
            )
        if self.resume is None and not self.team and (self.remote or self.detach):
            raise click.UsageError("--remote and --detach go with --team.")
        if self.max_total_cost is not None and math.isnan(self.max_total_cost):
            raise click.UsageError("--max-total-cost takes a number.")

    def submission(self, home: Home, plan: Plan, settings: Settings) -> b.BatchSubmitted:
        assert self.file
        goals = _read(self.file)
        source, plan = from_checkout(home, plan, settings, needs_checks=not all(goal.checks for goal in goals.goals))
        assert plan.seed
        run = b.RunOptions(plan.seed, plan.settings, plan.stall_s, self._journaled(plan.pi_arguments, self.team))
        for goal in goals.goals:
            if not 0 < (number := len(checks_of(run, goal))) <= MAX_CHECKS:
                problem = f"A goal can have at most {MAX_CHECKS} checks." if number else NO_CHECKS
                raise BadInput(f"{self.file}, line {goal.line}: {problem}")
        if self.team:
            source = replace(source, remote=targets.remote_with(source, self.remote or "origin"))
        if self.into:
            targets.require_target(home, source, self.into)
        if self.team and run.seed.copy:
            warn('Workers get no file that "copy" names, as those may hold your secrets.')
        if plan.pr and self.detach:
            raise BadInput("--pr needs this process to stay, so it does not go with --detach. Use `dogged pr` later.")
        if plan.pr:
            pull_requests.require_remote(Path.cwd(), warn, source.remote)
        goals = replace(goals, goals=tuple(_with_issue(goal, source) for goal in goals.goals))
        options = self._over(b.BatchOptions(_TEAM_JOBS if self.team else 1, into=self.into), plan)
        typed = (word for word in split_off(SECRET_OPTION, sys.argv[1:])[0] if word != "--again")
        command = mask(without_credentials(printable(shlex.join(["dogged", *typed]))))
        return b.BatchSubmitted(goals, source, run, options, command=command)

    def resumption(self, batch: Batch, plan: Plan, stall: float | None) -> b.BatchResumed | None:
        """None if that would change nothing."""
        if plan.checks or plan.protect or plan.editable:
            raise BadInput("A batch keeps its checks and globs. Only its limits and settings can change with --resume.")
        is_team = bool(batch.source.remote)
        run = b.RunOptions(
            batch.run.seed,
            merged_flags(batch.run.settings, plan.settings),
            stall or batch.run.stall_s,
            on_resume(batch.run.pi_arguments, self._journaled(plan.pi_arguments, is_team)),
        )
        resumed = b.BatchResumed(run, self._over(batch.options, plan), not is_team)
        is_finished = not any(map(is_left_over, batch.goals))
        goes_on = is_team and not (batch.ended or batch.pause or any(goal.status == "paused" for goal in batch.goals))
        return None if is_finished or (goes_on and (run, resumed.options) == (batch.run, batch.options)) else resumed

    def _over(self, earlier: b.BatchOptions, plan: Plan) -> b.BatchOptions:
        models = tuple(name.strip() for name in self.models.split(",")) if self.models is not None else earlier.models
        if not all(models):
            raise BadInput("--models takes names parted by commas, such as small,large")
        attempts = self.attempts or max(earlier.attempts, len(models) if self.models else 1)
        limits = self.max_total_cost or earlier.max_cost, self.max_total_time or earlier.max_seconds
        return b.BatchOptions(self.jobs or earlier.jobs, attempts, models, earlier.into, *limits, earlier.pr or plan.pr)

    def _journaled(self, pi_arguments: tuple[str, ...], is_team: bool) -> tuple[str, ...]:
        kept, secret = split_off(SECRET_OPTION, pi_arguments)
        if secret and is_team:
            warn(f"{SECRET_OPTION} is not passed on: workers use their own credentials.")
        return split_off(AGENT_DIR_OPTION, kept)[0] if is_team else kept


def _with_issue(goal: b.PlannedGoal, source: b.Source) -> b.PlannedGoal:
    text = pull_requests.with_issue(goal.text, Path(source.checkout), warn, source.remote)
    return goal if text == goal.text else replace(goal, title=text.partition("\n")[0], text=text)


def _read(file: Path) -> b.GoalList:
    try:
        with file.open("rb") as opened:
            if len(data := opened.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise BadInput(f"{file} is larger than {MAX_BYTES // 2**20} MB.")
        return read_goal_list(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{file}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    except GoalListError as error:
        raise BadInput(f"{file}{', ' if str(error).startswith('line') else ': '}{error}") from None
