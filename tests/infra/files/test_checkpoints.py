import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import looking
from rig.checkpoints import restore, snapshot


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


def test_colons_and_quotes_in_paths_work(scratch, monkeypatch):
    monkeypatch.setattr(looking, "_BORROW_OVER", 0)
    repo, store = scratch.folder('a:"b').init().commit({":c/d": "1"}), scratch / "e:f/checkpoints/goal"
    tree = snapshot(repo / ":c", store)
    restore(repo.write({":c/d": "2"}) / ":c", store, tree)
    assert (tree, repo.files()) == (repo.git("rev-parse", "HEAD^{tree}"), {":c/d": "1"})


def test_a_store_inside_the_repository_is_left_out(repo):
    repo.commit({"a": "1"})
    assert {snapshot(repo.path, repo / "dogged/checkpoints/goal") for _ in range(2)} == {repo.git("write-tree")}


def test_concurrent_calls_agree(repo, store):
    repo.write({f"file{n}": str(n) for n in range(50)})
    with ThreadPoolExecutor(4) as pool:
        trees = set(pool.map(lambda _: snapshot(repo.path, store), range(8)))
    assert trees == {tree_by_git(repo)}


@pytest.mark.parametrize("part", [".", "objects", "states"])
def test_a_pruned_or_damaged_store_is_rebuilt(repo, store, part):
    tree = snapshot(repo.write({"a": "1"}).path, store)
    shutil.rmtree(store.with_name("all.contents") / part)
    assert snapshot(repo.path, store) == tree
    restore(repo.write({"a": "22"}).path, store, tree)
    assert repo.files() == {"a": "1"}


def test_outside_git_it_needs_no_subprocess_and_leaves_dependencies_alone(project, store, no_subprocesses):
    tree = snapshot(project.write({"a": "1"}).path, store)
    restore(project.write({"a": "2", "node_modules/b": "2"}).path, store, tree)
    assert project.files() == {"a": "1", "node_modules/b": "2"}


def test_an_ignored_folder_is_a_project_of_its_own(repo, store):
    side = repo.write({".gitignore": "side/\n", "a": "1"}).folder("side/deep").write({"b": "1"})
    tree = snapshot(side.path, store)
    repo.write({"a": "2", "side/deep/b": "2"})
    assert [change.path for change in restore(side.path, store, tree).changes] == ["b"]


def test_a_repository_that_is_made_above_the_folder_shifts_no_path(project, store):
    inner = project.write({"a": "1"}).folder("inner").write({"b": "1"})
    tree = snapshot(inner.path, store)
    project.init()
    assert restore(inner.path, store, tree).changes == ()


def test_goals_share_what_they_keep(repo, store):
    def size():
        return sum(file.stat().st_size for file in store.parent.rglob("*") if file.is_file())

    snapshot(repo.write({"data": os.urandom(100_000).hex()}).path, store)
    first = size()
    for number in range(5):
        snapshot(repo.write({"a": str(number)}).path, store.with_name(f"goal{number}"))
    assert size() < 1.1 * first


def test_too_many_files_are_refused_with_the_cause(project, store, monkeypatch):
    monkeypatch.setattr(looking.Policy.__init__, "__defaults__", (*looking.Policy.__init__.__defaults__[:-1], 2))
    with pytest.raises(FilesError, match="has over 2 files"):
        snapshot(project.write(dict.fromkeys("abc", "")).path, store)
