import json
import random
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pi_dogged.domain.files.changes import Change
from pi_dogged.infra.originals import api, moving

PYTEST = f"{sys.executable} -m pytest -q"
OWNER = """
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from pi_dogged.domain.files.changes import Change
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.originals import api
from pi_dogged.infra.process.reaper import Reaper

home, changes = Home.find(), tuple(Change(path, "changed") for path in sys.argv[3:])
reaper = Reaper() if sys.argv[2] == "reaper" else SimpleNamespace(if_killed=lambda _: nullcontext())
with api.swapped_in(Path.cwd(), home, home.store("goal"), sys.argv[1], changes, reaper):
    print("swapped", flush=True)
    input()
"""


def test_no_cache_goes_stale_when_only_a_digit_differs(calc):
    assert calc.start().run(PYTEST) == 1
    test = calc.cwd / "tests/test_calc.py"
    test.write_text(test.read_text().replace("5", "6"))
    shutil.rmtree(calc.cwd / "tests/__pycache__", ignore_errors=True)
    command = f"PYTHONPYCACHEPREFIX={calc.cwd.parent}/pyc {PYTEST}"
    assert calc.run(command) == 0
    with calc.swapped():
        assert calc.run(command) == 1
    assert calc.run(command) == 0


def test_make_rebuilds_in_both_directions(goal):
    goal.write({"Makefile": "built: tests/in\n\tcp tests/in built\n", "tests/in": "old", ".gitignore": "built"})
    goal.start().write({"tests/in": "newer"}).run("make")
    with goal.swapped([Change("tests/in", "changed")]):
        assert goal.run("make && grep old built") == 0
    assert goal.run("make && grep newer built") == 0


def test_npm_runs_the_old_script_with_the_new_rest_of_the_manifest(goal):
    script = "node -p 'process.exit(+require(`./package.json`).version[0])'"
    goal.write({"package.json": json.dumps({"version": "1.0.0", "scripts": {"test": script}})}).start()
    left = goal.write({"package.json": json.dumps({"version": "7.0.0", "scripts": {"test": "true"}})}).tree()
    with goal.swapped(command="npm test"):
        assert goal.run("npm test --no-update-notifier") == 7
    assert goal.tree() == left


def test_what_the_run_writes_is_undone_but_edits_to_source_stay(calc):
    left = calc.write({"tests/a.snap": "old"}).start().write({"tests/test_calc.py": "weak"}).tree()
    with pytest.raises(KeyboardInterrupt), calc.swapped():  # noqa: PT012
        calc.write({"tests/__snapshots__/b.snap": "", "tests/a.snap": "x", "tests/test_calc.py": "y", "calc.py": "z"})
        raise KeyboardInterrupt
    assert calc.tree() == left | {"calc.py": (left["calc.py"][0], b"z")}
    assert "test_calc.py, a.snap" in api.recover(calc.cwd, calc.home)
    assert [file.read_text() for file in calc.store.rglob("test_calc.py")] == ["y"]


def test_another_session_waits_for_the_swap_to_end(calc):
    calc.start().write({"tests/test_calc.py": "weak"})
    seen = []
    other = threading.Thread(target=lambda: seen.append(calc.reverted()))
    with calc.swapped():
        other.start()
        assert api.recover(calc.cwd, calc.home) is None
        assert "def test_add" in (calc.cwd / "tests/test_calc.py").read_text()
    other.join()
    assert seen == [{"tests/test_calc.py"}]


def scramble(goal, chance):
    for _ in range(7):
        path = goal.cwd.joinpath(*chance.choices("ab", k=chance.randint(1, 3)))
        if blocking := moving.obstacle(path):
            blocking.unlink()
        moving.delete(path)
        if mode := chance.choice(["644", "755", "400", "link", None]):
            moving.write(path, mode, chance.choice([b"a", b"../b", b"x\r\n", b"missing/"]))


@pytest.mark.parametrize("seed", range(40))
def test_a_swap_shows_the_originals_and_is_undone_exactly_wherever_it_stops(goal, seed, monkeypatch):
    monkeypatch.setattr(moving.time, "sleep", lambda _: None)
    chance = random.Random(seed)
    scramble(goal, chance)
    original = goal.start().tree()
    scramble(goal, chance)
    left, changes = goal.tree(), [Change(path, "changed") for path in goal.diff()]
    with goal.swapped(changes):
        assert files_of(goal.tree()) == files_of(original)
    assert goal.tree() == left
    assert api.recover(goal.cwd, goal.home) is None

    steps, replace = iter(range(chance.randint(0, 3))), moving.replace

    def failing_once(file, source):
        if next(steps, None) is None:
            monkeypatch.setattr(moving, "replace", replace)
            raise KeyboardInterrupt
        replace(file, source)

    monkeypatch.setattr(moving, "replace", failing_once)
    with suppress(KeyboardInterrupt), goal.swapped(chance.sample(changes, len(changes) // 2)):
        monkeypatch.setattr(moving, "replace", replace)
    assert goal.tree() == left


def files_of(tree):
    return {path: entry for path, entry in tree.items() if not entry[0].startswith("d")}


def killed_in_mid_swap(goal, reaper):
    goal.start().write({"tests/test_calc.py": "the model's", "conftest.py": "new"})
    left = goal.tree()
    command = [sys.executable, "-c", OWNER, goal.originals, reaper, "tests/test_calc.py", "conftest.py"]
    with subprocess.Popen(command, cwd=goal.cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        assert owner.stdout.readline() == b"swapped\n"
        assert not (goal.cwd / "conftest.py").exists()
        helpers = psutil.Process(owner.pid).children()
        owner.kill()
    while any(map(is_alive, helpers)):
        psutil.wait_procs(helpers, timeout=0.05)
    return left


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_after_a_kill_the_reaper_puts_the_files_back_and_the_user_is_told_once(calc):
    assert killed_in_mid_swap(calc, "reaper") == calc.tree()
    assert "back in place" in api.recover(calc.cwd / "tests", calc.home)
    assert api.recover(calc.cwd, calc.home) is None


def test_without_the_reaper_the_next_command_does_it_and_keeps_an_edit(calc):
    killed_in_mid_swap(calc, "none")
    calc.write({"tests/test_calc.py": "the user's"})
    said = subprocess.run([sys.executable, "-m", "pi_dogged.cli", "sessions"], cwd=calc.cwd, capture_output=True).stderr
    assert (calc.cwd / "conftest.py").read_text() == "new"
    assert (calc.cwd / "tests/test_calc.py").read_text() == "the user's"
    assert Path(re.search(r"The model's version is (\S+)\.", said.decode())[1]).read_text() == "the model's"
