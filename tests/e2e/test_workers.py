"""`dogged worker` and `dogged batch --team`, with a real PostgreSQL and a bare repository."""

import contextlib
import json
import re
from pathlib import Path

import psutil
import pytest

from rig.batches import file_goals, files_on, last_json, obedient
from rig.fleet import Fleet
from rig.postgres import Postgres
from rig.waiting import wait_until

GATED = """## Slow one
do: touch $HOME/began; until [ -e $RIG_WORLD/go ]; do sleep 0.05; done; echo $HOME$DOGGED_TEAM_URL > s
check: s=test -e s
"""


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    postgres.start()
    return postgres.database()


@pytest.fixture
def fleet(make_world, database):
    return Fleet(make_world(obedient), database.url)


def began(worker):
    wait_until((worker.home / "began").exists, lambda: f"its goal to begin: {worker.log.read_text()}", 90)


def test_workers_finish_a_batch_while_its_submitter_is_away(fleet, database):
    world = fleet.world
    plan = (
        file_goals(2)
        + "## Last one\ndo: cat f0 f1 > l\ncheck: l=test -s l\nafter: Write f0, Write f1\n"
        + "## Endless one\ndo: sleep 600\ncheck: e=false\n"
    )
    world.git("commit", "-qm", "unpushed", "--allow-empty")
    refused = world.run(*fleet.submit_command(plan))
    assert (refused.returncode, "Push it: git push" in refused.stderr) == (2, True)
    world.git("push", "-q", fleet.remote, "HEAD")
    stranger = fleet.start_worker(remote=world.root / "other.git", wait=False)
    queued = world.run(*fleet.submit_command(plan, "--into", "night", "--detach", "--", "--api-key", "the-submitters"))
    assert (queued.returncode, queued.stderr.count("No worker is running for")) == (0, 1), queued.stderr
    batch = last_json(queued)["batch"]
    workers = [fleet.start_worker("--jobs", "2", wait=False), fleet.start_worker(wait=False)]

    wait_until(lambda: world.processes("sleep 600"), "the endless goal", 90)
    session = world.dogged_json("status", batch, "--team")[0]["goals"][3]["session"]
    assert world.dogged("stop", session).returncode == 0
    done = world.dogged("batch", "--resume", "--json", timeout=120)

    assert [goal["status"] for goal in last_json(done)["goals"]] == ["passed", "passed", "passed", "stopped"]
    assert fleet.refs == ["dogged/last-one", "dogged/write-f0", "dogged/write-f1", "master", "night"]
    assert files_on(world, "night", "-C", fleet.remote) == ["f0", "f1", "l"]
    assert "✓ l: exit 0" in world.dogged("audit", batch, "--team").stdout
    assert "dogged/last-one, merged into night" in world.dogged("report", batch, "--team", "-o", "-").stdout
    assert "is on the worker" in world.dogged("reply", "4", "Go on").stderr
    assert "Files: l" in Path(world.dogged_json("pr", "3")[-1]["file"]).read_text()
    assert world.dogged_json("drop", "Last one")[0]["branches"] == ["dogged/last-one"]
    assert (files_on(world, "night", "-C", fleet.remote), "dogged/last-one" in fleet.refs) == (["f0", "f1"], False)
    assert world.dogged("verify", "--team").returncode == 0
    assert "--team" in world.dogged("status", batch).stderr
    assert re.search(r" remote +Last one", world.dogged("sessions", "--team").stdout)
    fleet.await_log(stranger, "other.git cannot be reached")
    assert not database.sql(
        "SELECT 1 FROM dogged_events WHERE position('the-submitters' in convert_from(state, 'UTF8')) > 0"
    )
    assert "started" not in stranger.log.read_text()
    subjects = {each["subject"]: each["ok"] for each in world.dogged_json("doctor", "--remote", fleet.remote)}
    assert [subjects[key] for key in ("Workers", "Remote", "Models")] == [True] * 3
    for worker in workers:
        worker.terminate()
    assert [worker.wait(40) for worker in workers] == [0, 0]


def test_a_goal_is_handed_back_then_taken_from_a_frozen_worker_and_published_once(fleet):
    world, leaving = fleet.world, fleet.start_worker(wait=False)
    submitter = world.spawn(*fleet.submit_command(GATED))
    began(leaving)
    leaving.terminate()
    assert leaving.wait(40) == 0
    began(frozen := fleet.start_worker(wait=False))
    for process in (sleepers := fleet.processes_of(frozen)):
        with contextlib.suppress(psutil.Error):
            process.suspend()
    began(last := fleet.start_worker(wait=False))
    (world.root / "go").touch()
    out, err = submitter.communicate(timeout=90)
    assert (submitter.returncode, json.loads(out.splitlines()[-1])["goals"][0]["attempts"]) == (0, 1), err

    for process in sleepers:
        with contextlib.suppress(psutil.Error):
            process.resume()
    wait_until(lambda: len(fleet.processes_of(frozen)) == 1, "the woken worker to drop the goal", 60)
    assert fleet.refs == ["dogged/slow-one", "master"]
    assert world.git("-C", fleet.remote, "show", "dogged/slow-one:s") == f"{last.home}\n"


def test_work_in_hand_outlasts_outages_of_the_database_and_the_remote(fleet, postgres):
    world, worker = fleet.world, fleet.start_worker(wait=False)
    submitter = world.spawn(*fleet.submit_command(GATED))
    began(worker)
    postgres.kill()
    fleet.remote.rename(world.root / "away")
    (world.root / "go").touch()
    fleet.await_log(worker, "the team journal at")
    postgres.start()
    fleet.await_log(worker, "remote.git cannot be reached")
    (world.root / "away").rename(fleet.remote)
    assert submitter.wait(90) == 0
    assert (fleet.refs, len(world.requests)) == (["dogged/slow-one", "master"], 2)


def test_a_worker_of_another_protocol_takes_no_goal_and_says_why(fleet, database):
    assert fleet.world.run(*fleet.submit_command(file_goals(1), "--detach")).returncode == 0
    database.sql("UPDATE public_dogged_queue.workflow_status SET application_version = 'protocol-99'")
    fleet.await_log(fleet.start_worker(wait=False), "they need protocol 99")
    assert fleet.world.requests == []
