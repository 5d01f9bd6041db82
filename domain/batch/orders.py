"""What a task's process is told: all that it needs, so that it never reads the batch's journal."""

from collections.abc import Iterable

from msgspec import Struct

from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.facts import BatchBudgetNoted, SeedRead
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan, limit_text
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.units import paragraphs


class Order(Struct, frozen=True):
    step: b.Step
    source: b.Source
    session: str
    title: str
    plan: Plan
    ref: str  # Where the task's commit is kept on a remote, until a branch has it.
    bases: tuple[str, ...] = ()  # The commits that the work starts from.
    commit: str = ""  # To publish, to merge, or to advance to.
    into: str = ""
    tip: str | None = None
    limits: dict[str, float] = {}
    base: str = ""  # Since when the commit's changes count.
    attempts: tuple[str, ...] = ()  # The sessions of those before the one that passed.
    passed: tuple[str, ...] = ()  # The commands of the checks that the commit has passed.
    others: tuple[tuple[str, str], ...] = ()  # The commit and the text of each goal whose work it may meet.
    has_siblings: bool = False  # Other tasks may run on its machine.

    @property
    def seed(self) -> SeedRead:
        return self.plan.seed or SeedRead()


def order_for(batch: Batch, goal: BatchGoal) -> Order:
    assert goal.task
    plan, into = plan_for(batch, goal), batch.options.into or ""
    ref = f"refs/dogged/{batch.id}/{goal.task.id}"
    order = Order(goal.step, batch.source, goal.session, goal.planned.title, plan, ref, _bases(batch, goal), into=into)
    passed = [(each.work, each) for each in batch.goals if each.status == "passed"]
    order = replace(
        order, others=tuple((last.commit, each.planned.text) for last, each in passed if last and last.commit)
    )
    if not (result := goal.merge or goal.work):
        return order
    base = (result.tip or batch.source.commit) if goal.merge else goal.base
    commands = () if goal.is_earlier else tuple(check.command for check in result.checks)  # Its branch may have moved.
    order = replace(order, commit=result.commit or "", tip=result.tip, base=base, passed=commands)
    order = replace(order, attempts=tuple(each for each in goal.sessions if each != goal.session))
    if goal.step != "merge":
        return order
    # Whatever went back to the model once is kept, if the tip has moved since.
    merged = [each.work.checks for each in batch.goals if each.status == "passed" and each.work]
    checks = combined([result.checks, *merged])
    limits = {key: limit_text(key, left) for key, left in result.limits.items()}
    asked = goal.work.outcome.get("goal") if goal.work and goal.work.outcome else None  # With any replies.
    plan = replace(
        plan, goal=asked or plan.goal, seed=replace(batch.run.seed, checks=checks), settings=plan.settings | limits
    )
    return replace(order, plan=plan, limits=result.limits)


def checks_of(run: b.RunOptions, goal: b.PlannedGoal) -> tuple[Check, ...]:
    return combined([run.seed.checks, goal.checks])


def combined(groups: Iterable[Iterable[Check]]) -> tuple[Check, ...]:
    """Each command once. No check displaces another, so one whose name is taken gets a number."""
    by_command: dict[str, Check] = {}
    for check in (check for group in groups for check in group):
        if check.command not in by_command:
            taken = {each.name for each in by_command.values()}
            names = (check.name if n == 1 else f"{check.name[:90]}-{n}" for n in range(1, len(taken) + 2))
            by_command[check.command] = replace(check, name=next(name for name in names if name not in taken))
    return tuple(by_command.values())


def model_of(options: b.BatchOptions, attempt: int) -> str | None:
    return options.models[min(attempt, len(options.models)) - 1] if options.models else None


def plan_for(batch: Batch, goal: BatchGoal) -> Plan:
    run, model = batch.run, model_of(batch.options, goal.attempt)
    text = paragraphs(goal.planned.text, batch.submitted.goals.shared_text, git_words.earlier_attempts(goal.digests))
    is_limited = batch.options.max_cost is not None or batch.deadline is not None
    return Plan(
        text,
        settings=run.settings,
        stall_s=run.stall_s,
        pi_arguments=(*run.pi_arguments, *(("--model", model) if model else ())),
        seed=replace(run.seed, checks=checks_of(run, goal.planned)),
        batch=batch.id,
        batch_budget=BatchBudgetNoted(batch.options.max_cost, batch.deadline) if is_limited else None,
    )


def _bases(batch: Batch, goal: BatchGoal) -> tuple[str, ...]:
    """A goal's own branch carries no other's work, unless it needs what a model mended when those were merged."""
    needed = [batch.goals[place] for place in goal.planned.after]
    results = [each.work for each in needed]
    is_mended = any(each.merge and (each.merge.outcome or each.last_run not in (None, each.work)) for each in needed)
    if len(needed) > 1 and is_mended:
        results = [max(needed, key=lambda each: each.merge_rank).merge]
    return tuple(dict.fromkeys(each.commit for each in results if each and each.commit)) or (batch.source.commit,)
