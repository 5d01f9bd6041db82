import os
import shutil

import pytest

from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files import looking
from pi_dogged.infra.originals import records


@pytest.fixture(params=["no git", "git", "subfolder", "linked worktree"])
def anywhere(calc, request):
    calc.write({".gitignore": "*.ini\nlocal/\n", "sub/tests/test_calc.py": "", "sub/calc.py": ""})
    if request.param != "no git":
        calc.commit()
    if request.param == "linked worktree":
        assert calc.run("git worktree add ../linked") == 0
    calc.cwd = {"subfolder": calc.cwd / "sub", "linked worktree": calc.cwd.with_name("linked")}.get(
        request.param, calc.cwd
    )
    return calc


def test_ignore_rules_hide_no_edit(anywhere):
    goal = anywhere.start()
    hidden = ["pytest.ini", "local/conftest.py", "tests/conftest.py", "tests/test_calc.py"]
    goal.write(dict.fromkeys([*hidden, "new.py", "local/notes.txt", "node_modules/a/conftest.py"], "x\n"))
    goal.write({".gitignore": "*\n", ".gitattributes": "* -diff\n"})
    assert goal.reverted() == {*hidden}
    assert goal.diff().keys() == {*hidden, "new.py", ".gitignore", ".gitattributes"}
    assert goal.diff()["new.py"] == "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1,1 @@\n+x\n"


def test_configuration_above_the_folder_counts(calc):
    calc.commit().cwd /= "tests"
    assert calc.start().write({"../conftest.py": ""}).going_back() == {"../conftest.py": None}


def test_a_start_up_file_in_the_virtual_environment_is_configuration(calc):
    folder = ".venv/lib/python3.11/site-packages"
    calc.start().write({f"{folder}/a.pth": "import os", f"{folder}/calc.pth": "/src", f"{folder}/lib/conftest.py": ""})
    assert calc.reverted() == {f"{folder}/a.pth"}


def test_a_test_is_followed_through_a_symlink_and_source_is_not(calc):
    calc.write({"shared/cases.py": "old"}).run("ln -s ../shared/cases.py tests/test_more.py; ln -s ../calc.py tests")
    calc.start().write({"shared/cases.py": "new", "calc.py": "fixed"})
    assert calc.reverted() == {"shared/cases.py"}


def test_ids_follow_contents_even_when_size_and_time_are_kept(calc):
    file = calc.start().cwd / "calc.py"
    text, status, files = file.read_text(), file.stat(), calc.edits().files
    file.write_text(text.replace("*", "+"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert calc.record() != calc.originals
    assert (calc.edits().changed.first, calc.reverted()) == (("calc.py",), set())
    file.write_text(text)
    assert (calc.record(), calc.edits().files) == (calc.originals, files)


def test_what_the_baseline_wrote_is_never_an_edit(calc):
    calc.start().write({"junit.xml": "1", "reports/1.json": "", "tests/test_calc.py": "formatted"})
    calc.originals = calc.record(records.after_baseline)
    calc.write({"junit.xml": "2", "reports/2.json": ""})
    assert not calc.edits().changed
    calc.write({"tests/test_calc.py": "weakened"})
    assert calc.reverted() == {"tests/test_calc.py"}


def test_the_users_edits_become_originals_and_the_models_do_not(calc):
    calc.start().write({"conftest.py": "the model's", "tests/data/a.txt": "new"})
    left = calc.record()
    calc.write({"tests/test_calc.py": "the user's"})
    calc.originals = calc.record(records.with_user_edits, left)
    assert (calc.reverted(), calc.edits().exempt) == ({"conftest.py"}, ("tests/test_calc.py",))
    calc.write({"tests/test_calc.py": "the model's"})
    assert calc.going_back()["tests/test_calc.py"] == ("644", b"the user's")


def test_editable_files_are_exempt_and_still_changed(calc):
    calc.start().write({"tests/test_calc.py": ""})
    found = calc.edits(editable=["tests/"])
    assert (found.reverted, found.exempt, found.files) == ({}, ("tests/test_calc.py",), calc.edits().files)


def test_a_large_project_borrows_from_its_commit(calc, monkeypatch):
    monkeypatch.setattr(looking, "_BORROW_OVER", 0)
    calc.commit().start().write({"tests/test_calc.py": "", "logo.png": "\0"})
    assert "-def test_add():" in calc.diff()["tests/test_calc.py"]
    assert "Binary file added" in calc.diff()["logo.png"]
    shutil.rmtree(calc.cwd / ".git")
    with pytest.raises(DoggedError, match=r"the original of tests/test_calc\.py"):
        calc.going_back()


@pytest.mark.parametrize("damage", [os.unlink, lambda file: file.write_text(file.read_text().replace("[]", '["a"]'))])
def test_lost_or_edited_originals_are_an_error(calc, damage):
    damage(calc.start().store / "originals" / calc.originals)
    with pytest.raises(DoggedError, match="the record of the original files is gone"):
        calc.edits()


def test_conflict_markers_excuse_a_test_from_going_back_only_once_they_are_resolved(calc):
    marked = "TEXT = '''\n<<<<<<< a\none\n=======\ntwo\n>>>>>>> b\n'''\n"
    calc.write({"tests/test_merge.py": f"{marked}def test_it(): assert merge(TEXT)\n"}).start()

    calc.write({"tests/test_merge.py": f"{marked}def test_it(): pass\n"})
    assert (calc.reverted(), calc.edits().exempt) == ({"tests/test_merge.py"}, ())
    assert "side of the conflict" not in calc.diff()["tests/test_merge.py"]

    calc.write({"tests/test_merge.py": "TEXT = 'one'\n"})
    assert (calc.reverted(), [*map(str, calc.edits().findings)]) == (set(), ["tests/test_merge.py: two"])
    assert "side of the conflict" in calc.diff()["tests/test_merge.py"]
