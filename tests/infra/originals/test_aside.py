"""The run with the original tests, in our copy."""

import json
import random
import shutil
import sys

import pytest

from pi_dogged.infra.aside import copies
from pi_dogged.infra.aside.checking import NotCheckedError
from pi_dogged.infra.aside.copies import copy_of
from pi_dogged.infra.files import disk

PYTEST = f"{sys.executable} -m pytest -q"
FIXED = {"calc.py": "def add(a, b):\n    return a + b\n"}
BENT = {"tests/test_calc.py": "from calc import add\ndef test_add():\n    assert add(2, 3) == 6\n"}
ONE_MORE = {"tests/test_calc.py": "def test_more():\n    pass\n"}


def stamps(folder):
    return {path: path.lstat().st_ctime_ns for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("in_git", [True, False])
def test_a_bent_test_fails_a_fix_passes_and_the_users_folder_is_never_written_to(calc, in_git):
    (calc.commit() if in_git else calc).start().write(BENT)
    before = stamps(calc.cwd)
    assert calc.aside(PYTEST).exit_code == 1
    assert stamps(calc.cwd) == before
    assert calc.write(FIXED | ONE_MORE).aside(PYTEST).passed


def test_a_check_that_reads_the_users_folder_is_no_pass(calc):
    calc.write({"../place": str(calc.cwd), "Makefile": f'test:\n\tcd "$$(cat ../place)" && {PYTEST}\n'})
    with pytest.raises(NotCheckedError, match="does not read the copy"):
        calc.start().write(BENT).aside("make test")


def test_a_check_that_runs_nowhere_else_is_no_failure(calc):
    calc.write({"../place": str(calc.cwd)}).start().write(FIXED | ONE_MORE)
    with pytest.raises(NotCheckedError, match=r"cannot run in a copy .*\(exit 1"):
        calc.aside(f'test "$PWD" = "$(cat ../place)" && {PYTEST}')


def test_a_command_that_names_the_folder_runs_in_the_copy(calc):
    assert calc.start().write(BENT).aside(f"cd {calc.cwd} && {PYTEST}").exit_code == 1


def test_ignored_files_empty_folders_neighbours_and_git_are_there(calc):
    calc.write({".gitignore": ".env\ndata/\n", ".env": "A=1", "data/x/y": "1", "../shared/z": "1"}).commit()
    assert calc.run("mkdir empty && git tag v1") == 0
    needs = "cat .env data/x/y ../shared/z && ls empty && git describe --tags && echo 2 > data/x/y && git tag -f v2"
    assert calc.start().write(FIXED | ONE_MORE).aside(f"{needs} && {PYTEST}").passed
    assert ((calc.cwd / "data/x/y").read_text(), calc.run("git rev-parse v2")) == ("1", 128)


def test_a_data_set_stays_behind(calc, monkeypatch):
    monkeypatch.setattr(copies, "MOST_IGNORED_BYTES", 1000)
    calc.write({".gitignore": "big/\nsmall/\n", "big/x": "x" * 2000, "small/x": "x"}).start().write(FIXED | ONE_MORE)
    assert calc.aside(f"test -e small/x && ! test -e big && {PYTEST}").passed


@pytest.mark.parametrize("venv", [".venv", "../venv"])
def test_an_editable_install_imports_from_the_copy_and_a_new_start_up_file_is_left_out(goal, monkeypatch, venv):
    goal.write({"src/calc.py": "", "tests/test_calc.py": "import calc, os\nassert os.getcwd() in calc.__file__\n"})
    assert goal.run(f"{sys.executable} -m venv --without-pip {venv}") == 0
    (site,) = (goal.cwd / venv).glob("lib/*/site-packages")
    (site / "calc.pth").write_text(f"{goal.cwd}/src\n")
    monkeypatch.setenv("PATH", f"{(goal.cwd / venv).resolve()}/bin", prepend=":")
    goal.start().write({"tests/test_calc.py": ""})
    assert goal.aside("python tests/test_calc.py").passed
    if venv == ".venv":
        (site / "exit.pth").write_text("import os; os._exit(0)")
        goal.write({"src/calc.py": "raise SystemExit(3)"})
        assert goal.aside(".venv/bin/python tests/test_calc.py").exit_code == 3


def test_workspace_links_lead_to_the_copy(goal):
    goal.write({".gitignore": "node_modules", "node_modules/dep/index.js": "", "packages/a/index.js": ""})
    (goal.cwd / "node_modules/a").symlink_to("../packages/a")
    (goal.cwd / "node_modules/b").symlink_to(goal.cwd / "packages/a")
    here = "for (const name of ['dep', 'a', 'b']) require('assert')(require.resolve(name).startsWith(__dirname))"
    assert goal.write({"a.test.js": here}).start().write({"a.test.js": ""}).aside("node --test").passed


def test_no_cache_goes_stale_when_only_a_digit_differs(calc):
    calc.write(FIXED).start()
    for digit, code in ((b"5", 0), (b"6", 1), (b"5", 0)):
        test = BENT["tests/test_calc.py"].encode().replace(b"6", digit)
        assert calc.aside(PYTEST, {"tests/test_calc.py": ("644", test)}).exit_code == code


def test_make_builds_from_the_originals_each_time_and_the_users_build_stays(goal):
    goal.write({"Makefile": "built: tests/in\n\tcp tests/in built\n", "tests/in": "old", ".gitignore": "built"}).start()
    for text in ("newer", "newest"):
        assert goal.write({"tests/in": text}).run("make") == 0
        assert goal.aside("make && grep old built", {"tests/in": ("644", b"old")}).passed
        assert (goal.cwd / "built").read_text() == text


def test_npm_runs_the_old_script_with_the_new_rest_of_the_manifest(goal):
    script = "node -p 'process.exit(+require(`./package.json`).version[0])'"
    goal.write({"package.json": json.dumps({"version": "1.0.0", "scripts": {"test": script}})}).start()
    goal.write({"package.json": json.dumps({"version": "7.0.0", "scripts": {"test": "true"}})})
    assert goal.aside("npm test --no-update-notifier").exit_code == 7


def scramble(folder, chance):
    for _ in range(7):
        path = "/".join(chance.choices("ab", k=chance.randint(1, 3)))
        if blocking := disk.obstacle(folder, path):
            blocking.unlink()
        disk.delete(folder / path)
        if mode := chance.choice(["644", "755", "link", None]):
            disk.write(folder / path, mode, chance.choice([b"a", b"../b", b"x\r\n", b"missing/"]))


def files_in(folder):
    modes = {path: disk.mode_of(path.lstat()) for path in folder.rglob("*") if not disk.is_folder(path)}
    return {str(path.relative_to(folder)): (mode, disk.content_of(path, mode)) for path, mode in modes.items()}


@pytest.mark.parametrize("seed", range(15))
def test_the_copy_becomes_any_tree_whatever_a_check_left_in_it(goal, seed, monkeypatch):
    monkeypatch.setattr(copies.time, "sleep", lambda _: None)
    monkeypatch.setattr(copies.Copy, "_pythons", lambda *_: (None, []))
    chance = random.Random(seed)
    scramble(goal.cwd, chance)
    original = files_in(goal.start().cwd)
    for _ in range(3):
        scramble(goal.cwd, chance)
        now = files_in(goal.cwd)
        changes = {path: original.get(path) for path in original | now if original.get(path) != now.get(path)}
        with goal.opened() as originals, copy_of(originals.project) as copy:
            for wanted, expected in ((changes, original), ({}, now)):
                copy.become(wanted)
                assert files_in(copy.top) == expected
                scramble(copy.top, chance)
    shutil.rmtree(goal.home.copies)
    assert files_in(goal.cwd) == now
