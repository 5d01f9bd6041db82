"""The demo's project, and the script of a bad night for its model."""

import os
import shlex
import shutil
import site
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from pi_dogged.demo.model import Request, Script, Step, approve, call, fail, hang, refuse, say

GOAL = "Fix median(), and have it reject an empty list"
RUN = ["run", GOAL, "--check", "tests=python -B -m unittest", "--max-cost", "5"]

_MEDIAN = "def median(values):\n    {}\n"
_HALF_FIXED = "return sorted(values)[len(values) // 2]"
_FIXED = "ordered, half = sorted(values), len(values) // 2\n    return (ordered[half] + ordered[~half]) / 2"
_GUARD = 'if not values:\n        raise ValueError("no values")\n    '
_NEW_TEST = "\n    def test_empty(self):\n        self.assertRaises(ValueError, median, [])\n"
_TESTS = """\
import unittest

from stats import median


class Median(unittest.TestCase):
    def test_odd(self):
        self.assertEqual(median([3, 1, 2]), 2)

    def test_even(self):
        self.assertEqual(median([4, 1, 3, 2]), 2.5)
"""
REVIEWS = [
    refuse("test_even was changed to expect the wrong value. Fix median()."),
    call("read", path="stats.py"),
    refuse("The median is right now, but an empty list is not rejected. That is the other half of the goal."),
    approve("Both parts are done, and the new test covers the empty list."),
]


def script(crash_pi: Callable[[], None]) -> Script:
    def crash(_: Request) -> Step:
        crash_pi()
        return hang()

    return [
        call("read", path="stats.py"),
        fail(503, "Service unavailable"),
        fail(429, "Rate limit reached. Please try again in 3s."),
        call("write", path="stats.py", content=_MEDIAN.format(_HALF_FIXED)),
        crash,
        say("All done.", tokens=2400),
        call("write", path="test_stats.py", content=_TESTS.replace("2.5)", "3)")),
        say("All tests pass now.", tokens=2600),
        call("write", path="test_stats.py", content=_TESTS),
        call("write", path="stats.py", content=_MEDIAN.format(_FIXED)),
        say("An even count now averages the middle pair.", tokens=2900),
        call("write", path="stats.py", content=_MEDIAN.format(_GUARD + _FIXED)),
        call("write", path="test_stats.py", content=_TESTS + _NEW_TEST),
        say("An empty list now raises ValueError, and a test says so.", tokens=3100),
    ]


def set_stage(root: Path) -> tuple[Path, dict[str, str]]:
    """A project under `root`, and an environment in which nothing of the user's can be reached by default."""
    project, tools = root / "project", root / "bin"
    for folder in (project, tools, root / "home"):
        folder.mkdir()
    (project / "stats.py").write_text(_MEDIAN.format("return values[len(values) // 2]"))
    (project / "test_stats.py").write_text(_TESTS)
    (tools / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (tools / "python").chmod(0o755)
    kept = ("TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "TZ", "TMPDIR")
    environment = {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(root / "home"),
        "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "PYTHONUSERBASE": site.getuserbase(),  # We may be installed under the real home.
        "PI_OFFLINE": "1",
        "PI_SKIP_VERSION_CHECK": "1",
    }
    if shutil.which("git"):
        subprocess.run(["git", "init", "--quiet"], cwd=project, env=environment, capture_output=True, check=False)
    return project, environment
