import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_dogged.infra.worktree import shadow, sizing
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.restoring import restore
from pi_dogged.infra.worktree.snapshots import snapshot


def tree_by_git(repo):
    repo.git("add", "-A")
    return repo.git("write-tree")


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_hash_is_gits_own_for_the_whole_repository(project, store, object_format):
    repo = project.init(f"--object-format={object_format}")
    repo.commit({".gitignore": "*.log\n", "kept.log": "1", "edited": "1", "deleted": "1", "sub/a": "1"})
    repo.write({"edited": "2", "new": "1", "run.log": "1", ":odd\n\tname": "1"})
    (repo / "deleted").unlink()
    assert snapshot(repo / "sub", store) == tree_by_git(repo)


@pytest.mark.parametrize("files", [{}, {"a": "1"}])
def test_a_repository_with_no_commit_and_no_index_works(repo, store, files):
    assert snapshot(repo.write(files).path, store) == tree_by_git(repo)


def test_the_users_repository_is_unchanged_and_none_of_their_programs_run(repo, scratch, store):
    repo.commit({"a": "1", ".gitattributes": "* filter=spy\n"}).write({"a": "stashed"}).git("stash")
    repo.git("update-index", "--split-index")
    spy = scratch.write({"hooks/post-index-change": f"#!/bin/sh\ntouch {scratch / 'ran'}\n"})
    (program := spy / "hooks/post-index-change").chmod(0o755)
    for key in ["core.fsmonitor", "filter.spy.clean", "filter.spy.smudge"]:
        repo.git("config", key, str(program))
    repo.git("config", "core.hooksPath", str(program.parent))
    repo.write({"a": "2", "b": "1", ".git/index.lock": ""})
    before = repo.git_files()
    tree = snapshot(repo.path, store)
    restore(repo.write({"a": "3", "c": "1"}).path, store, tree)
    assert repo.git_files() == before
    assert not (scratch / "ran").exists()


def test_every_edit_within_a_second_is_seen(repo, store):
    repo.commit({"a": "0"})
    trees = set()
    for digit in "123":
        os.utime(repo.write({"a": digit}) / "a", (1_000, 1_000))
        trees.add(snapshot(repo.path, store))
    assert len(trees) == 3


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook_are_seen(repo, store, flag):
    repo.commit({"a": "1"}).git("update-index", flag, "a")
    assert snapshot(repo.path, store) != snapshot(repo.write({"a": "2"}).path, store)


def test_a_file_that_becomes_ignored_leaves_the_snapshot(repo, store):
    snapshot(repo.write({"a": "1"}).path, store)
    assert snapshot(repo.write({".gitignore": "a\n"}).path, store) == tree_by_git(repo)


def test_a_merge_conflict_is_recorded_as_it_stands(repo, store):
    repo.commit({"a": "base"}).git("branch", "other")
    repo.commit({"a": "ours"}).git("switch", "other")
    repo.commit({"a": "theirs"}).git("merge", "main", check=False)
    assert snapshot(repo.path, store) == tree_by_git(repo)


def test_a_linked_worktree_has_its_own_snapshot(repo, scratch, store):
    repo.commit({"a": "1"}).git("worktree", "add", "../linked")
    linked = scratch.folder("linked").write({"a": "2"})
    tree = snapshot(linked.path, store)
    restore(linked.write({"b": ""}).path, store, tree)
    assert tree == tree_by_git(linked)


def test_inherited_git_variables_are_not_obeyed(repo, scratch, store, monkeypatch):
    expected = tree_by_git(repo.write({"a": "1"}))
    monkeypatch.setenv("GIT_DIR", str(scratch.folder("other").init() / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(scratch / "index"))
    assert snapshot(repo.path, store) == expected
    assert not (scratch / "index").exists()


def test_colons_and_quotes_in_paths_work(scratch):
    repo = scratch.folder('a:"b').init().commit({":c/d": "1"})
    assert snapshot(repo / ":c", scratch / "e:f") == repo.git("rev-parse", "HEAD^{tree}")
    assert list((scratch / "e:f/objects").iterdir()) == []


def test_a_store_inside_the_repository_is_left_out(repo):
    repo.commit({"a": "1"})
    assert {snapshot(repo.path, repo / "store") for _ in range(2)} == {repo.git("write-tree")}


def test_concurrent_calls_agree(repo, store):
    repo.write({f"file{n}": str(n) for n in range(50)})
    with ThreadPoolExecutor(4) as pool:
        trees = set(pool.map(lambda _: snapshot(repo.path, store), range(8)))
    assert trees == {tree_by_git(repo)}


@pytest.mark.parametrize(
    "damage", [shutil.rmtree, lambda s: shutil.rmtree(s / "objects"), lambda s: (s / "index").write_text("?")]
)
def test_a_pruned_or_damaged_store_is_rebuilt(repo, store, damage, monkeypatch):
    monkeypatch.setattr(shadow, "_CLOCK_GRAIN_SECONDS", -60)  # As if the files were long settled.
    tree = snapshot(repo.write({"a": "1"}).path, store)
    damage(store)
    assert snapshot(repo.path, store) == tree
    restore(repo.write({"a": "22"}).path, store, tree)
    assert repo.files() == {"a": "1"}


def test_outside_git_it_says_so_without_a_subprocess(project, store, no_subprocesses):
    with pytest.raises(WorkTreeError, match="not in a git repository"):
        snapshot(project.path, store)
    assert not store.exists()


def test_an_ignored_folder_is_refused(repo, store):
    with pytest.raises(WorkTreeError, match="ignored by the git repository"):
        snapshot(repo.write({".gitignore": "side/\n"}).folder("side/deep").path, store)


def test_missing_git_is_named(repo, store, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.path))
    with pytest.raises(WorkTreeError, match="git is not installed"):
        snapshot(repo.path, store)


def test_too_much_new_content_is_refused_before_writing(repo, store):
    with (repo / "huge.bin").open("wb") as file:
        file.truncate(250_000_000)
    with pytest.raises(WorkTreeError, match=r"250 MB, and the limit is 200 MB \(the largest is huge.bin\)"):
        snapshot(repo.path, store)
    assert [path for path in store.rglob("*") if path.is_file()] == []


def test_committed_files_do_not_count_towards_the_limit(repo, store, monkeypatch):
    monkeypatch.setattr(sizing, "MAX_NEW_FILES", 2)
    assert snapshot(repo.commit(dict.fromkeys("abcd", "1")).path, store) == repo.git("write-tree")
    with pytest.raises(WorkTreeError, match="3 files are new or changed, and the limit is 2"):
        snapshot(repo.write(dict.fromkeys("aef", "22")).path, store)


def test_files_that_are_only_staged_count_towards_the_limit(repo, store, monkeypatch):
    monkeypatch.setattr(sizing, "MAX_NEW_FILES", 2)
    repo.write({name: name for name in "abc"}).git("add", "-A")
    with pytest.raises(WorkTreeError, match="3 files are new or changed"):
        snapshot(repo.path, store)
