import json
import shutil
from datetime import datetime

import pytest

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Branch, Check, Goal
from pi_dogged.infra.journal import codec
from pi_dogged.infra.locks import locked
from pi_dogged.infra.team import connection, server
from rig.machine import START, Machine, opening, turns
from rig.waiting import wait_until

KEY = "sk-ant-api03-" + "Ab1" * 12


def tokens_by_session(machine):
    return {row["session"]: row["tokens"] for row in machine.json("sessions", "--team")}


def test_one_machine_reads_what_another_pushed_without_taking_it_into_its_own_journal(laptop, desktop):
    laptop.write("a/1", [*opening(), *turns(300), d.GoalEnded("passed", "all green")])
    desktop.write("b/1", opening("Other"))
    assert laptop.sync() == (304, 304)

    assert desktop.one("replay", "a", "--team") == laptop.one("replay", "a")
    assert desktop.json("audit", "a", "--team") == laptop.json("audit", "a")
    assert desktop.one("totals", "--team")["tokens"] == 3000
    assert [row["session"] for row in desktop.json("sessions")] == ["b"]
    found = desktop.one("verify", "--team")
    assert (found["events"], found["snapshots"], found["index_checked"]) == (304, 1, True)


def test_only_what_is_new_is_sent(laptop, database):
    laptop.write("a/1", opening())
    assert [laptop.sync(), laptop.sync()] == [(3, 3), (0, 0)]
    laptop.write("a/1", turns(2))
    assert (laptop.sync(), database.count()) == ((2, 2), 5)


def test_a_sync_with_nothing_new_reads_no_event_and_asks_no_more_for_many_streams(laptop, monkeypatch):
    def idle_round_trips():
        trips, wait = [], connection._ImpatientConnection.wait
        with monkeypatch.context() as patch:
            patch.setattr(connection._ImpatientConnection, "wait", lambda *a, **k: trips.append(1) or wait(*a, **k))
            patch.setattr(codec, "hash_of", lambda _: pytest.fail("an old event was read"))
            assert laptop.sync() == (0, 0)
        return len(trips)

    laptop.write("a/1", opening())
    laptop.sync()
    with_one_stream = idle_round_trips()
    for number in range(30):
        laptop.write(f"s{number}/1", opening())
    laptop.sync()
    assert idle_round_trips() == with_one_stream


def test_every_string_is_masked_before_it_leaves_and_the_copy_still_verifies(laptop, database):
    check = Check("api", f"curl -H 'x-api-key: {KEY}' localhost")
    carried = Branch(True, (check,), goal=Goal("g1", f"Use {KEY}", pins={KEY: "manifest"}))
    laptop.write("a/1", [*opening(f"Use {KEY}"), d.CheckAdded(check), d.GoalEnded("stopped", f"lost {KEY}")])
    laptop.write("a/2", [f.SettingsLoaded(Settings(notify_command=f"TOKEN={KEY} tell"))], at=START + 9)
    laptop.sync()
    laptop.write("a/2", [f.BranchEntered("resume", carried)], at=START + 9)
    laptop.sync()

    held = b"".join(state for (state,) in database.sql("SELECT state FROM dogged_events"))
    assert (b"Ab1" in held, held.count(b"[masked]")) == (False, 7)
    assert laptop.one("replay", "--team")["goal"] == "Use [masked]"
    assert KEY.encode() in b"".join(path.read_bytes() for path in laptop.home.root.glob("journal.sqlite3*"))
    assert laptop.one("verify", "--team")["ok"]


def test_a_broken_local_chain_is_held_back_and_other_streams_go(laptop, database):
    laptop.write("a/1", [*opening(), *turns(2)])
    laptop.write("b/1", opening())
    laptop.sql("UPDATE stored_events SET state = replace(state, 'Fix it', 'Nix it') WHERE rowid = 3")
    done = laptop.dogged("sync", "--json")
    assert (done.exit_code, json.loads(done.stdout)["held"], database.count()) == (1, 3, 5)
    assert "a/1 is not pushed past version 2: its chain is broken" in done.stderr


def test_a_stream_that_went_two_ways_in_copies_of_a_journal_is_not_spliced(laptop, desktop):
    laptop.write("a/1", opening())
    shutil.copytree(laptop.home.root, desktop.home.root)
    laptop.write("a/1", turns(1))
    desktop.write("a/1", turns(2), at=START + 50)
    laptop.sync()
    assert desktop.one("sync", code=1)["pushed"] == 0
    assert laptop.one("verify", "--team")["events"] == 4


@pytest.mark.parametrize("page", [2, 1000])
@pytest.mark.parametrize("read_between", [False, True])
def test_a_session_continued_on_two_machines_reads_as_it_happened(laptop, desktop, monkeypatch, page, read_between):
    monkeypatch.setattr(server, "PAGE", page)
    resumed = f.BranchEntered("resume", Branch(goal=Goal("g1", "Fix it")))
    laptop.write("s/laptop", [*opening(), *turns(2)])
    desktop.write("s/desktop", [f.SessionOpened(cwd="/desktop"), resumed, *turns(3)], at=START + 10)
    laptop.write("s/laptop", turns(2), at=START + 7)  # While the desktop is at work on it too.
    desktop.write("s/desktop", [d.GoalEnded("passed", "")], at=START + 20)
    desktop.write("other/1", opening(), at=START + 30)
    desktop.sync()
    if read_between:
        assert tokens_by_session(desktop) == {"s": 30, "other": 0}
    laptop.sync()

    for machine in (laptop, desktop):
        told = machine.json("audit", "s", "--team")
        assert len(told) == 13
        assert told == sorted(told, key=lambda event: event["time"])
        row = machine.json("sessions", "--team")[1]
        assert (row["status"], row["tokens"], row["cwd"]) == ("passed", 70, "/desktop")
        assert machine.one("replay", "s", "--team", "--at", "e3")["tokens"] == 10
        assert machine.one("verify", "--team")["ok"]


def test_many_machines_and_processes_sync_at_once_into_an_empty_database(tmp_path, database):
    machines = [Machine(tmp_path / str(number), database.url) for number in range(3)]
    for number, machine in enumerate(machines):
        machine.write(f"s{number}/1", [*opening(), *turns(1097)])
    shutil.copytree(machines[0].home.root, tmp_path / "copy" / "dogged")
    machines += [Machine(tmp_path / "copy", database.url), machines[1], machines[2]]
    with database.connect() as gate:  # They all find no schema, and queue up to make it.
        gate.execute("SELECT pg_advisory_lock(%s)", [server._CREATION_LOCK])
        syncs = [machine.spawn("sync", "--json") for machine in machines]
        wait_until(
            lambda: gate.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0] == 4, "a queue"
        )
    outputs = [sync.communicate() for sync in syncs]

    assert [errors for _, errors in outputs] == [""] * 6
    assert sum(json.loads(said)["pushed"] for said, _ in outputs) == database.count() == 3300
    assert tokens_by_session(machines[1]) == {"s0": 10_970, "s1": 10_970, "s2": 10_970}
    assert machines[1].one("verify", "--team")["ok"]


def test_following_shows_what_another_machine_pushes(laptop, desktop):
    laptop.write("a/1", opening())
    laptop.sync()
    with desktop.spawn("audit", "--all", "--team", "--follow", "--json") as following:
        try:
            assert [json.loads(following.stdout.readline())["position"] for _ in range(3)] == [1, 2, 3]
            laptop.write("a/1", [d.GoalPaused("Esc")])
            laptop.sync()
            assert json.loads(following.stdout.readline())["type"] == "goal.paused"
        finally:
            following.kill()


def test_following_shows_each_event_once_when_an_earlier_part_arrives_late_or_the_mirror_starts_afresh(
    laptop, desktop, database
):
    def next_times(count):
        return [
            datetime.fromisoformat(json.loads(following.stdout.readline())["time"]).timestamp() - START
            for _ in range(count)
        ]

    desktop.write("s/desktop", opening(), at=START + 10)
    desktop.sync()
    with desktop.spawn("audit", "s", "--team", "--follow", "--json") as following:
        try:
            assert next_times(3) == [10, 11, 12]
            laptop.write("s/laptop", [*opening(), *turns(1)])
            laptop.sync()
            assert next_times(4) == [0, 1, 2, 3]
            database.sql("TRUNCATE dogged_events, dogged_heads")
            laptop.write("s/laptop", turns(1), at=START + 20)
            laptop.sync()
            assert next_times(1) == [24]
            desktop.write("s/desktop", turns(1), at=START + 30)
            desktop.sync()
            assert next_times(1) == [33]
            with locked(next((desktop.home.root / "locks").glob("*.pull")), timeout_s=30):
                shutil.rmtree(desktop.home.root / "team")
            laptop.write("s/laptop", turns(1), at=START + 40)
            laptop.sync()
            assert next_times(1) == [45]
        finally:
            following.kill()
