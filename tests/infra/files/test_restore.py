import errno
import os
import re
import shutil
import time

import pytest

from pi_dogged.domain.files.changes import Change
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import disk, looking
from rig.checkpoints import preview, restore, snapshot


def test_files_come_back_and_the_restore_can_be_undone(repo, store):
    tree = snapshot(repo.commit({"a": "1", "b": "1"}).write({"c": "1"}).path, store)
    (repo.write({"a": "2", "new/deep/d": "2"}) / "c").unlink()
    restored = restore(repo.path, store, tree)
    assert repo.files() == {"a": "1", "b": "1", "c": "1"}
    assert not (repo / "new").exists()
    assert restored.changes == (Change("a", "changed"), Change("c", "added"), Change("new/deep/d", "deleted"))
    restore(repo.path, store, restored.saved)
    assert repo.files() == {"a": "2", "b": "1", "new/deep/d": "2"}


def test_the_sessions_folder_survives_and_paths_are_relative_to_it(repo, store):
    tree = snapshot(repo.folder("sub").path, store)
    restored = restore(repo.write({"a": "", "sub/b": ""}) / "sub", store, tree)
    assert restored.changes == (Change("../a", "deleted"), Change("b", "deleted"))
    assert (repo / "sub").is_dir()


def test_files_ignored_now_or_then_are_never_touched(repo, store):
    repo.write({".gitignore": ".env\nout/\n", ".env": "secret", "out/x": "built", "notes": "old"})
    tree = snapshot(repo.path, store)
    repo.write({".gitignore": "notes\n*.log\n", "notes": "new", "run.log": "log"})
    expected = {**repo.files(), ".gitignore": ".env\nout/\n"}
    restored = restore(repo.path, store, tree)
    assert repo.files() == expected
    assert (restored.changes, restored.blocked) == ((Change(".gitignore", "changed"),), ("notes",))


def test_modes_come_back_and_a_private_file_stays_private(repo, store):
    (repo.write({"run": "1", "plain": "1", "private": "1"}) / "run").chmod(0o755)
    tree = snapshot(repo.path, store)
    repo.write({"private": "2"})
    for name, mode in {"run": 0o644, "plain": 0o755, "private": 0o600}.items():
        (repo / name).chmod(mode)
    restore(repo.path, store, tree)
    assert [(repo / name).stat().st_mode & 0o777 for name in ["run", "plain", "private"]] == [
        0o755,
        0o644,
        0o600,
    ]


def test_files_folders_and_symlinks_swap_both_ways(repo, store):
    (repo.commit({"file": "1", "folder/a": "1", "plain": "1"}) / "link").symlink_to("plain")
    before, tree = repo.files(), snapshot(repo.path, store)
    shutil.rmtree(repo / "folder")
    for name in ["file", "link", "plain"]:
        (repo / name).unlink()
    (repo.write({"file/a": "2", "folder": "2", "link": "2"}) / "plain").symlink_to("nowhere")
    repo.folder("file/empty")
    after = repo.files()
    saved = restore(repo.path, store, tree).saved
    assert repo.files() == before
    restore(repo.path, store, saved)
    assert repo.files() == after


@pytest.mark.parametrize(("rules", "expected"), [("", {"sub/a": "1"}), ("sub", {"sub": "-> ../outside"})])
def test_nothing_is_written_through_a_symlinked_folder(repo, scratch, store, rules, expected):
    tree = snapshot(repo.commit({"sub/a": "1"}).path, store)
    outside = scratch.folder("outside").write({"a": "theirs"})
    shutil.rmtree(repo / "sub")
    (repo.write({".git/info/exclude": rules}) / "sub").symlink_to("../outside")
    restore(repo.path, store, tree)
    assert (repo.files(), outside.files()) == (expected, {"a": "theirs"})


def test_a_folder_of_ignored_files_is_not_replaced_by_a_file(repo, store):
    tree = snapshot(repo.write({".gitignore": "*.log", "x": "1"}).path, store)
    (repo / "x").unlink()
    assert restore(repo.write({"x/run.log": "kept"}).path, store, tree).blocked == ("x",)
    assert repo.files()["x/run.log"] == "kept"


def test_line_endings_come_back_byte_for_byte(repo, store):
    repo.git("config", "core.autocrlf", "true")
    files = {"crlf": "a\r\n", "lf": "a\n", "mixed": "a\r\nb\n", ".gitattributes": "* text=auto eol=crlf\n"}
    tree = snapshot(repo.commit(files).path, store)
    restore(repo.write({"crlf": "a\n", "lf": "a\r\n", "mixed": ""}).path, store, tree)
    assert repo.files() == files


def test_edits_in_submodules_and_nested_repositories_are_restored(repo, scratch, store):
    scratch.folder("library").init().commit({"a": "1"})
    repo.git("submodule", "add", "../library", "module")
    repo.folder("nested").init().write({"b": "1", ".gitignore": "*.log"})
    before, tree = repo.files(), snapshot(repo.path, store)
    repo.write({"module/a": "2", "nested/b": "2", "nested/c": "2", "nested/run.log": "2"})
    assert len(restore(repo.path, store, tree).changes) == 3
    assert repo.files() == {**before, "nested/run.log": "2"}
    shutil.rmtree(repo / "module")
    restore(repo.path, store, tree)
    assert repo.files()["module/a"] == "1"


def test_odd_names_come_back(repo, store, name_that_is_not_utf8):
    tree = snapshot(repo.write({name_that_is_not_utf8: "1"}).path, store)
    restored = restore(repo.write({name_that_is_not_utf8: "2", ":(top)*": ""}).path, store, tree)
    assert restored.changes == (Change(":(top)*", "deleted"), Change("caf\\xe9.py", "changed"))
    assert repo.files() == {name_that_is_not_utf8: "1"}


def test_nothing_is_touched_when_the_store_was_pruned(repo, store):
    tree = snapshot(repo.write({"a": "1"}).path, store)
    shutil.rmtree(store.parent)
    with pytest.raises(FilesError, match="gone or incomplete, so no file was touched"):
        restore(repo.write({"a": "2"}).path, store, tree)
    assert repo.files() == {"a": "2"}


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")


@pytest.mark.parametrize("has_commit", [True, False])
def test_what_was_only_staged_survives_a_reset_and_a_gc(repo, store, has_commit):
    if has_commit:
        repo.commit({"a": "committed"})
    repo.write({"a": "staged", "sub/z": "staged too"}).git("add", "-A")
    repo.git("write-tree")  # So that the folders could be borrowed too.
    tree = snapshot(repo.path, store)
    repo.git("reset", "--hard")
    collect_garbage(repo)
    restore(repo.write({"a": "2"}).path, store, tree)
    assert repo.files() == {"a": "staged", "sub/z": "staged too"}


def test_what_was_stashed_or_committed_and_then_dropped_survives(repo, store):
    snapshot(repo.commit({"a": "start", "b": "start"}).path, store)
    repo.commit({"a": "committed"}).write({"b": "stashed"}).git("stash")
    repo.git("stash", "pop")
    tree = snapshot(repo.path, store)
    repo.git("reset", "--hard", "HEAD~")
    collect_garbage(repo)
    restore(repo.path, store, tree)
    assert repo.files() == {"a": "committed", "b": "stashed"}


def test_what_was_only_staged_in_a_submodule_survives_and_its_history_is_borrowed(repo, scratch, store, monkeypatch):
    monkeypatch.setattr(looking, "_BORROW_OVER", 0)
    scratch.folder("library").init().commit({"a": "1", "big": os.urandom(50_000).hex()})
    repo.git("submodule", "add", "../library", "module")
    module = repo.folder("module").write({"a": "staged"})
    module.git("add", "a")
    tree = snapshot(repo.path, store)
    assert sum(file.stat().st_size for file in store.parent.rglob("*") if file.is_file()) < 20_000
    module.git("reset", "--hard")
    collect_garbage(module)
    restore(repo.path, store, tree)
    assert repo.files()["module/a"] == "staged"


@pytest.mark.parametrize(("borrows_over", "left"), [(10**6, {"z": "committed"}), (0, {"z": "2"})])
def test_only_a_large_project_depends_on_the_commit_that_it_started_on(repo, store, monkeypatch, borrows_over, left):
    monkeypatch.setattr(looking, "_BORROW_OVER", borrows_over)
    tree = snapshot(repo.commit({"z": "committed"}).path, store)
    repo.write({"z": "2"}).git("commit", "--amend", "-am", "another")
    collect_garbage(repo)
    restored = restore(repo.write({"b": "2"}).path, store, tree)
    assert (repo.files(), restored.left_out) == (left, () if borrows_over else ("z",))


def test_a_preview_touches_nothing_and_leaves_out_what_cannot_come_back(repo, store):
    tree = snapshot(repo.write({"a": "1", "gone": "1", "notes": "1", "out/x": "1"}).path, store)
    (repo / "gone").unlink()
    shutil.rmtree(repo / "out")
    before = repo.write({"a": "2", "new": "2", "out": "2", ".git/info/exclude": "notes\nout"}).files()
    found = preview(repo.path, store, tree)
    assert repo.files() == before
    assert found.changes == (Change("a", "changed"), Change("gone", "added"), Change("new", "deleted"))
    assert found.changes == restore(repo.path, store, tree).changes


def test_a_preview_names_as_edited_what_is_both_later_and_in_no_known_tree(repo, store):
    start = snapshot(repo.path, store)
    last = snapshot(repo.write({"judged": "1", "touched": "1", "edited": "1"}).path, store)
    ended = (repo.write({"unjudged": "1"}) / "unjudged").stat().st_ctime
    time.sleep(0.02)  # The grain of the file system's clock.
    repo.write({"touched": "1", "mine": "1"}).edit_keeping_size_and_mtime("edited")
    assert preview(repo.path, store, start, [last], ended).edited == ("edited", "mine")
    assert preview(repo.path, store, start, [last]).edited == ("edited", "mine", "unjudged")


def test_only_a_hash_is_taken_for_a_snapshot(repo, store):
    with pytest.raises(FilesError, match="'HEAD' is not the hash of a checkpoint"):
        restore(repo.path, store, "HEAD")


def test_a_failure_part_way_names_the_tree_that_undoes_it(repo, store, monkeypatch):
    def disk_full(file, *rest, write=disk.write):
        if file.name == "a":
            raise OSError(errno.ENOSPC, "No space left on device", "a")
        write(file, *rest)

    tree = snapshot(repo.write({"a": "1"}).path, store)
    repo.write({"a": "2", "b": "2"})
    with monkeypatch.context() as patch:
        patch.setattr(disk, "write", disk_full)
        with pytest.raises(FilesError, match=r"part-way \(a: No space left on device\)") as failure:
            restore(repo.path, store, tree)
    restore(repo.path, store, re.search(r"[0-9a-f]{40}", str(failure.value))[0])
    assert repo.files() == {"a": "2", "b": "2"}
