"""One odd file blocks nothing, and what could not be saved is never deleted."""

import os

import pytest

from pi_dogged.infra.files import disk, looking
from rig.checkpoints import opened, preview, restore, snapshot


def make_huge(file):
    with file.open("wb") as stream:
        stream.truncate(500_000_000)


@pytest.fixture
def unreadable(monkeypatch):
    """Root can read anything."""
    read, access = disk.content_of, os.access

    def content_of(path, mode):
        if "locked" in str(path):
            raise PermissionError
        return read(path, mode)

    monkeypatch.setattr(disk, "content_of", content_of)
    monkeypatch.setattr(os, "access", lambda path, mode: "locked" not in str(path) and access(path, mode))


def test_a_huge_file_stays_and_is_named_and_the_rest_is_restored(repo, store):
    start = snapshot(repo.commit({"a": "1"}).path, store)
    make_huge(repo.write({"a": "2", "b": "2"}) / "huge.bin")
    assert preview(repo.path, store, start).left_out == ("huge.bin",)
    done = restore(repo.path, store, start)
    assert ([change.path for change in done.changes], done.left_out) == (["a", "b"], ("huge.bin",))
    assert (repo / "huge.bin").stat().st_size == 500_000_000
    assert restore(repo.path, store, done.saved).left_out == ()
    assert (repo / "b").read_text() == "2"


def test_a_file_that_was_too_large_then_is_not_touched_now(repo, store):
    make_huge(repo / "data")
    start = snapshot(repo.write({"a": "1"}).path, store)
    assert restore(repo.write({"a": "2", "data": "small"}).path, store, start).left_out == ("data",)
    assert repo.files() == {"a": "1", "data": "small"}


def test_a_flood_of_files_takes_no_room_from_the_work_and_can_be_undone(repo, store, monkeypatch):
    monkeypatch.setattr(looking, "MOST_KEPT", 5 * 4096)
    start = snapshot(repo.commit({"src/a": "1"}).path, store)
    flooded = repo.write({"src/a": "the work" * 99, **{f"flood/{n}": f"n{n}" for n in range(50)}}).files()
    with opened(repo.path, store) as project:
        left_out = project.checkpoint().left_out
    assert (len(left_out) > 40, "src/a" in left_out) == (True, False)
    saved = restore(repo.path, store, start).saved
    assert repo.files() == {"src/a": "1"}
    restore(repo.path, store, saved)
    assert repo.files() == flooded


def test_what_cannot_be_read_is_left_alone(repo, store, unreadable):
    start = snapshot(repo.write({"a": "1"}).path, store)
    done = restore(repo.write({"a": "2", "locked.txt": "x", "locked/b": "y"}).path, store, start)
    assert (done.left_out, repo.files()) == (("locked", "locked.txt"), {"a": "1", "locked.txt": "x", "locked/b": "y"})


def test_a_name_that_only_changed_case_goes_back(repo, store):
    start = snapshot(repo.commit({"Read.me": "1", "Src/a": "1"}).path, store)
    (repo / "Read.me").rename(repo / "read.me")
    (repo / "Src").rename(repo / "src")
    saved = restore(repo.path, store, start).saved
    assert repo.files() == {"Read.me": "1", "Src/a": "1"}
    restore(repo.path, store, saved)
    assert repo.files() == {"read.me": "1", "src/a": "1"}
