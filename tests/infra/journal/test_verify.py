import threading

import pytest

from pi_dogged.infra.journal.verify import verify
from rig.machine import opening, turns

TURN = "agent.turn_ended"


@pytest.fixture
def written(machine):
    """Positions 1 to 5 and 11 to 13 are a's, 6 to 10 are b's, and 14 to 16 are c's."""
    machine.write("a/1", [*opening(), *turns(2)])
    machine.write("b/1", [*opening(), *turns(2)])
    machine.write("a/1", turns(3))
    machine.write("c/1", opening())
    return machine


def index_of(machine):
    return machine.home.journal.with_suffix(".index.sqlite3")


def update(change, position):
    return f"UPDATE stored_events SET {change} WHERE rowid = {position};"


def delete(*positions):
    return "".join(f"DELETE FROM stored_events WHERE rowid = {position};" for position in positions)


def test_a_sound_journal_passes_and_is_left_as_it_was(written):
    written.json("sessions")
    written.write("a/1", turns(300))
    files = (written.home.journal, index_of(written))
    before = [file.read_bytes() for file in files]

    found = written.one("verify")

    assert (found["ok"], found["events"], found["streams"], found["snapshots"]) == (True, 316, 3, 1)
    assert found["index_checked"]
    assert [file.read_bytes() for file in files] == before


def test_no_journal_is_no_fault_and_none_is_made(machine):
    assert machine.one("verify")["events"] == 0
    assert not machine.home.root.exists()


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (update("state = replace(state, 'Fix it', 'Nix it')", 8), ("altered", 8, "b", 3, "goal.started")),
        (update("state = replace(state, 'hash\":\"', 'hash\":\"0')", 4), ("altered", 4, "a", 4, TURN)),
        (update("state = NULL", 16), ("altered", 16, "c", 3, "goal.started")),
        (update("topic = 'agent.ended'", 9), ("altered", 9, "b", 4, "agent.ended")),
        (update("topic = CAST(x'ff' AS TEXT)", 9), ("altered", 9, "b", 4, "\ufffd")),
        (update("originator_id = 'z/1'", 9), ("altered", 9, "b", 4, TURN)),
        (update("originator_id = 'b/1'", 13), ("altered", 13, "a", 8, TURN)),
        (update("originator_id = NULL", 6), ("altered", 6, "b", 1, "session.opened")),
        (update("originator_version = 99", 4), ("altered", 4, "a", 4, TURN)),
        (update("originator_version = 'x'", 4), ("altered", 4, "a", 4, TURN)),
        (delete(4), ("missing", 4, "a", 4, None)),
        (delete(1), ("missing", 1, "a", 1, None)),
        (delete(11), ("missing", 11, "a", 6, None)),
        (delete(9, 10), ("missing", 9, "b", 4, None)),
        (delete(16), ("missing", 16, "c", 3, None)),
        (delete(6, 7, 8, 9, 10), ("missing", 6, "b", 1, None)),
        (
            delete(6, 7, 8, 9, 10) + "DELETE FROM tracking WHERE application_name = 'b/1'",
            ("missing", 6, None, None, None),
        ),
        (update("rowid = 0", 4) + update("rowid = 4", 5) + update("rowid = 5", 0), ("misplaced", 5, "a", 4, TURN)),
        ("UPDATE tracking SET notification_id = 4 WHERE application_name = 'b/1'", ("head", 10, "b", 5, None)),
        (update("topic = 'x'", 12) + delete(10), ("missing", 10, "b", 5, None)),
    ],
)
def test_the_first_event_that_is_altered_or_missing_is_named(written, damage, named):
    written.sql(damage)
    assert written.first_problem() == named


def test_the_finding_is_told_in_words(written):
    written.sql(update("state = replace(state, 'Fix it', 'Nix it')", 8))
    done = written.dogged("verify")
    assert done.exit_code == 1
    assert "Altered event at position 8, session b, version 3, type goal.started" in done.stdout


def test_the_index_shows_that_the_last_stream_was_removed_without_trace(written):
    written.json("sessions")
    written.sql(delete(14, 15, 16) + "DELETE FROM tracking WHERE application_name = 'c/1'")
    assert written.first_problem() == ("missing", 14, None, None, None)


def test_a_snapshot_that_differs_from_the_fold_is_named(written):
    written.write("c/1", turns(300))
    written.sql("UPDATE stored_snapshots SET state = CAST(replace(state, 'Fix it', 'Nix it') AS BLOB)")
    assert written.first_problem() == ("snapshot", 316, "c", 303, None)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sessions SET row = CAST(replace(row, 'running', 'passed') AS BLOB) WHERE session = 'b'",
        "DELETE FROM places WHERE session = 'a' AND entry = 'e1'",
    ],
)
def test_an_index_that_differs_from_a_rebuilt_one_fails_until_it_is_deleted(written, damage):
    written.json("sessions")
    written.sql(damage, index_of(written))
    assert written.first_problem()[0] == "index"
    index_of(written).unlink()
    assert written.one("verify")["ok"]


def test_an_index_left_by_an_earlier_journal_is_no_fault(written):
    written.json("sessions")
    written.home.journal.unlink()
    written.write("a/2", opening())
    assert written.one("verify")["ok"]


def test_damaged_pages_are_found(written):
    written.write("c/1", turns(300))
    with written.home.journal.open("r+b") as file:
        file.seek(-3 * 4096, 2)
        file.write(b"\xff" * 4096)
    assert written.first_problem()[0] == "file"


def test_writers_at_work_raise_no_false_alarm(written):
    done = threading.Event()

    def keep_writing():
        for number in range(300):
            written.write(f"busy{number % 3}/1", turns(2))
            if done.is_set():
                return

    written.json("sessions")
    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        sizes = set()
        while len(sizes) < 5 and writer.is_alive():
            verification = verify(written.home.journal)
            assert verification.flaws == []
            sizes.add(verification.events)
    finally:
        done.set()
        writer.join()
