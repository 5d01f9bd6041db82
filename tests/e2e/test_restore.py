"""Restoring the morning after: from a script, on a terminal and in Pi."""

import pytest

from pi_dogged.demo.model import call, say
from rig.world import DOGGED

EDITED = "Edited after the loop ended: mine.txt."


def writes(*values):
    return [step for value in values for step in (call("bash", command=f"echo {value} > f"), say())]


def files(world):
    return {path.name: path.read_text().strip() for path in world.project.iterdir() if path.is_file()}


@pytest.fixture
def world(make_world):
    """A loop of one iteration has ended. Its check writes a file, and the user has written one since."""
    world = make_world(*writes(1, 2, 3, 4), env={"PI_GAUNTLET_MAX_ITERATIONS": "1"})
    world.write("f", "0")
    world.commit_all()
    assert world.pi("-p", "/gauntlet add t cp f out; false", "/goal first").returncode == 3
    world.write("mine.txt", "mine")
    return world


def test_a_script_is_told_what_changes_and_undo_goes_all_the_way_back(world):
    morning, journaled = files(world), len(world.records())
    (dry,) = world.dogged_json("restore", "1", "--dry-run")
    assert [(each["path"], each["how"]) for each in dry["changes"]] == [
        ("f", "changed"),
        ("mine.txt", "deleted"),
        ("out", "deleted"),
    ]
    assert (dry["edited"], files(world), len(world.records())) == (["mine.txt"], morning, journaled)

    first = world.dogged("restore", "1")
    assert ("deleted  mine.txt" in first.stdout, EDITED in first.stderr, files(world)) == (True, True, {"f": "1"})
    assert world.dogged("restore", "0").stderr == ""
    # Opening the session in Pi forgets no restore, and Pi steps through the same ones.
    assert "/goal restore redo" in world.pi("-c", "-p", "/goal restore undo").stderr
    world.write("draft", "between")
    assert "--redo" in world.dogged("restore", "--undo").stdout
    assert files(world) == morning
    assert world.dogged("restore", "--undo").returncode == 2
    assert world.dogged("restore", "--redo").returncode == 0
    assert files(world) == {"f": "1", "draft": "between"}
    assert world.dogged("verify").returncode == 0


def test_an_earlier_goal_is_reached_after_git_has_collected_its_garbage(world):
    world.git("add", "mine.txt")
    assert world.pi("-c", "-p", "/goal second").returncode == 3
    world.git("reset", "--hard")
    world.git("gc", "--prune=now")
    assert "the final files (checkpoint 2) of goal 1" in world.dogged("restore", "--goal", "1").stdout
    assert files(world) == {"f": "2", "out": "1"}
    assert world.dogged("restore", "0").returncode == 0
    assert files(world) == {"f": "2", "out": "2", "mine.txt": "mine"}
    assert '1 "first", 2 "second"' in world.dogged("restore", "--goal", "3").stderr


@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 1)])
def test_on_a_terminal_the_user_is_asked_first(world, answer, code):
    terminal = world.tui(*DOGGED, "restore", "0")
    assert "mine.txt" in terminal.await_text("Go ahead? [y/N]")
    assert "mine.txt" in files(world)
    for key in (*answer, "Enter"):
        terminal.press(key)
    terminal.await_text(f"ended {code}")
    assert ("mine.txt" in files(world)) == bool(code)


def test_yes_skips_the_question(world):
    assert EDITED in world.tui(*DOGGED, "restore", "0", "--yes").await_text("ended 0")


def test_pis_terminal_asks_too(world):
    terminal = world.tui("pi", "-c")
    terminal.await_text("Gauntlet failed")
    terminal.enter("/goal restore 0")
    terminal.await_text("Allow this?")
    terminal.press("Escape")
    terminal.await_text("Nothing was restored")
    assert "mine.txt" in files(world)
    terminal.enter("/goal restore 0")
    terminal.await_text("Allow this?")
    terminal.press("Enter")
    terminal.await_text("Restored the starting files")
    assert files(world) == {"f": "0"}
