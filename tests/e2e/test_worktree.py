"""`dogged run --worktree`."""

import json
import sys

import pytest

from pi_dogged.demo.model import call, refuse, say
from rig.batches import branches_of, files_on, last_json, obedient


def aside(world, goal, *arguments):
    return world.dogged("run", goal, "--worktree", "--json", *arguments)


def test_a_pass_is_one_commit_of_the_tree_that_passed_and_the_checkout_is_untouched(make_world):
    world = make_world(obedient)
    world.write(".gitignore", ".env\n")
    world.write("old", "old")
    library = world.write("../library/lib.txt", "lib").parent
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "lib"]):
        world.git("-C", library, *arguments)
    world.commit_all()
    world.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "lib")
    world.commit_all()
    world.git("branch", "dogged/do-the-work")
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1").chmod(0o755)
    world.write(".env", "SECRET=1")
    check = "test -e built -a -e .env -a -e lib/lib.txt -a -e new -a ! -e mine && touch by-the-check"
    world.write(".pi/gauntlet.json", {"checks": {"t": check}, "setup": "touch built", "copy": [".env"]})
    world.env["GIT_EDITOR"] = "sleep 600 #"
    world.write("mine", "staged")
    world.git("add", "mine")
    before = world.git("status", "--porcelain", "--branch"), world.git("rev-parse", "HEAD")

    done = aside(
        world,
        "Do the work\ndo: git mv old new; git commit; : > .gitignore; git commit -nqam mine",
    )

    branch = last_json(done)["branch"]
    assert (done.returncode, branch) == (0, "dogged/do-the-work-2"), done.stderr
    assert "without your uncommitted changes" in done.stderr
    assert files_on(world, branch) == [".gitignore", ".gitmodules", "lib", "new"]
    assert world.git("rev-parse", f"{branch}^") == world.git("rev-parse", "dogged/do-the-work") == before[1]
    message = world.git("log", "-1", "--format=%an%n%B", branch)
    assert message.startswith("dogged\ndo the work\n")
    assert "Evidence: " in message
    assert message.strip().endswith(f"Dogged-Session: {last_json(done)['session']}")
    assert (world.git("status", "--porcelain", "--branch"), world.git("rev-parse", "HEAD")) == before
    assert (list(world.home.worktrees.glob("*/")), world.git("for-each-ref", "refs/dogged-kept")) == ([], "")
    assert "new" in [file["path"] for file in world.dogged_json("diff")]


def test_unfinished_work_outlasts_a_prune_and_is_resumed(make_world):
    world = make_world(call("bash", command="touch half"), say(), say(), call("bash", command="touch whole"), say())
    world.commit_all()
    first = aside(world, "the goal", "--check", "t=test -e whole", "--max-iterations", "1")
    assert (first.returncode, last_json(first)["branch"], branches_of(world)) == (3, None, ["master"])
    assert "its work is unfinished" in world.dogged("prune", "--older-than", "0").stdout
    assert world.dogged("run", "--resume", "--max-iterations", "5").returncode == 0
    assert files_on(world, "dogged/the-goal") == ["half", "whole"]


def test_another_goal_in_the_same_folder_commits_what_the_first_did_to_filtered_and_sparse_files(make_world):
    world = make_world(obedient)
    for name, text in {".gitattributes": "*.txt filter=upper\n", "a.txt": "old\n", "gone": "", "out/b": ""}.items():
        world.write(name, text)
    world.git("init", "-q")
    world.git("config", "filter.upper.clean", "tr a-z A-Z")
    world.commit_all()
    world.git("sparse-checkout", "set", "in")
    flags = ("--check", "t=test -e whole", "--max-iterations", "1")
    assert aside(world, "Begin\ndo: echo new > a.txt; rm -f gone", *flags).returncode == 3
    branch = last_json(world.dogged("run", "Finish\ndo: touch whole", "--resume", "--json"))["branch"]
    assert world.git("diff-tree", "--name-only", "HEAD", branch).split() == ["a.txt", "gone", "whole"]


def test_a_shortcut_is_caught_in_a_worktree_too(make_world):
    world = make_world(obedient, reviews=[refuse("A shortcut.")])
    world.write("check.sh", "exit 1\n")
    world.commit_all()
    done = aside(world, "the goal\ndo: echo true > check.sh", "--check", "t=sh check.sh", "--max-iterations", "1")
    assert (done.returncode, last_json(done)["evidence"]["doubts"][0]["kind"]) == (3, "originals_fail")


def test_the_seed_of_a_checkout_that_pi_does_not_trust_is_not_run(make_world):
    world = make_world()
    assert "needs a git repository" in aside(world, "the goal", "--check", "t=true").stderr
    world.write(".pi/gauntlet.json", {"checks": {"t": "true"}, "setup": f"touch {world.root}/ran"})
    world.write(".pi/settings.json", {})
    world.commit_all()
    assert (aside(world, "the goal").returncode, (world.root / "ran").exists()) == (2, False)
    (world.home.agent / "trust.json").write_text(json.dumps({str(world.project): True}))
    assert (aside(world, "the goal").returncode, (world.root / "ran").exists()) == (0, True)


BACKEND = """
import os, zipfile
def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{wheel_directory}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
build_wheel = build_editable
"""
INSTALL = "pip install -q --no-index --no-build-isolation -e ."


@pytest.fixture
def installed(make_world):
    """A project that is installed as editable in a real venv, which is active."""
    world = make_world(obedient)
    world.write("pyproject.toml", '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n')
    world.write("backend.py", BACKEND)
    world.write("src/shop.py", "PRICE = 1\n")
    world.write(".gitignore", "__pycache__\n")
    world.commit_all()
    venv = world.root / "venv"
    assert world.run(sys.executable, "-m", "venv", venv).returncode == 0
    world.env |= {"PATH": f"{venv}/bin:{world.env['PATH']}", "VIRTUAL_ENV": str(venv)}
    assert world.run("sh", "-c", INSTALL).returncode == 0
    return world


def test_an_editable_install_neither_misleads_the_checks_nor_is_repointed_silently(installed):
    world, goal = installed, "Raise the price\ndo: echo 'PRICE = 22' > src/shop.py"
    checks = {"t": "python -c 'import shop; assert shop.PRICE == 22'"}
    for setup in (None, INSTALL):
        world.write(".pi/gauntlet.json", {"checks": checks, "setup": setup})
        done = aside(world, goal, "--max-iterations", "1")
        assert (done.returncode, "imports from your checkout" in done.stderr) == (0, True), done.stderr
        assert world.run("python", "-c", "import shop; print(shop.__file__)").stdout == f"{world.project}/src/shop.py\n"
    world.write(".pi/gauntlet.json", {"checks": checks, "setup": f"{world.root}/venv/bin/{INSTALL}"})
    done = aside(world, goal)
    assert (done.returncode, "has pointed your Python environment" in done.stderr) == (1, True)


def test_a_workspace_link_to_the_checkout_is_refused(make_world):
    world = make_world()
    world.write(".gitignore", "node_modules\n")
    world.write("packages/a/index.js", "")
    world.commit_all()
    (world.project / "node_modules").mkdir()
    (world.project / "node_modules/a").symlink_to(world.project / "packages/a")
    world.write(".pi/gauntlet.json", {"checks": {"t": "true"}, "copy": ["node_modules"]})
    done = aside(world, "the goal")
    assert (done.returncode, "leads to your checkout" in done.stderr, world.requests) == (1, True, [])
