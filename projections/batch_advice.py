"""What to do next about a batch, and about each goal that it has given up on."""

from collections.abc import Iterator

from pi_dogged.domain.batch.decide import is_out_of_money, is_out_of_time
from pi_dogged.domain.batch.state import Batch, BatchGoal


def next_line(batch: Batch) -> str:
    if batch.ended in ("passed", "failed"):
        return f"Next: dogged report {batch.id}{' --team' if batch.source.remote else ''} -o report.html"
    command = " ".join(["dogged batch --resume", batch.id, *(_raised_limits(batch) if batch.ended else ())])
    return f"{'Next' if batch.ended else 'The workers carry on. To follow them'}: {command}"


def _raised_limits(batch: Batch) -> Iterator[str]:
    """Twice what was used, for each limit that is spent. That would lower any other."""
    if is_out_of_money(batch):
        yield f"--max-total-cost {2 * batch.cost:g}"
    if is_out_of_time(batch):
        yield f"--max-total-time {2 * batch.seconds + 1:.0f}s"


def resume_command(batch: Batch, goal: BatchGoal) -> str | None:
    """For a goal that the batch has given up on, though an answer or a higher limit would let it go on."""
    if batch.source.remote or goal.work or goal.status not in ("exhausted", "over_budget", "stuck", "blocked"):
        return None
    command = str(goal.last_run.outcome.get("next", "")) if goal.last_run and goal.last_run.outcome else ""
    return command if "dogged run --resume" in command else None


def questions(batch: Batch) -> Iterator[str]:
    for number, goal in enumerate(batch.goals, start=1):
        yield from question_lines(batch, goal, f"Goal {number} asks")


def question_lines(batch: Batch, goal: BatchGoal, label: str = "Question") -> list[str]:
    """A team's session is on its worker, so there is no command for it here."""
    command = resume_command(batch, goal)
    return [f"{label}: {goal.question}", *([f"  {command}"] if command else [])] if goal.question else []
