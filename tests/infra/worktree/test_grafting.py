"""A snapshot that is made from the last one equals a snapshot that reads everything."""

import os
import random
import shutil
import time

import pytest

from pi_dogged.infra.worktree import grafting, shadow
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.snapshots import look, snapshot

NAMES = ["a", "a.b", "a b", "ö\n", "*", "x.log", "out"]


@pytest.fixture(autouse=True)
def files_count_as_settled(monkeypatch):
    monkeypatch.setattr(shadow, "_CLOCK_GRAIN_SECONDS", 0)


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


@pytest.mark.parametrize(("object_format", "most"), [("sha1", 200), ("sha256", 200), ("sha1", 2)])
def test_any_run_of_changes_gives_the_tree_of_a_fresh_store(project, scratch, monkeypatch, object_format, most):
    monkeypatch.setattr(grafting, "MOST_FILES", most)
    repo, dice = project.init(f"--object-format={object_format}"), random.Random(f"{object_format} {most}")
    for step in range(40):
        change_something(repo, dice)
        if step >= 15:
            assert snapshot(repo.path, scratch / "store") == snapshot(repo.path, scratch / f"fresh{step}"), step


def test_a_small_change_writes_no_index(repo, store, monkeypatch):
    snapshot(repo.commit({"a/b": "1", "c": "1"}).path, store)
    monkeypatch.setattr(Git, "feed", lambda *_, **__: pytest.fail("git was fed files"))
    tree = snapshot(repo.write({"a/b": "22", "d/e": ""}).path, store)
    repo.git("add", "-A")
    assert tree == repo.git("write-tree")


def test_an_edit_in_the_second_of_the_first_snapshot_is_seen_with_size_and_mtime_kept(repo, store, monkeypatch):
    monkeypatch.setattr(shadow, "_CLOCK_GRAIN_SECONDS", 2)
    os.utime(repo.write({"a": "1"}) / "a", (time.time() - 60,) * 2)
    tree = snapshot(repo.path, store)
    repo.edit_keeping_size_and_mtime("a")
    assert snapshot(repo.path, store) != tree


def test_a_grafted_file_outlives_the_commit_that_also_had_it(repo, store):
    snapshot(repo.commit({"a": "1"}).path, store)
    tree = snapshot(repo.commit({"a": "22"}).path, store)
    for command in ("reset --hard HEAD^", "reflog expire --expire=now --all", "gc --prune=now"):
        repo.git(*command.split())
    assert Git(repo.path, {"GIT_OBJECT_DIRECTORY": str(store / "objects")}).run("cat-file", "blob", f"{tree}:a") == "22"


def test_the_same_walk_finds_the_ignored_folders(repo, store):
    repo.commit({".gitignore": "out/\n*.log"}).write(dict.fromkeys(["out/a", "new/out/a", "new/a", "a.log"], ""))
    assert look(repo.path, store).ignored_folders == [f"{repo.path}/new/out/", f"{repo.path}/out/"]


def test_a_new_folder_is_seen_in_a_tracked_one_that_has_become_a_repository(repo, store):
    repo.commit({"a/old": "1"}).folder("a").init()
    assert snapshot(repo.path, store) != snapshot(repo.write({"a/new/b": ""}).path, store)
