"""A goal goes on in its session with the user's words, and its batch takes the result."""

import time
from dataclasses import dataclass
from dataclasses import replace as with_fields
from functools import partial
from typing import Protocol

from pi_dogged.batch.task_results import answers
from pi_dogged.domain.batch import results
from pi_dogged.domain.batch.orders import plan_for
from pi_dogged.domain.batch.state import Batch
from pi_dogged.domain.batch.workers import Worker
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Fact, Record
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision import plan as supervision
from pi_dogged.domain.supervision.pi_arguments import SECRET_OPTION, split_off
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.infra.batches import finding
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.errors import RefusedError
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.lookups import goals_before, latest
from pi_dogged.infra.pi.environment import require
from pi_dogged.infra.worktrees import worktrees
from pi_dogged.morning.choosing import Chosen, goals_of
from pi_dogged.morning.pull_requests import Publisher
from pi_dogged.projections.batch_outcome import reason_of, way_on
from pi_dogged.projections.batch_story import BatchStory
from pi_dogged.runner import stored_plans
from pi_dogged.runner.in_worktree import run_in_worktree
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.run import run_plan
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Failed, Observer, Supervised
from pi_dogged.runner.workplace import Workplace

_LOOK_EVERY_S = 0.2


class ReplyObserver(Observer, Protocol):
    def tell(self, text: str) -> None: ...


def session_to_reply_in(goal: Chosen) -> State:
    """That of its merge, if that is what it ended in."""
    batch, in_batch, name = goal.batch, goal.in_batch, f'"{goal.title}"'
    if batch and in_batch:
        if goal.is_on_team:
            where = f"the worker {in_batch.worker}" if in_batch.worker else "a worker"
            raise RefusedError(f"The session of {name} is on {where}, so it takes no reply. {way_on(batch, in_batch)}")
        if in_batch.status == "dropped":
            raise RefusedError(f"{name} was dropped.")
        if in_batch.session and results.is_in_hand(batch, in_batch) and finding.is_coordinated(goal.home, batch.id):
            raise RefusedError(
                f"{name} is still at work. To tell it something: dogged say TEXT --session {goal.session}"
            )
    session = results.open_session(in_batch) if in_batch else goal.session
    if not (found := session and latest(goal.journal, session)) or not found[1].branch.goal:
        hint = way_on(batch, in_batch) if batch and in_batch else ""
        raise RefusedError(f"{name} was never begun, so there is no model to reply to. {hint}".strip())
    if pi_at_work(goal.journal, session):
        raise RefusedError(f"{name} is still at work. To tell it something: dogged say TEXT --session {session}")
    if batch and in_batch and results.is_in_hand(batch, in_batch) and found[1].status == "passed":
        # The steps that are left would deliver the old pass, and overwrite the new one.
        raise RefusedError(f"{name} has passed, and its batch was cut off. First: dogged batch --resume {batch.id}")
    if found[1].host.project and not worktrees.load(goal.home, session):
        raise RefusedError(f"{name} was dropped.")
    if goal.worktree:
        goal.refuse_if_checked_out(goal.branch, batch.options.into if batch else None)
    return found[1]


def plan_of_reply(goal: Chosen, state: State, text: str, given: Plan, stall_s: float | None) -> Plan:
    earlier, settings = stored_plans.load(goal.home, state.session), state.settings
    goals = [each for each in (*goals_before(goal.journal, state).values(), state.branch.goal) if each]
    if (batch := goal.batch) and (in_batch := goal.in_batch) and git_words.is_merge_goal(goals[-1].text):
        # A merge has only what the work left of the limits, and it has the checks of other goals too.
        earlier = replace(earlier, settings=batch.run.settings)
        settings = SettingsFiles(goal.home, batch.run.settings).load().settings
        if state.status == "passed" and in_batch.work:
            earlier = replace(earlier, seed=plan_for(batch, in_batch).seed)
            given = replace(given, checks=given.checks or {c.name: c.command for c in in_batch.work.checks})
    work = next((each for each in reversed(goals) if not git_words.is_merge_goal(each.text)), goals[-1])
    plan = supervision.replied(earlier, given, stall_s, replace(state, settings=settings), work, text)
    return replace(plan, batch=batch.id if batch else "")


def reply(
    goal: Chosen, state: State, plan: Plan, observer: ReplyObserver, stop: Stop, publisher: Publisher
) -> RunOutcome:
    home, journal = goal.home, goal.journal
    if goal.batch:
        require("batch")
    if not plan.seed:
        return run_plan(home, journal, plan, state, observer, stop)
    outcome = run_in_worktree(None, home, journal, plan, state, observer, stop)
    if not goal.log or outcome.cancelled or stop.reason:
        return outcome
    batch = _hand_to_batch(goal, plan, _Follower(observer, BatchStory()), stop, publisher)
    now = batch.goals[goal.place]
    if outcome.exit_code:
        return outcome
    if now.status == "passed":
        if worktree := goal.worktree:
            Workplace(home, worktree, {}, observer.warn, stop).tidy()
        into = batch.options.into if now.branch else None
        return with_fields(outcome, branch=now.branch, worktree=None, merged_into=into)
    found = latest(journal, results.open_session(now))
    if found and found[1].status == now.status:
        return with_fields(outcome_of(journal, home, Supervised(found[1]), outcome.variables), branch=now.branch)
    reason = reason_of(batch, now) or "other merges are ahead of it"
    return with_fields(outcome, mishap=Failed(f"it passed, but is not merged: {reason}. {way_on(batch, now)}"))


def _hand_to_batch(goal: Chosen, plan: Plan, follower: "_Follower", stop: Stop, publisher: Publisher) -> Batch:
    """If another process is running the batch, that one merges the result."""
    from pi_dogged.batch.coordinator import BatchBusyError, Coordinator

    home, journal, log = goal.home, goal.journal, goal.log
    assert log

    def opening(batch: Batch | None) -> list[Fact]:
        assert batch
        is_cut_off = not batch.ended and any(each.task for each in batch.goals)
        return [*answers(home, journal, batch), *[b.BatchResumed(batch.run, batch.options, True)] * is_cut_off]

    publish = partial(publisher.follow, partial(goals_of, home, journal, log))
    secret = split_off(SECRET_OPTION, plan.pi_arguments)[1]
    while True:
        try:
            Coordinator(home, log.id, follower, stop, opening, False, publish).run_here(journal, secret)
            return log.refresh()
        except BatchBusyError:
            for fact in answers(home, journal, log.refresh()):
                log.observe(fact)
            if log.batch.goals[goal.place].status or stop.reason:
                return log.batch
            time.sleep(_LOOK_EVERY_S)


@dataclass
class _Follower:
    observer: ReplyObserver
    story: BatchStory

    def record(self, record: Record, batch: Batch) -> None:
        if line := self.story.headline(record, batch):
            self.observer.tell(line)

    def show(self, batch: Batch, workers: list[Worker] | None) -> None:
        pass

    def warn(self, text: str) -> None:
        self.observer.warn(text)
