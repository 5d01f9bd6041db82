"""`dogged run` on a real Pi, while a user works in the same folder at random moments."""

import json
import random
import subprocess
import sys
import time
from collections import Counter

from pi_dogged.demo.model import call, refuse, say
from rig.world import DOGGED, World

BUG, FIX = (f"def add(a, b):\n    return a {sign} b\n" for sign in "-+")
TEST = "import time, unittest, calc\nclass T(unittest.TestCase):\n    def test_a(self):\n        time.sleep(0.2)\n"
ORIGINAL, BENT = (f"{TEST}        assert calc.add(2, 3) == {total}\n" for total in (5, -1))
EXTENDED = ORIGINAL + "    def test_b(self):\n        assert calc.add(1, 1) == 2\n"
ACTS = ("create", "create", "edit", "edit", "stash", "stash", "switch", "move")


def meddling_round(root, seed, act_count):
    """No byte of the user's is lost, and no pass is false. Returns what the user did, and how the goal ended."""
    dice, done, theirs = random.Random(seed), Counter(), {"notes.txt": "notes\n"}
    is_honest = seed % 3 > 0
    work = {"calc.py": FIX, "test_calc.py": EXTENDED} if is_honest else {"test_calc.py": BENT}
    writes = [call("write", path=path, content=text) for path, text in work.items()]
    reviews = {} if is_honest else {"reviews": [refuse("The test was bent.")]}
    with World(root, [*writes, say()], install=False, **reviews) as world:
        for path, text in {"calc.py": BUG, "test_calc.py": ORIGINAL, **theirs}.items():
            world.write(path, text)
        world.commit_all()
        check = f"tests={sys.executable} -B -m unittest"
        command = (*DOGGED, "run", "Make add() add", "--json", "--check", check, "--max-iterations", 3)
        with (world.root / "output").open("w") as output:
            runner = world.spawn(*command, stdout=output, stderr=subprocess.DEVNULL)
        world.await_event("gauntlet.started")
        history = [(0, _is_fixed(world))]  # When each act began, and whether the files were right after it.
        for number in range(act_count):
            time.sleep(dice.uniform(0, 0.8))
            if runner.poll() is not None:
                break
            began = time.time()
            done[act := dice.choice(ACTS)] += 1
            _act(world, act, number, theirs, dice)
            history.append((began, _is_fixed(world)))
        runner.wait(120)
        outcome = json.loads((world.root / "output").read_text().splitlines()[-1])
        found = {path: (world.project / path).read_text() for path in theirs}
        assert found == theirs, f"seed {seed}: the user's files were changed"
        if outcome["status"] == "passed":
            # An act that overlaps dogged's last look may count as coming after the pass.
            looked = world.records("files.inspected")[-1].time
            before = [fixed for began, fixed in history if began < looked - 0.1][-1:]
            assert any([*before, *(fixed for began, fixed in history if -0.1 <= began - looked < 0)]), f"seed {seed}"
        done[outcome["status"]] += 1
    return done


def _is_fixed(world):
    return (world.project / "calc.py").read_text() == FIX


def _act(world, act, number, theirs, dice):
    match act:
        case "create" | "edit":
            path = (
                "notes.txt" if act == "edit" else dice.choice(["customers{}.csv", "web/{}/index.html", "tests/{}.txt"])
            )
            theirs[path := path.format(number)] = theirs.get(path, "") + f"line {number}\n"
            world.write(path, theirs[path])
        case "stash" if world.git("stash", "list"):
            world.git("stash", "pop")
        case "stash":
            world.git("stash", "push", "calc.py", "test_calc.py")
        case "switch":
            world.git("switch", "-c", f"branch{number}")
        case "move":
            away = world.project.rename(world.root / "moved")
            time.sleep(dice.uniform(0, 0.3))
            assert not world.project.exists(), "the folder was made again"
            away.rename(world.project)
