"""A scratch DOGGED_HOME whose journal a test writes by hand, and `dogged` pointed at it."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

from click.testing import CliRunner

from pi_dogged.cli.main import main
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter

START = 1_800_000_000


def opening(goal="Fix it", goal_id="g1"):
    return [f.SessionOpened(cwd="/project"), f.BranchEntered("startup", answered=True), d.GoalStarted(goal_id, goal)]


def turns(count):
    return [f.TurnEnded(tokens=10)] * count


class Machine:
    def __init__(self, root, url=""):
        self.home = Home(root, root / "agent", root / "dogged")
        self.env = {"HOME": str(root), "DOGGED_HOME": str(self.home.root), "DOGGED_TEAM_URL": url}

    def write(self, stream, events, at=START):
        """An event a second, each with a Pi entry named for its time."""
        with Journal(self.home.journal) as journal:
            writer = StreamWriter(journal, stream)
            for time, event in enumerate(events, start=at + writer.place.version):
                writer.write(event, time, (f"e{time - START}",))
            writer.commit()

    def sql(self, script, path=None):
        with closing(sqlite3.connect(path or self.home.journal)) as database:
            database.executescript(script)

    def dogged(self, *arguments):
        return CliRunner().invoke(main, arguments, env=self.env, catch_exceptions=False)

    def json(self, *arguments, code=0):
        done = self.dogged(*arguments, "--json")
        assert done.exit_code == code, done.output
        return [json.loads(line) for line in done.stdout.splitlines()]

    def one(self, *arguments, code=0):
        (line,) = self.json(*arguments, code=code)
        return line

    def sync(self):
        counts = self.one("sync")
        return counts["pushed"], counts["pulled"]

    def first_problem(self, *arguments):
        problem = self.one("verify", *arguments, code=1)["problems"][0]
        return tuple(problem[key] for key in ("kind", "position", "session", "version", "type"))

    def spawn(self, *arguments):
        return self.python("-m", "pi_dogged.cli", *arguments)

    def python(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [sys.executable, *arguments], env={"PATH": os.environ["PATH"], **self.env}, text=True, **pipes
        )
