"""How a batch ended, and what to do next. The keys are public: add to them, and never rename one."""

from collections.abc import Iterator

from pi_dogged.domain.batch.decide import failed_before, final_status, is_out_of_money, is_out_of_time
from pi_dogged.domain.batch.results import open_session
from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.state.model import EXIT_CODES, FAILED_EXIT_CODE, State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.next_steps import reply_arguments
from pi_dogged.domain.text.units import shorten
from pi_dogged.projections.outcome import outcome


def status_of(batch: Batch, goal: BatchGoal) -> str:
    if goal.status or batch.ended:
        return final_status(batch, goal)
    if goal.step != "work":
        return "publishing" if goal.step == "publish" else "merging"
    return "running" if goal.task and goal.task.worker else "queued"


def batch_name(batch: Batch) -> str:
    first, *others = (goal.planned.title for goal in batch.goals)
    return batch.submitted.goals.title or shorten(first, 100) + f", and {len(others):,} more" * bool(others)


def batch_status(batch: Batch) -> str:
    """For a heading. The batch's own "failed" says only that not every goal passed."""
    if batch.ended != "failed":
        return batch.ended or "running"
    statuses = {goal.status for goal in batch.goals} - {"dropped"}
    if statuses == {"passed"}:
        return "passed"
    if batch.pause and batch.pause.for_good:
        return "stopped"
    return "partly_passed" if "passed" in statuses else "failed" if statuses else "dropped"


def reason_of(batch: Batch, goal: BatchGoal) -> str:
    if goal.status:
        return goal.reason
    if batch.ended and (batch.pause or batch.limit):
        return batch.pause.reason if batch.pause else batch.limit or ""
    awaited = [batch.goals[place] for place in goal.planned.after if batch.goals[place].status != "passed"]
    return f'after "{awaited[0].planned.title}"' if awaited else ""


def evidence_of(goal: BatchGoal) -> str:
    """What the goal's own pass rests on."""
    evidence = goal.work.outcome.get("evidence") if goal.work and goal.work.outcome else None
    return (evidence and evidence["summary"]) or ("exit codes alone" if goal.work else "")


def exit_code(batch: Batch) -> int | None:
    """That of the first goal that did not pass. None until the batch has ended."""
    return next(filter(None, (_exit_code(batch, goal) for goal in batch.goals)), 0) if batch.ended else None


def _exit_code(batch: Batch, goal: BatchGoal) -> int:
    status = final_status(batch, _at_fault(batch, goal))
    if status == "dropped":
        return 0
    return FAILED_EXIT_CODE if status in ("failed", "skipped") else EXIT_CODES[status]


def _at_fault(batch: Batch, goal: BatchGoal) -> BatchGoal:
    """A skipped goal has the exit code and the way on of the one that it was skipped for."""
    while goal.status == "skipped" and (failed := failed_before(batch, goal)):
        goal = failed
    return goal


def is_left_over(goal: BatchGoal) -> bool:
    """Resuming its batch takes it up."""
    return goal.status in (None, "paused", "failed")


def unpublished(batch: Batch) -> list[str]:
    """The sessions of the passes that have a branch and no pull request."""
    return [goal.session for goal in batch.goals if goal.status == "passed" and goal.branch and not goal.published]


def batch_outcome(batch: Batch) -> dict[str, object]:
    return {
        "batch": batch.id,
        "title": batch.submitted.goals.title or None,
        "status": batch.ended or "running",
        "exit_code": exit_code(batch),
        "cost_usd": batch.cost,
        "duration_s": batch.seconds,
        "into": batch.options.into,
        "goals": [_goal_outcome(batch, goal) for goal in batch.goals],
    }


def _goal_outcome(batch: Batch, goal: BatchGoal) -> dict[str, object]:
    """The last run's outcome, with the batch's word on the goal and the spend of all its runs."""
    blank = outcome(replace(State(), session=goal.session)) | {
        "session": goal.session or None,
        "goal": goal.planned.text,
        "sandbox": None,
    }
    usage = goal.usage.values()
    return (goal.last_run.outcome if goal.last_run and goal.last_run.outcome else blank) | {
        "batch": batch.id,
        "title": goal.planned.title,
        "branch": goal.branch,
        "status": status_of(batch, goal),
        "reason": reason_of(batch, goal) or None,
        "question": goal.question or None,
        "exit_code": _exit_code(batch, goal) if goal.status or batch.ended else None,
        "attempts": goal.attempt if goal.sessions else 0,
        "merged": bool(goal.merge and goal.branch and goal.status == "passed"),
        "pull_request": goal.published.url if goal.published else None,
        "earlier": goal.is_earlier,
        **({"next": command} if (command := next_command(batch, goal)) else {}),
        "worker": goal.worker if batch.source.remote and goal.worker else None,
        "tokens": sum(each.tokens for each in usage),
        "cost_usd": goal.cost,
        "duration_s": round(sum(each.seconds for each in usage), 3),
    }


def next_line(batch: Batch) -> str:
    if batch.ended in ("passed", "failed"):
        report = f"Next: dogged report {batch.id}{' --team' if batch.source.remote else ''} -o report.html"
        return report + "\nTo open the pull requests: dogged pr" * bool(unpublished(batch))
    return f"{'Next' if batch.ended else 'The workers carry on. To follow them'}: {_resume_command(batch)}"


def raised_limits(batch: Batch) -> Iterator[str]:
    """Twice what was used, for each limit that is spent. That would lower any other."""
    if is_out_of_money(batch):
        yield f"--max-total-cost {2 * batch.cost:g}"
    if is_out_of_time(batch):
        yield f"--max-total-time {2 * batch.seconds + 1:.0f}s"


def next_command(batch: Batch, goal: BatchGoal) -> str | None:
    """For a goal that did not pass."""
    goal = _at_fault(batch, goal)
    if goal.status == "passed" or not (goal.status or batch.ended):
        return None
    if not goal.status or is_left_over(goal):
        return _resume_command(batch)
    if goal.last_run and goal.last_run.usage and goal.status != "dropped" and not batch.source.remote:
        return " ".join(["dogged", *reply_arguments(open_session(goal), goal.status, goal.question)])
    return batch.submitted.command or "dogged batch PLAN.md"  # That repeats no goal that has passed.


def way_on(batch: Batch, goal: BatchGoal) -> str:
    return f"To go on: {command}" if (command := next_command(batch, goal)) else ""


def _resume_command(batch: Batch) -> str:
    return " ".join(["dogged batch --resume", batch.id, *(raised_limits(batch) if batch.ended else ())])


def questions(batch: Batch) -> Iterator[str]:
    for number, goal in enumerate(batch.goals, start=1):
        yield from question_lines(batch, goal, f"Goal {number} asks")


def question_lines(batch: Batch, goal: BatchGoal, label: str = "Question") -> list[str]:
    command = next_command(batch, goal)
    return [f"{label}: {goal.question}", *([f"  {command}"] if command else [])] if goal.question else []
