import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.spend import Spent, spend
from pi_dogged.projections.timeline import timeline
from pi_dogged.report.axis import Axis
from rig.folds import summarize
from rig.simulated_session import EVENING, SimulatedSession, failing

DAY = 86_400


@pytest.fixture
def pi(tmp_path):
    with Journal(tmp_path / "journal.sqlite3") as journal:
        made_up = SimulatedSession(journal)
        made_up.plan("tests")
        made_up.command("goal start", "Mend it")
        yield made_up


def spans(records, start=EVENING):
    return [(span.activity, round(span.start - start), round(span.end - start)) for span in timeline(records).spans]


def stream(*timed_events, name="old/import"):
    return [Record(name, version, time, event) for version, (time, event) in enumerate(timed_events, 1)]


def turn(start, end, **fields):
    return (start, f.TurnStarted()), (end, f.TurnEnded(**fields))


def axis_of(records):
    return Axis(timeline(records), records[0].time, records[-1].time)


def test_work_and_checks_take_turns(pi):
    pi.iterate({"tests": failing()}, {"seconds": 60, "turns": 3})
    pi.iterate()
    assert spans(pi.records()) == [("work", 0, 60), ("checks", 60, 70), ("work", 70, 130), ("checks", 130, 140)]
    assert [moment.kind for moment in timeline(pi.records()).moments] == ["goal", "passed"]


def test_failed_retries_and_their_waits_are_one_outage_as_long_as_the_summary_says(pi):
    pi.outage(600)
    pi.iterate()
    found, summary = timeline(pi.records()), summarize("night", pi.records())
    (outage,) = found.of("outage")
    assert outage.seconds == pytest.approx(summary.seconds_lost)
    assert outage.seconds >= 600
    assert len(outage.errors) == summary.retries > 10
    assert found.seconds("work") == pytest.approx(60)


def test_a_crash_ends_the_work_and_is_followed_by_a_restart(pi):
    pi.see(f.AgentStarted())
    pi.see(f.TurnStarted())
    pi.crash(after=30)
    pi.iterate()
    assert spans(pi.records()) == [("work", 0, 30), ("work", 32, 92), ("checks", 92, 102)]
    assert [moment.kind for moment in timeline(pi.records()).moments] == ["goal", "crash", "restart", "passed"]


def test_a_process_that_vanished_worked_only_until_its_last_event(pi):
    pi.see(f.TurnStarted())
    pi.see(f.ToolStarted("bash"), 5)
    pi.open("resume", after=DAY)
    assert spans(pi.records()) == [("work", 0, 5)]


def test_an_imported_session_has_work_and_outages_from_its_turns_alone():
    records = stream(
        *turn(0, 10, tool_calls=1),
        *turn(12, 20, tool_calls=1),
        (500, f.PromptReceived()),
        *turn(500, 510, tool_calls=1),
        *turn(510, 515, stop_reason="error"),
        (515, d.ErrorClassified("transient", "503", "acme/large")),
        *turn(540, 550),
    )
    assert spans(records, start=0) == [("work", 0, 20), ("work", 500, 510), ("outage", 510, 540), ("work", 540, 550)]


def test_two_processes_at_once_count_their_shared_time_once():
    assert timeline(stream(*turn(0, 10)) + stream(*turn(5, 20), name="old/other")).seconds("work") == 20


def test_a_clock_set_back_makes_no_span_run_backwards():
    assert spans(stream(*turn(100, 40), *turn(50, 60)), start=0) == [("work", 50, 60)]


def test_spend_runs_up_by_time_and_is_shared_out_by_model():
    records = stream(
        (3, f.TurnEnded("a/cheap", tokens=10, cost=0.1)),
        (1, f.TurnEnded("a/dear", tokens=5, cost=2)),
        (4, f.AgentCompacted(tokens=1, cost=0.2)),
    )
    assert spend(records).so_far == [(1, Spent(5, 2)), (3, Spent(15, 2.1)), (4, Spent(16, 2.3))]
    assert list(spend(records).by_model) == ["a/dear", "", "a/cheap"]


def test_idle_days_are_folded_and_leave_the_width_to_the_work():
    axis = axis_of(stream(*turn(0, 600), *turn(3 * DAY, 3 * DAY + 600)))
    assert [fold.seconds for fold in axis.folds] == [3 * DAY - 600]
    assert 45 < axis.at(600) < axis.at(3 * DAY) < 55


def test_hundreds_of_pauses_still_leave_most_of_the_width_to_the_work():
    axis = axis_of(stream(*(event for n in range(300) for event in turn(n * 500, n * 500 + 20))))
    assert sum(fold.width for fold in axis.folds) < 30


@pytest.mark.parametrize(("hours", "folds"), [(3, 0), (7 * 24, 1)])
def test_an_outage_is_drawn_to_scale_unless_it_dwarfs_the_work(hours, folds):
    error = (601, d.ErrorClassified("usage_limit", "429", "acme/large"))
    back = 600 + hours * 3600
    records = stream(*turn(0, 600), *turn(600, 601, stop_reason="error"), error, *turn(back, back + 600))
    assert len(axis_of(records).folds) == folds


def test_a_session_of_one_instant_has_an_axis():
    axis = axis_of(stream((EVENING, f.SessionOpened())))
    assert (axis.at(EVENING), axis.folds, len(axis.ticks(most=10))) == (0, [], 1)
