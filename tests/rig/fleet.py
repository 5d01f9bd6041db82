"""A submitter and workers with homes of their own, around one bare repository and one database."""

import contextlib
import itertools
import subprocess

import psutil

from rig.batches import branches_of
from rig.waiting import wait_until
from rig.world import DOGGED


class Fleet:
    def __init__(self, world, url, lease="4s"):
        self.world, self._lease, self._numbers = world, lease, itertools.count()
        self.remote = world.root / "remote.git"
        world.env["DOGGED_TEAM_URL"] = url
        world.commit_all()
        world.git("clone", "-q", "--bare", ".", self.remote)

    def start_worker(self, *arguments, remote=None, wait=True):
        home = self.world.root / f"worker{next(self._numbers)}"
        self.world.model.configure(home / ".pi/agent", dollars_a_million=1000)
        log = home / "log"
        with log.open("w") as output:
            command = [*DOGGED, "worker", "--remote", remote or self.remote, "--lease", self._lease, *arguments]
            env = self.world.env | {"HOME": str(home)}
            worker = self.world.spawn(*command, env=env, cwd=home, stdout=output, stderr=subprocess.STDOUT)
        worker.log, worker.home = log, home
        if wait:
            self.await_log(worker, "is ready")
        return worker

    def await_log(self, worker, text):
        wait_until(lambda: text in worker.log.read_text(), lambda: f"{text!r} in: {worker.log.read_text()}", 90)

    def processes_of(self, worker):
        return [each for each in self.world.processes() if _home_of(each) == str(worker.home)]

    def submit_command(self, plan, *arguments):
        return [
            *DOGGED,
            "batch",
            self.world.write("../plan.md", plan),
            "--team",
            "--remote",
            self.remote,
            "--json",
            *arguments,
        ]

    @property
    def refs(self):
        return branches_of(self.world, "-C", self.remote)


def _home_of(process):
    with contextlib.suppress(psutil.Error):
        return process.environ().get("HOME")
    return None
