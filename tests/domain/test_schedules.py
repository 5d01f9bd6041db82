"""A quick share of the schedules that `scripts/bench schedules` runs, and proof that they can fail."""

from collections import Counter

import pytest

from pi_dogged.domain.batch import decide as batch_rules
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.outputs import holds
from pi_dogged.domain.rules import assessing, commands, gauntlet, watchdog
from rig.batch_schedules import BatchSchedule
from rig.loop_schedules import LoopSchedule


def play(schedule, seeds):
    return sum((schedule(seed).play() for seed in range(seeds)), Counter())


def test_loops_keep_every_promise():
    seen = play(LoopSchedule, 60)
    reached = ["baseline.cancelled", "originals.run_started", "review.requested", "messages.sent", "work.interrupted"]
    assert all(seen[tag] for tag in (*reached, "ask", "hint")), seen


def test_batches_keep_every_promise():
    seen = play(BatchSchedule, 150)
    assert all(seen[tag] for tag in ("batch.attempt_due", "task.dropped", "worker freezes")), seen


def continuing_twice(state, cause, real=watchdog.retry):
    decisions = real(state, cause)
    return [*decisions, decisions[-1]]


def merging_twice(batch, place, result, real=batch_rules._after_task):
    is_first = batch.goals[place].step == "advance" and batch.last_task % 2
    return [b.StepDue(place, "merge")] if is_first else real(batch, place, result)


@pytest.mark.parametrize(
    ("schedule", "module", "name", "broken", "complaint"),
    [
        (LoopSchedule, assessing, "is_due", lambda *_: False, "a false pass"),
        (LoopSchedule, commands, "DEFAULT_REVIEW", "doubts", "a false pass"),
        (LoopSchedule, holds, "_awaits_baseline", lambda _: False, "an edit would be lost"),
        (LoopSchedule, watchdog, "retry", continuing_twice, "two continuations"),
        (LoopSchedule, gauntlet, "needs_verdict", lambda _: False, "it ended as"),
        (BatchSchedule, batch_rules, "_after_task", merging_twice, "not merged once|never ended"),
        (BatchSchedule, batch_rules, "_skip", lambda _: (), "never ended|was lost"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_rule_is_caught(monkeypatch, schedule, module, name, broken, complaint):
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(AssertionError, match=complaint):
        play(schedule, 200)
