import pytest

from rig.machine import Machine
from rig.postgres import Postgres
from rig.waiting import wait_until

KEY = "sk-ant-api03-" + "Ab1" * 12


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


def loop_world(make_world, url):
    world = make_world(env={"DOGGED_TEAM_URL": url})
    world.write(".pi/gauntlet.json", {"checks": {"ok": "true"}})
    return world


def test_the_end_of_a_loop_reaches_a_teammate_with_no_command(make_world, postgres, tmp_path):
    database = postgres.database()
    world = loop_world(make_world, database.url)
    teammate = Machine(tmp_path / "teammate", database.url)

    done = world.pi("-p", f"/goal Deploy with {KEY}")

    assert done.returncode == 0, done.stderr
    wait_until(database.count, "the sync in the background")
    world.await_no_process()
    state = teammate.one("replay", "--team")
    assert (state["goal"], state["status"]) == ("Deploy with [masked]", "passed")
    assert teammate.one("verify", "--team")["ok"]


def test_a_session_journaled_live_counts_once_though_a_teammate_imported_its_file(make_world, postgres, tmp_path):
    database = postgres.database()
    world = loop_world(make_world, "")
    teammate = Machine(tmp_path / "teammate", database.url)
    assert world.pi("-p", "/goal Finish").returncode == 0
    world.await_no_process()
    teammate.json("import", str(world.session_files()[0]))
    teammate.sync()
    assert teammate.one("totals", "--team")["sessions"] == 1

    world.env["DOGGED_TEAM_URL"] = database.url
    world.dogged_json("sync")

    assert teammate.json("totals", "--team") == world.dogged_json("totals")
    assert [each["type"] for each in teammate.json("audit", "--team")] == [
        each["type"] for each in world.dogged_json("audit")
    ]


def test_a_dead_server_holds_up_no_pi_and_loses_nothing(make_world, postgres):
    database = postgres.database()
    world = loop_world(make_world, f"{database.url}?connect_timeout=600")

    with postgres.frozen():
        done = world.pi("-p", "/goal Finish")
        assert done.returncode == 0, done.stderr
        assert world.processes("pi_dogged.cli sync"), "Pi has ended while the sync still waits"
        postgres.kill()
    world.await_no_process()
    postgres.start()

    assert world.dogged_json("sync")[0]["pushed"] == len(world.records())
    assert world.replay("--team") == world.replay()
