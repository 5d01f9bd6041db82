"""`dogged diff`, `/goal diff` and the report's diff, on the work of real loops."""

import shutil

import pytest

from pi_dogged.demo.model import call, say
from rig.world import DOGGED, World

KEY = "ghp_" + "aB3" * 12
FIRST = f"""git mv old.txt new.txt; printf '\\0\\1\\377' > image.bin; echo 'def f(): return "<b>{KEY}"' > code.py"""
SECOND = r"printf 'caf\351 \033]0;title\007\r\n' > done.txt; echo model >> mine.txt"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    script = [say(), call("bash", command=FIRST), say(), call("bash", command=SECOND), say()]
    with World(tmp_path_factory.mktemp("diff"), script) as world:
        world.write("old.txt", "the same\n" * 20)
        world.write("mine.txt", "committed\n")
        world.commit_all()
        world.write("mine.txt", "committed\nby the user\n")
        shutil.copytree(world.project, world.root / "before")
        world.pi(
            "-p", "/gauntlet add t true", "/goal an earlier goal", "/gauntlet add t test -e done.txt", "/goal work"
        )
        shutil.copytree(world.project, world.root / "after")
        world.write("later.txt", "by the user\n")
        yield world


def test_the_patch_turns_the_starting_files_into_the_goals_work(world):
    with (world.root / "patch").open("wb") as patch:
        assert world.dogged("diff", stdout=patch).returncode == 0
    assert world.run("git", "apply", "--whitespace=nowarn", "../patch", cwd=world.root / "before").returncode == 0
    assert world.run("diff", "-r", "-x", ".git", "../before", "../after").returncode == 0
    assert b"rename from old.txt" in (world.root / "patch").read_bytes()


def test_checkpoints_can_be_compared_and_bad_ones_are_named(world):
    assert [file["path"] for file in world.dogged_json("diff", "--from", "1")] == ["done.txt", "mine.txt"]
    assert "3 files changed" in world.dogged("diff", "--to", "1", "--stat").stdout
    missing = world.dogged("diff", "--to", "9")
    assert (missing.returncode, missing.stderr) == (2, "Error: There is no checkpoint 9. There are: 0, 1, 2.\n")
    (world.home.checkpoints).rename(world.root / "away")
    pruned = world.dogged("diff")
    (world.root / "away").rename(world.home.checkpoints)
    assert (pruned.returncode, "pruned" in pruned.stderr, pruned.stderr.count("\n")) == (2, True, 1)


def test_it_says_so_when_the_latest_session_is_another_folders(world):
    assert world.dogged("diff", "--stat").stderr == ""
    assert f"worked in {world.project}" in world.dogged("diff", "--stat", cwd=world.root / "before").stderr


def test_a_terminal_gets_gits_pager_and_colours_and_no_escape_code_of_a_file(world):
    world.git("config", "core.pager", "cat -v")
    world.git("config", "color.diff.new", "blue")
    screen = world.tui(*DOGGED, "diff", "--from", "1").await_text("ended 0")
    assert "^[[34m+" in screen
    assert r"\x1b]0;title\x07" in screen


def test_goal_diff_shows_it_in_pi(world):
    shown = world.pi("-p", "--continue", "/goal diff").stderr
    assert "+model" in shown
    assert KEY not in shown
    assert "later.txt" not in shown


def test_the_report_shows_the_code_masked_unless_asked_not_to(world):
    page = world.dogged("report", "-o", "-").stdout
    assert '<span class="k">def</span>' in page
    assert "&lt;b&gt;[masked]" in page
    assert all(text in page for text in ("After report 1", "an earlier goal"))
    assert KEY not in page
    assert "code.py" not in world.dogged("report", "-o", "-", "--no-diff").stdout


def test_earlier_goals_are_replayed_and_sessions_are_filtered_and_completed(world):
    state = world.replay()
    assert [(goal["number"], goal["goal"], goal["status"]) for goal in state["earlier_goals"]] == [
        (1, "an earlier goal", "passed")
    ]
    assert "an earlier goal" in world.dogged("replay").stdout
    assert "  project  work" in world.dogged("sessions", "--here", "--since", "1h", "--status", "passed").stdout
    assert world.dogged_json("sessions", "--status", "stuck") == []
    assert world.dogged_json("sessions", "--since", "2999-01-01") == []
    assert world.dogged("sessions", "--here", cwd=world.root / "before").stdout == "No session matches.\n"
    asking = {"_DOGGED_COMPLETE": "bash_complete", "COMP_WORDS": "dogged diff ", "COMP_CWORD": "2"}
    assert world.run("dogged", env=world.env | asking).stdout == f"plain,{state['session']}\n"
