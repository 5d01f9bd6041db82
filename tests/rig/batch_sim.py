"""The batch's rules alone: the queue, the workers and git are a few lines of data."""

from pi_dogged.domain.batch.decide import accepts, decide
from pi_dogged.domain.batch.goal_list import read_goal_list
from pi_dogged.domain.batch.orders import order_for
from pi_dogged.domain.batch.state import evolve
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.projections.batch_outcome import status_of


class BatchSim:
    def __init__(self, plan, **options):
        self.batch, self.now, self.records = None, 1000.0, []
        run = b.RunOptions(SeedRead((Check("t", "true"),)))
        self.send(
            b.BatchSubmitted(read_goal_list(plan), b.Source("/shop", ".", "start"), run, b.BatchOptions(**options))
        )

    @property
    def statuses(self):
        return [status_of(self.batch, goal) for goal in self.batch.goals]

    @property
    def tasks(self):
        return {place: goal.step for place, goal in enumerate(self.batch.goals) if goal.task}

    def send(self, fact):
        if self.batch and not accepts(self.batch, fact):
            return None
        before = self.batch
        self._append(fact)
        decisions = decide(before or self.batch, self.batch, fact)
        for decision in decisions:
            self._append(decision)
        return decisions

    def claim(self, place, worker="w"):
        task = self.batch.goals[place].task.id
        self.send(b.TaskClaimed(task, worker, f"session-{task}"))
        return task

    def order(self, place):
        return order_for(self.batch, self.batch.goals[place])

    def finish(self, place, status="passed", cost=0, **fields):
        task, order = self.claim(place), self.order(place)
        made = {"commit": f"commit-{task}", "checks": order.plan.seed.checks, "branch": f"dogged/{place}"}
        usage = b.Usage(f"loop-{task}", cost=cost)
        return self.send(b.TaskFinished(task, b.TaskResult(status, status, usage=usage, **made | fields)))

    def pass_goal(self, place):
        while place in self.tasks:
            self.finish(place)

    def answer(self, place, status="passed", is_merge=False, **fields):
        made = {"commit": f"answer-{place}", "checks": self.batch.run.seed.checks, "branch": f"dogged/{place}"}
        return self.send(b.GoalAnswered(place, b.TaskResult(status, status, **made | fields), is_merge))

    def resume(self, interrupted=True, **options):
        changed = b.BatchOptions(
            **{name: getattr(self.batch.options, name) for name in b.BatchOptions.__struct_fields__} | options
        )
        return self.send(b.BatchResumed(self.batch.run, changed, interrupted))

    def _append(self, event):
        self.records.append(Record("batch-1/batch", len(self.records) + 1, self.now, event))
        self.batch = evolve(self.batch, self.records[-1])
