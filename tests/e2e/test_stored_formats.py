"""What format 1 stored opens whole. The fixture is a paused `dogged run`, and a stream of the rarer events."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from pi_dogged.demo.model import call, refuse, say
from pi_dogged.infra.journal import codec
from pi_dogged.infra.journal.store import Journal
from pi_dogged.runner import stored_plans
from rig import released
from rig.batches import files_on

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1"
MORE = FIXTURE.with_name("format-1-more")  # Written by the same release.
RELEASED = json.loads((FIXTURE / "replay.json").read_text())


@pytest.fixture
def world(make_world):
    """The project and the home as that run left them."""
    world = make_world(call("write", path="answer", content="42\n"), say())
    world.home.root.mkdir()
    shutil.copy(FIXTURE / "journal.sqlite3", world.home.journal)
    shutil.unpack_archive(FIXTURE / "checkpoints.tar.gz", world.home.root)
    world.write(world.home.runner_plan(RELEASED["session"]), (FIXTURE / "plan.json").read_text())
    world.write(
        "../session.jsonl", (FIXTURE / "session.jsonl").read_text().replace(RELEASED["cwd"], str(world.project))
    )
    world.write("tests/expected", "42\n")
    world.git("init", "-q")
    return world


def holds(whole, part):
    """A later release may add fields, at any depth."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_every_stored_field_of_every_event_is_still_read(world):
    with Journal(world.home.journal) as journal:
        stored = list(journal.all_stored())
    assert len({event.topic for event in stored}) == 65
    for event in stored:
        read = json.loads(msgspec.json.encode(codec.decode(event).event))
        assert holds(read, json.loads(event.state)["event"]), event.topic


def test_the_journal_verifies_replays_and_reports(world):
    assert world.dogged("verify").returncode == 0
    assert holds(world.replay(RELEASED["session"]), RELEASED)
    assert world.dogged("audit", "--all", "--verbose").returncode == 0
    assert world.dogged("report", "rare-events", "-o", "page.html").returncode == 0
    assert stored_plans.load(world.home, RELEASED["session"]).settings == {"maxIterations": "5"}


def test_a_stored_state_of_an_older_shape_changes_nothing(world):
    with closing(sqlite3.connect(world.home.journal)) as database:
        stored = database.execute("SELECT originator_id, topic FROM stored_snapshots").fetchall()
    assert stored == [("rare-events/1", "state/1")]
    assert world.dogged("verify").returncode == 0
    assert holds(world.replay("rare-events"), json.loads((MORE / "rare-events.json").read_text()))


def test_the_checkpoints_restore(world):
    assert "Restored" in world.pi("--session", "../session.jsonl", "-p", "/goal restore 1").stderr
    assert (world.project / "answer").read_text() == "41\n"


@pytest.mark.parametrize("with_journal", [True, False])
def test_the_session_resumes_to_a_pass(world, with_journal):
    if not with_journal:
        shutil.rmtree(world.home.root)
    done = world.pi("--session", "../session.jsonl", "-p", "/goal resume")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, "Goal passed: 1 check passed after 1 iteration.")
    assert not world.events("baseline.started") + world.events("edits.found")  # It keeps the rules that it began with.


def test_a_paused_goal_keeps_its_originals_pins_and_checkpoints(make_world):
    world = released.unpack(make_world(say(), reviews=[refuse("The test was bent.")]), "paused-goal")
    assert "+        self.assertEqual(add(2, 3), -1)" in world.dogged("diff").stdout
    outcome = json.loads(world.dogged("run", "--resume", "--json", "--max-iterations", "1").stdout.splitlines()[-1])
    assert [doubt["kind"] for doubt in outcome["evidence"]["doubts"]][:1] == ["originals_fail"]
    assert not any(event.tampered or event.problem for event in world.events("files.inspected"))
    assert world.dogged("restore", "0").returncode == 0
    assert world.git("status", "--porcelain") == "?? notes.txt\n"


def test_a_swap_that_was_killed_is_undone_and_a_later_edit_stays(make_world):
    world = released.unpack(make_world(), "killed-swap")
    world.write("sitecustomize.py", "the user's")
    said = world.dogged("sessions").stderr
    assert "the model's files are now back in place" in said
    assert "add(2, 3), -1" in (world.project / "test_calc.py").read_text()
    assert ((world.project / "conftest.py").exists(), (world.project / "sitecustomize.py").read_text()) == (
        True,
        "the user's",
    )
    assert Path(re.search(r"The model's version is (\S+)\.", said)[1]).read_text() == "import os\n"
    assert world.dogged("sessions").stderr == ""


def test_a_batch_goes_on_with_its_unfinished_work(make_world):
    world = released.unpack(make_world(say()), "unfinished-batch")
    done = world.dogged("batch", "--resume")
    assert done.returncode == 0, done.stdout + done.stderr
    assert world.git("show", "tonight:first.txt", "tonight:second.txt") == "1\nhalf\n"
    first = world.git("branch", "--format=%(refname:short)", "--list", "dogged/*first*").strip()
    assert json.loads(world.dogged("reply", first, "Look again", "--json").stdout.splitlines()[-1])["branch"] == first
    assert world.dogged_json("drop", "2")[0]["into"] == "tonight"
    assert ("first.txt" in (files := files_on(world, "tonight")), "second.txt" in files) == (True, False)
