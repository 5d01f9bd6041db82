"""A look that trusts the cache finds what a look at everything finds."""

import os
import random
import shutil
import time

import pytest

from pi_dogged.infra.files import disk, looking, states
from pi_dogged.infra.git.command import Git
from rig.checkpoints import opened, snapshot
from rig.waiting import wait_until

NAMES = ["a", "a.b", "a b", "ö\n", "*", "x.log", "out"]


def settle(repo):
    """Waits until the cache may trust the times of what was just written."""
    now = time.time_ns()
    wait_until(lambda: states.settled_before(time.time_ns(), now) > now, "the clock to move")


def change_something(repo, dice):
    path = repo.path
    for name in dice.choices(NAMES, k=dice.randint(1, 3)):
        if path.is_symlink() or path.is_file():
            path.unlink()
        path.mkdir(exist_ok=True)
        path /= name
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    match dice.choice(["file", "file", "program", "link", "nothing", "repository", "rule", "add"]):
        case "file" | "program" as kind:
            path.write_text(str(dice.random()))
            path.chmod(0o755 if kind == "program" else 0o644)
        case "link":
            path.symlink_to("a")
        case "repository":
            repo.folder(path).init().commit({"a": "1", "x.log": "1"})
        case "rule":
            path.with_name(".gitignore").write_text(dice.choice(["*.log", "out/", "out/*\n!out/a", ""]))
        case "add":
            repo.git("add", "--force", "-A", check=False)


@pytest.mark.parametrize(("object_format", "quick"), [("sha1", False), ("sha256", False), ("sha1", True)])
def test_any_run_of_changes_gives_the_tree_of_a_fresh_store(project, scratch, store, monkeypatch, object_format, quick):
    monkeypatch.setattr(looking, "_QUICK_OVER", 0)
    repo, dice = project.init(f"--object-format={object_format}"), random.Random(f"{object_format} {quick}")
    for step in range(40):
        change_something(repo, dice)
        if step >= 15:
            settle(repo)
            assert snapshot(repo.path, store, quick=quick) == snapshot(
                repo.path, scratch / f"{step}/checkpoints/goal"
            ), step


def test_only_what_changed_is_read_again_even_by_another_goal(repo, store, monkeypatch):
    settle(repo.commit({"a/b": "1", "a/c": "1", "d": "1"}))
    snapshot(repo.path, store)
    read, content_of = [], disk.content_of
    monkeypatch.setattr(disk, "content_of", lambda path, mode: read.append(path) or content_of(path, mode))
    tree = snapshot(repo.write({"a/b": "22"}).path, store.with_name("other"))
    repo.git("add", "-A")
    assert (tree, read) == (repo.git("write-tree"), [f"{repo.path}/a/b"])


def test_an_edit_right_after_a_look_is_seen_with_size_and_mtime_kept(repo, store):
    os.utime(repo.write({"a": "1"}) / "a", (time.time() - 60,) * 2)
    tree = snapshot(repo.path, store)
    repo.edit_keeping_size_and_mtime("a")
    assert snapshot(repo.path, store) != tree


def test_a_changed_file_outlives_the_commit_that_also_had_it(repo, store):
    snapshot(repo.commit({"a": "1"}).path, store)
    tree = snapshot(repo.commit({"a": "22"}).path, store)
    for command in ("reset --hard HEAD^", "reflog expire --expire=now --all", "gc --prune=now"):
        repo.git(*command.split())
    assert (
        Git(repo.path, {"GIT_OBJECT_DIRECTORY": str(store.with_name("all.contents") / "objects")}).run(
            "cat-file", "blob", f"{tree}:a"
        )
        == "22"
    )


def test_the_same_walk_finds_the_ignored_folders(repo, store):
    repo.commit({".gitignore": "out/\n*.log"}).write(dict.fromkeys(["out/a", "new/out/a", "new/a", "a.log"], ""))
    with opened(repo.path, store) as project:
        assert sorted(project.checkpoint().hidden()) == ["new/out", "out"]


def test_a_new_folder_is_seen_in_a_tracked_one_that_has_become_a_repository(repo, store):
    repo.commit({"a/old": "1"}).folder("a").init()
    assert snapshot(repo.path, store) != snapshot(repo.write({"a/new/b": ""}).path, store)
