import pytest

from pi_dogged.infra.journal import codec
from pi_dogged.infra.team import connection
from pi_dogged.infra.team.address import Address
from pi_dogged.infra.team.errors import ServerError
from pi_dogged.infra.team.server import Server
from rig.machine import Machine, opening, turns
from rig.waiting import wait_until

STALL_SECOND_BATCH = """
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
CREATE TRIGGER stall BEFORE INSERT ON dogged_events FOR EACH ROW
WHEN (NEW.originator_version = 1500) EXECUTE FUNCTION stall()"""


def sessions(machine):
    return sorted(row["session"] for row in machine.json("sessions", "--team"))


def test_a_sync_resumes_after_the_server_is_killed_in_the_middle_of_a_batch(laptop, database):
    laptop.write("a/1", opening())
    laptop.sync()
    laptop.write("a/1", turns(2497))
    database.sql(STALL_SECOND_BATCH)
    sync = laptop.spawn("sync")
    wait_until(lambda: database.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), "the second batch")

    database.server.kill()
    _, errors = sync.communicate()

    assert (sync.returncode, errors.count("\n")) == (1, 1), errors
    assert "was cut off" in errors
    database.server.start()
    database.sql("DROP TRIGGER stall ON dogged_events")
    assert database.count() == 1003
    assert laptop.sync() == (1497, 2497)
    assert laptop.one("verify", "--team")["events"] == 2500


def test_with_the_server_dead_the_mirror_is_read_if_there_is_one(laptop, desktop, database):
    laptop.write("a/1", opening())
    laptop.sync()
    database.server.kill()

    stale, never = laptop.dogged("sessions", "--team", "--json"), desktop.dogged("sessions", "--team")

    assert (stale.exit_code, stale.stdout.count("Fix it")) == (0, 1)
    assert stale.stderr.startswith("Showing what was pulled before")
    assert (never.exit_code, "cannot be reached" in never.stderr) == (1, True)
    assert [laptop.dogged(*command).exit_code for command in (["sync"], ["verify", "--team"])] == [1, 1]


def test_a_frozen_server_is_given_up_on(tmp_path, database, monkeypatch):
    machine = Machine(tmp_path, f"{database.url}?connect_timeout=2")
    with Server(Address(database.url)) as server:
        server.set_up()
        monkeypatch.setattr(connection, "ANSWER_TIMEOUT_S", 0.2)
        with database.server.frozen():
            with pytest.raises(ServerError, match="no answer"):
                server.append([codec.seal("a/1", 1, "agent.started", b'{"time":1}', "")])
            assert "timeout expired" in machine.dogged("sync").stderr


@pytest.mark.parametrize(
    "emptying",
    [
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public",
        "DROP TABLE dogged_events, dogged_heads, dogged_format",
        "DROP TABLE dogged_events",
        "TRUNCATE dogged_events, dogged_heads, dogged_format",
        "DELETE FROM dogged_events",
    ],
)
def test_an_emptied_database_is_filled_again(laptop, database, emptying):
    laptop.write("a/1", opening())
    laptop.sync()
    database.sql(emptying)
    assert laptop.sync() == (3, 3)
    assert laptop.one("verify", "--team")["events"] == 3


def test_a_database_restored_from_a_backup_is_noticed_even_with_the_same_last_event(
    laptop, desktop, tmp_path, database
):
    laptop.write("a/1", opening())
    laptop.sync()
    backup = database.server.database(copy_of=database)
    laptop.write("lost/1", opening())
    desktop.write("b/1", opening())
    laptop.sync()
    desktop.sync()
    assert sessions(laptop) == ["a", "b", "lost"]

    database.create(copy_of=backup)
    assert laptop.first_problem("--team")[0] == "missing"
    third = Machine(tmp_path / "third", database.url)
    third.write("c/1", opening())
    third.sync()
    desktop.sync()

    assert sessions(laptop) == ["a", "b", "c"]
    assert laptop.sync() == (3, 3)
    assert sessions(desktop) == ["a", "b", "c", "lost"]


def test_each_database_gets_everything_and_has_a_mirror_of_its_own(laptop, desktop, database):
    laptop.write("a/1", opening())
    desktop.write("b/1", opening())
    laptop.sync()
    desktop.sync()
    laptop.env["DOGGED_TEAM_URL"] = database.server.database().url
    assert sessions(laptop) == []
    assert (laptop.sync(), sessions(laptop)) == ((3, 3), ["a"])
    laptop.env["DOGGED_TEAM_URL"] = database.url
    assert laptop.sync() == (0, 3)


def test_a_newer_format_is_refused(laptop, database):
    laptop.write("a/1", opening())
    laptop.sync()
    laptop.write("a/1", turns(1))
    database.sql("UPDATE dogged_format SET version = 2")
    for command in (["sync"], ["sessions", "--team"], ["verify", "--team"]):
        done = laptop.dogged(*command)
        assert (done.exit_code, "has format 2, newer than" in done.stderr) == (1, True)
    assert database.count() == 3


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("UPDATE dogged_events SET topic = 'x' WHERE notification_id = 2", ("altered", 2, "a", 2, "x")),
        ("DELETE FROM dogged_events WHERE notification_id = 6", ("missing", 6, "b", 3, None)),
        (
            "DELETE FROM dogged_events WHERE originator_id = 'a/1'; DELETE FROM dogged_heads WHERE stream = 'a/1'",
            ("missing", 1, None, None, None),
        ),
        (
            "DELETE FROM dogged_events WHERE originator_id = 'b/1'; DELETE FROM dogged_heads WHERE stream = 'b/1'",
            ("missing", None, "b", 1, None),
        ),
    ],
)
def test_verify_finds_damage_on_the_server_that_the_mirror_does_not_have(laptop, database, damage, named):
    laptop.write("a/1", opening())
    laptop.write("b/1", opening())
    laptop.sync()
    database.sql(damage)
    assert laptop.first_problem("--team") == named


def test_a_damaged_stream_on_the_server_is_left_out_until_it_is_mended(laptop, desktop, database):
    laptop.write("a/1", opening())
    laptop.write("b/1", opening())
    laptop.sync()
    database.sql("UPDATE dogged_events SET state = state || 'x' WHERE notification_id = 2")
    done = desktop.dogged("audit", "--all", "--team", "--json")
    assert (done.stdout.count("\n"), "Left out 2 events" in done.stderr) == (4, True)
    database.sql("UPDATE dogged_events SET state = btrim(state, 'x') WHERE notification_id = 2")
    assert desktop.sync() == (0, 2)
