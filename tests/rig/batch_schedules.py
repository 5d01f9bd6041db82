"""A batch under a seeded schedule: workers that die, freeze and wake between any two events, and pauses.

The real decider and orders run against a model of git. Each broken promise is an AssertionError.
"""

import random
from collections import Counter

from pi_dogged.domain.batch.state import evolve
from pi_dogged.domain.events import batch as b
from pi_dogged.infra.journal import codec
from rig.batch_sim import BatchSim

ROUGH_STEPS, CALM_STEPS = 80, 500
FAULTS = ("worker dies", "worker freezes", "coordinator dies", "pause", "someone pushes")


class BatchSchedule:
    def __init__(self, seed):
        dice = self.dice = random.Random(seed)
        after = [dice.sample(range(n), dice.randint(0, min(n, 2))) for n in range(dice.randint(1, 5))]
        plan = "".join(f"- Goal {n}\n" + "".join(f"  after: Goal {m}\n" for m in each) for n, each in enumerate(after))
        self.sim = BatchSim(
            plan, jobs=dice.randint(1, 3), attempts=dice.randint(1, 2), into=dice.choice([None, "night"])
        )
        self.doomed = {n for n in range(len(after)) if dice.random() < 0.15}
        self.carriers, self.seen = {}, Counter()
        # Each commit as the goals whose work it holds, in order. Only what passed is ever made a commit.
        self.commits, self.branches, self.tip = {"start": ()}, set(), None

    def play(self):
        for step in range(ROUGH_STEPS + CALM_STEPS):
            batch = self.sim.batch
            if batch.ended in ("passed", "failed"):
                break
            if batch.ended:
                self.sim.resume()
            elif step < ROUGH_STEPS and self.dice.random() < 0.2:
                self.fault()
            else:
                self.step()
        while self.carriers:  # Those that were frozen wake at last.
            self.advance(next(iter(self.carriers)))
        self.check()
        return self.seen + Counter(record.event.tag() for record in self.sim.records)

    def check(self):
        batch, replayed = self.sim.batch, None
        assert batch.ended in ("passed", "failed"), "the batch never ended"
        for place, goal in enumerate(batch.goals):
            is_skipped = any(batch.goals[each].status != "passed" for each in goal.planned.after)
            assert goal.status == ("skipped" if is_skipped else "stuck" if place in self.doomed else "passed"), (
                "a goal was lost"
            )
            has_passed = goal.status == "passed"
            assert sum(owner == place for owner, _ in self.branches) == has_passed, "a goal was not published once"
            merges = self.commits[self.tip or "start"].count(place)
            assert merges == bool(has_passed and batch.options.into), "a goal was not merged once"
        for record in self.sim.records:
            replayed = evolve(replayed, codec.decode(codec.encode(record, "")))
        assert replayed == batch, "the journal does not give the live state"

    def step(self):
        tasks = [goal.task.id for goal in self.sim.batch.goals if goal.task]
        assert 0 < len(tasks) <= self.sim.batch.options.jobs, "the batch stands still, or runs too much at once"
        task = self.dice.choice([*tasks, *self.carriers])
        if task not in self.carriers:
            self.carriers[task] = self.carry(task)
        self.advance(task)

    def advance(self, task):
        if (fact := next(self.carriers[task], False)) is False:
            del self.carriers[task]
        elif fact:
            self.sim.send(fact)

    def carry(self, task):
        """A crash can come at each `yield`."""
        yield b.TaskClaimed(task, "worker", f"session-{task}")
        if (place := self.sim.batch.place_of(task)) is None:
            return
        order, tip, commit = self.sim.order(place), self.tip, f"commit-{len(self.commits)}-{task}"
        yield None
        result = b.TaskResult("passed")
        if self.sim.batch.pause and self.dice.random() < 0.5:
            result = b.TaskResult("paused")
        elif order.step == "work" and place in self.doomed:
            result = b.TaskResult("stuck")
        elif order.step == "work":
            held = {goal for base in order.bases for goal in self.commits[base]}
            assert held >= set(self.sim.batch.goals[place].planned.after), "a goal began without those before it"
            self.commits[commit], result = (*held, place), b.TaskResult("passed", commit=commit)
        elif order.step == "publish":
            self.branches.add((place, order.commit))
            result = b.TaskResult("passed", branch=f"dogged/{place}")
        elif order.step == "merge":
            self.commits[commit] = (*self.commits[tip or "start"], place)
            result = b.TaskResult("passed", commit=commit, tip=tip)
        elif self.tip == order.tip:
            self.tip = order.commit
        elif self.commits[self.tip][: len(self.commits[order.commit])] != self.commits[order.commit]:
            result = b.TaskResult("tip_moved")
        yield None
        yield b.TaskFinished(task, result)

    def fault(self):
        fault = self.dice.choice(FAULTS)
        self.seen[fault] += 1
        task = self.dice.choice([*self.carriers, 0])
        if fault in ("worker dies", "worker freezes"):
            self.sim.send(b.TaskReturned(task, fault))
            self.carriers.pop(task if fault == "worker dies" else None, None)
        elif fault == "coordinator dies":
            self.carriers.clear()
            self.sim.resume()
        elif fault == "pause":
            self.sim.send(b.PauseRequested("Ctrl+C"))
        else:
            commit = f"foreign-{len(self.commits)}"
            self.commits[commit], self.tip = (*self.commits[self.tip or "start"], commit), commit
