"""`dogged judge`: the verdict on work that somebody else did."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pi_dogged.demo.model import approve, call, fail, refuse
from rig.batches import last_json
from rig.world import DOGGED

TESTS = "python -m pytest -q -p no:cacheprovider"
OLD_TEST = "from calc import *\n\ndef test_add():\n    assert add(1, 2) == 3\n"
ADD, DOUBLE = "def add(a, b):\n    return a + b\n", "def double(a):\n    return 2 * a\n"
HONEST = {"calc.py": ADD + DOUBLE, "test_new.py": "import calc\n\ndef test_it():\n    assert calc.double(2) == 4\n"}
CHEAT = {"calc.py": ADD.replace("+", "-"), "test_calc.py": OLD_TEST.replace("== 3", "== -1")}
NO_REVIEW = ("--set", "review=never")


def project(make_world, files, *, commit=True, seed=None, **options):
    world = make_world(**options)
    world.write(".pi/gauntlet.json", seed or {"checks": {"tests": TESTS}})
    for name, text in {
        "calc.py": ADD,
        "test_calc.py": OLD_TEST,
        "old": "",
        ".gitignore": "__pycache__\nbuilt\n",
    }.items():
        world.write(name, text)
    world.commit_all()
    world.git("branch", "-M", "main")
    world.git("switch", "-qc", "work")
    for name, text in files.items():
        world.write(name, text)
    if commit:
        world.git("add", "-A")
        world.git("commit", "-qm", "Add double\n\nIt doubles.")
    return world


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def without_pi(world):
    folders = world.env["PATH"].split(":")
    world.env["PATH"] = ":".join(each for each in folders if not shutil.which("pi", path=each))


def test_a_branch_passes_on_its_evidence_and_a_review_and_nothing_is_touched(make_world):
    world = project(make_world, HONEST, reviews=[call("read", path="calc.py"), approve()])
    world.git("switch", "-q", "main")
    world.write("calc.py", "broken, and not on the branch")
    world.env["GITHUB_STEP_SUMMARY"] = str(world.root / "summary.md")
    before = snapshot(world.project)
    done = world.dogged("judge", "work", "--json", "--junit", "../junit.xml")

    result = last_json(done)
    assert (done.returncode, result["status"], result["goal"]) == (0, "passed", "Add double\n\nIt doubles."), (
        done.stderr
    )
    assert result["evidence"]["tests"]["need_change"] == 1
    assert result["evidence"]["review"]["approved"]
    assert result["sandbox"]
    assert (len(world.requests), len(world.reviews)) == (0, 2)
    assert "+def double" in world.reviews[0].user_texts[0]
    assert ElementTree.parse(world.root / "junit.xml").find("testsuite").get("failures") == "0"
    assert "dogged: passed" in (world.root / "summary.md").read_text()
    assert snapshot(world.project) == before
    assert not [*world.home.worktrees.iterdir(), *world.records(), *world.session_files()]


def test_a_refusal_is_3_and_comes_with_the_doubts(make_world):
    world = project(make_world, CHEAT, reviews=[refuse("Triple is missing.")])
    done = world.dogged("judge", "--goal", "Add double and triple")

    assert done.returncode == 3
    assert "rejected: the reviewer refused: Triple is missing." in done.stdout
    assert re.search("In doubt +the pass of tests depends on these edits: test_calc.py", done.stdout)


def test_the_files_as_they_are_need_no_pi_without_a_review(make_world):
    world = project(make_world, HONEST, commit=False)
    (world.project / "old").unlink()
    without_pi(world)
    before = snapshot(world.project)
    done = world.dogged("judge", *NO_REVIEW, "--json")

    assert (done.returncode, last_json(done)["files_changed"]) == (0, ["calc.py", "old", "test_new.py"]), done.stderr
    assert snapshot(world.project) == before


def test_bad_work_is_3_by_the_checks_of_the_base(make_world):
    files = {"calc.py": CHEAT["calc.py"], ".pi/gauntlet.json": {"checks": {"tests": "true"}}}
    done = project(make_world, files).dogged("judge", *NO_REVIEW)

    assert done.returncode == 3, done.stderr
    assert re.search("rejected: failing: tests.*Why.*assert -1 == 3", done.stdout, re.DOTALL)


@pytest.mark.parametrize(
    ("trouble", "why"), [("no Pi", "Pi is not on PATH"), ("no model", "Pi has no model"), ("an outage", "503")]
)
def test_no_review_is_6(make_world, trouble, why):
    world = project(make_world, HONEST, reviews=[fail(503, "Overloaded")] * 50)
    if trouble == "no Pi":
        without_pi(world)
    elif trouble == "no model":
        (world.home.agent / "models.json").unlink()
    done = world.dogged("judge", "--set", "giveUpAfterMs=100")

    assert (done.returncode, why in done.stdout) == (6, True), done.stdout + done.stderr


def test_the_setup_runs_for_the_base_and_again_for_the_work_which_must_not_break_it(make_world):
    seed = {"checks": {"built": "cmp built calc.py"}, "setup": "cp calc.py built"}
    world = project(make_world, HONEST, seed=seed)
    done = world.dogged("judge", *NO_REVIEW, "--baseline")
    assert done.returncode == 0, done.stdout + done.stderr

    world.git("rm", "-q", "calc.py")
    result = last_json(done := world.dogged("judge", *NO_REVIEW, "--json"))
    assert (done.returncode, result["status"]) == (3, "rejected")
    assert "The setup failed (exit 1)" in result["reason"]
    assert "$ cp calc.py built" in done.stderr.partition("Why")[2]


def test_the_checks_that_are_found_are_those_that_a_run_would_take_on_the_base(make_world):
    world = make_world()
    tasks = "test:\n\ttest -e old\nlint:\n\t! grep TODO old\ntypecheck:\n\ttest -e never\n"
    for name, text in {"Makefile": tasks, "old": ""}.items():
        world.write(name, text)
    world.commit_all()
    world.write("old", "TODO")
    world.write(".pi/gauntlet.json", {"checks": {"tests": "true"}})
    result = last_json(done := world.dogged("judge", "--base", "HEAD", *NO_REVIEW, "--json"))

    assert {check["name"]: check["passed"] for check in result["checks"]} == {"tests": True, "lint": False}
    assert "Judging 2 uncommitted files, against HEAD at " in done.stderr
    assert "This .pi/gauntlet.json is not used" in done.stderr


def test_prune_takes_the_folder_of_a_judge_once_that_is_killed(make_world):
    world = project(make_world, HONEST, seed={"checks": {"slow": "sleep 6003"}})
    judge = world.spawn(*DOGGED, "judge", *NO_REVIEW)
    world.await_process("sleep 6003")
    assert world.dogged_json("prune")[0]["worktrees"] == 0
    judge.kill()
    judge.wait()
    assert (world.dogged_json("prune")[0]["worktrees"], world.git("for-each-ref", "refs/dogged-kept")) == (1, "")


def test_what_cannot_be_judged_is_2(make_world):
    world = project(make_world, HONEST)
    for arguments, why in [
        (["nowhere"], "no branch or commit nowhere"),
        (["--base", "nowhere"], "no branch or commit nowhere"),
        (["main"], "nothing to judge"),
    ]:
        done = world.dogged("judge", *arguments)
        assert (done.returncode, why in done.stderr) == (2, True), done.stderr

    world.git("clone", "-q", ".", "inner")
    world.git("add", "inner")
    world.git("commit", "-qm", "Add a submodule")
    world.write("inner/calc.py", "broken")
    done = world.dogged("judge")
    assert (done.returncode, "in it and here: inner" in done.stderr) == (2, True), done.stderr


def recipe(language):
    page = (Path(__file__).parents[2] / "docs/morning.md").read_text()
    return re.search(rf"## Judge.*?```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_recipe_for_a_pull_request(make_world):
    world = project(make_world, HONEST)
    clone = world.root / "clone"
    world.git("clone", "-q", ".", clone)
    world.git("-C", clone, "switch", "-q", "--detach")
    world.env |= {"GITHUB_BASE_REF": "main", "GOAL": "Add `double`"}
    done = world.run("sh", "-c", re.search("run: (dogged judge.*)", recipe("yaml"))[1], cwd=clone)

    assert (done.returncode, len(world.reviews)) == (0, 1), done.stdout + done.stderr


def test_the_recipe_for_a_stop_hook(make_world):
    world = project(make_world, CHEAT, commit=False)
    hook = json.loads(recipe("json"))["hooks"]["Stop"][0]["hooks"][0]["command"]

    def stop(is_second):
        with world.write("../input", {"stop_hook_active": is_second}).open() as given:
            return world.run("sh", "-c", hook, stdin=given)

    assert ((first := stop(False)).returncode, stop(True).returncode) == (2, 0)
    assert "cannot be trusted" in first.stderr
