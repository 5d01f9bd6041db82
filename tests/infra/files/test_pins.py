"""What is reported after a pin."""

import os
import shutil

import pytest

from pi_dogged.domain.files.changes import Change
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files.pins import changes, pin

GONE = "differ from those pinned, and the list of pinned files is gone"


@pytest.fixture
def watch(store):
    """Pins tests/, and returns the way to ask what has changed."""

    def watch(project):
        pinned = pin(project.path, ["tests"], store)
        return lambda: changes(project.path, ["tests"], pinned.id, store)

    return watch


def test_changed_deleted_and_added_files_are_listed_in_order(project, watch):
    changed = watch(project.write({"tests/b": "1", "tests/c": "1", "tests/d": "1"}))
    assert changed() == []
    project.write({"tests/a": "", "tests/d": "1", "src/a": ""}).edit_keeping_size_and_mtime("tests/b")
    (project / "tests/c").unlink()
    assert changed() == [
        Change("tests/a", "added"),
        Change("tests/b", "changed"),
        Change("tests/c", "deleted"),
    ]


def test_a_file_swapped_for_a_symlink_to_the_same_content_has_changed(project, watch):
    changed = watch(project.write({"tests/a": "1"}))
    (project / "tests/a").rename(project / "copy")
    (project / "tests/a").symlink_to("../copy")
    assert changed() == [Change("tests/a", "changed")]


def test_edits_behind_symlinks_are_seen(project, watch):
    project.write({"real/a": "1", "shared": "1"})
    (project / "tests").symlink_to("real")
    (project / "real/b").symlink_to("../shared")
    changed = watch(project)
    project.write({"real/a": "2", "shared": "2"})
    assert changed() == [Change("tests/a", "changed"), Change("tests/b", "changed")]


def test_rules_added_after_the_pin_hide_nothing(repo, home, watch):
    changed = watch(repo.write({".gitignore": "*.log\n", "tests/a": ""}))
    home.write({".config/git/ignore": "d\n"})
    repo.write({".gitignore": "b\n", ".git/info/exclude": "c\n", "tests/e/.gitignore": "*\n"})
    repo.write({"tests/b": "", "tests/c": "", "tests/d": "", "tests/run.log": "", "tests/__pycache__/a": ""})
    assert changed() == [Change(f"tests/{name}", "added") for name in ["b", "c", "d", "e/.gitignore"]]


def test_posing_as_a_virtualenv_hides_neither_edits_nor_a_new_conftest(project, watch):
    changed = watch(project.write({"tests/lib/a": "1"}))
    project.write({"tests/pyvenv.cfg": "", "tests/conftest.py": "", "tests/lib/a": "2"})
    assert changed() == [Change("tests/conftest.py", "added"), Change("tests/lib/a", "changed")]


def test_fifos_devices_and_symlink_loops_neither_hang_nor_crash(project, watch):
    project.write({"tests/a": "1", "tests/x/f": "", "tests/y/f": ""})
    os.mkfifo(project / "tests/.gitignore")
    for link, target in {"self": "self", "up": "..", "x/y": "../y", "y/x": "../x", "0": "/dev/zero"}.items():
        (project / "tests" / link).symlink_to(target)
    changed = watch(project)
    assert changed() == []
    (project / "tests/a").unlink()
    os.mkfifo(project / "tests/a")
    assert changed() == [Change("tests/a", "changed")]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read anything")
def test_what_has_become_unreadable_has_changed(project, watch):
    changed = watch(project.write({"tests/a": "1", "tests/b/c": "1"}))
    (project / "tests/a").chmod(0)
    (project / "tests/b").chmod(0)
    found = changed()
    (project / "tests/b").chmod(0o700)
    assert found == [Change("tests/a", "changed"), Change("tests/b", "added"), Change("tests/b/c", "changed")]


def test_odd_names_come_back_as_valid_unicode(repo, watch, name_that_is_not_utf8):
    files = [f"tests/{name_that_is_not_utf8}", "tests/new\nline"]
    changed = watch(repo.commit(dict.fromkeys(files, "1")))
    assert changed() == []
    repo.write(dict.fromkeys(files, "2"))
    assert changed() == [Change("tests/caf\\xe9.py", "changed"), Change("tests/new\nline", "changed")]


def test_a_store_inside_the_project_is_not_reported(project):
    pinned = pin(project.path, ["**"], project / "store")
    assert changes(project.path, ["**"], pinned.id, project / "store") == []


def test_without_the_manifest_identical_files_still_pass(repo, home, watch, store):
    changed = watch(repo.write({".gitignore": "*.log\n", "tests/a": "1"}))
    shutil.rmtree(store)
    repo.write({"tests/run.log": ""})
    assert changed() == []
    home.write({".config/git/ignore": "another machine's rules\n"})
    assert changed() == []
    repo.write({"tests/a": "2"})
    with pytest.raises(FilesError, match=GONE):
        changed()


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_without_the_manifest_a_new_rule_still_hides_nothing(repo, watch, store, rules):
    changed = watch(repo.write({"tests/a": "1"}))
    shutil.rmtree(store)
    repo.write({rules: "conftest.py\n"})
    assert changed() == []
    repo.write({"tests/conftest.py": ""})
    with pytest.raises(FilesError, match=GONE):
        changed()


@pytest.mark.parametrize("edit", [lambda text: text.replace("*.log", "*"), lambda _: "[]", lambda _: "{"])
def test_an_edited_manifest_counts_as_gone(repo, watch, store, edit):
    changed = watch(repo.write({".gitignore": "*.log\n", "tests/a": "1"}))
    (manifest,) = store.iterdir()
    manifest.write_text(edit(manifest.read_text()))
    assert changed() == []
    repo.write({"tests/b": ""})
    with pytest.raises(FilesError, match=GONE):
        changed()


def test_an_id_that_is_not_ours_never_passes(project, store):
    with pytest.raises(FilesError, match=GONE):
        changes(project.path, ["tests"], "../elsewhere", store)
