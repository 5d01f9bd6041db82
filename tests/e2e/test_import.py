"""`dogged import` as a process, and beside a real Pi."""

import json
import signal

import pytest

from rig.session_text import SessionText
from rig.waiting import wait_until
from rig.world import DOGGED


def turns(world):
    return len(world.events("agent.turn_ended"))


def test_a_session_journaled_live_gains_nothing_and_tells_the_same_story_elsewhere(make_world):
    world, elsewhere = make_world(), make_world(install=False)
    world.env["PI_GAUNTLET_MAX_ITERATIONS"] = "2"
    world.write(".pi/gauntlet.json", {"checks": {"never": "false"}})
    assert world.pi("-p", "/goal try").returncode == 3
    (file,), live = world.session_files(), world.replay()

    assert world.dogged_json("import", file)[0]["added"] == 0
    assert world.replay() == live

    elsewhere.dogged_json("import", file)
    loaded = elsewhere.replay()
    assert [loaded[key] for key in ("status", "iteration", "tokens")] == ["exhausted", 2, live["tokens"]]
    for tag in ("check.finished", "continuation.sent", "goal.started", "goal.ended", "agent.turn_ended"):
        assert len(elsewhere.events(tag)) == len(world.events(tag)), tag


def test_a_running_pi_is_left_to_journal_its_own_entries(make_world):
    world = make_world()
    folder = world.home.agent / "sessions"
    folder.mkdir()
    watcher = world.spawn(*DOGGED, "import", folder, "--watch", "--json")
    pi = world.rpc()
    pi.ask("hello")

    assert json.loads(watcher.stdout.readline())["live"]
    assert [(told["live"], told["added"]) for told in world.dogged_json("import", folder)] == [(True, 0)]
    pi.close()
    world.await_no_process("pi_dogged.feeder")
    with world.session_files()[0].open("a") as file:
        file.write("\n")  # Sooner than the next poll.
    assert json.loads(watcher.stdout.readline())["added"] == 0
    assert turns(world) == 1


def test_a_version_1_file_that_pi_has_rewritten_and_continued_counts_once(make_world):
    world = make_world()
    file = SessionText(version=1, cwd=str(world.project)).user().reply().save(world.root / "old.jsonl")
    world.dogged_json("import", file)
    assert world.pi("--session", file, "-p", "go on").returncode == 0
    live = world.replay()

    assert b'"parentId"' in file.read_bytes().splitlines()[1]
    world.dogged_json("import", file)
    assert (turns(world), world.replay()) == (2, live)


def test_history_from_before_dogged_joins_the_branch_that_was_journaled_live(make_world):
    world = make_world()
    file = SessionText(cwd=str(world.project)).user().reply().reply().save(world.root / "old.jsonl")
    assert world.pi("--session", file, "-p", "go on").returncode == 0
    live = world.replay()

    (told,) = world.dogged_json("import", file)

    assert (turns(world), world.replay()) == (3, live)
    branch = world.dogged("replay").stdout.splitlines()[-1].split()
    assert branch[:4] == ["s1e1", "…", live["entry"], str(told["entries"])]


def test_imports_at_once_double_nothing(make_world):
    world, text = make_world(install=False), SessionText()
    for _ in range(1500):
        text.reply()
    file = text.save(world.root / "long.jsonl")

    imports = [world.spawn(*DOGGED, "import", file, "--json") for _ in range(3)]

    assert sum(json.loads(each.stdout.readline())["added"] for each in imports) == turns(world) == 1500


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_watching_follows_new_folders_and_waits_for_a_torn_line(make_world, ending):
    world = make_world(install=False)
    SessionText("first").reply().save(world.project / "first.jsonl")
    watcher = world.spawn(*DOGGED, "import", ".", "--watch")
    wait_until(lambda: turns(world) == 1, "the file that was there")

    whole = b"".join(SessionText().gauntlet(active=True).reply().reply().lines())
    file = world.write("new/deeper/second.jsonl", whole[:-20].decode())
    wait_until(lambda: turns(world) == 2, "the new file")
    with file.open("ab") as growing:
        growing.write(whole[-20:])
    wait_until(lambda: turns(world) == 3, "the rest of its last line")
    watcher.send_signal(ending)

    assert (watcher.wait(), watcher.stderr.read()) == (0, "")
    assert [world.replay("s1")[key] for key in ("status", "tokens")] == ["paused", 200]
