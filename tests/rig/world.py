"""A scratch home, a scratch project and a scripted model, with a real Pi pointed at all three."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil

from pi_dogged.demo.model import ScriptedModel
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi import installation
from rig.rpc import Rpc
from rig.tui import Tui
from rig.waiting import wait_until

DOGGED = (sys.executable, "-m", "pi_dogged.cli")
MARK = "RIG_WORLD"


class World:
    def __init__(self, root, script, *, reviews=(), env=None, pi_retries=0, install=True):
        assert shutil.which("pi"), "These tests need a real Pi on PATH. Run them through scripts/test."
        self.root = Path(root).resolve()
        self.project = self.root / "project"
        self.project.mkdir(parents=True)
        agent = self.root / "home" / ".pi" / "agent"
        self.home = Home(self.root / "home", agent, agent / "dogged")
        self.model = ScriptedModel(script, reviews)
        self.model.configure(agent, pi_retries=pi_retries, dollars_a_million=1000)
        self.requests, self.reviews = self.model.requests, self.model.reviews
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home.user),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_WATCHDOG_BASE_DELAY_MS": "20",
            MARK: str(self.root),
            **(env or {}),
        }
        self._children = []
        if install:
            installation.install(self.home)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for child in self._children:
            child.communicate() if child.stdout and child.text_mode else child.wait()
        self.model.close()

    # Running things

    def spawn(self, *command, **options):
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        options = {"cwd": self.project, "env": self.env, "start_new_session": True, **defaults, **options}
        self._children.append(subprocess.Popen([str(part) for part in command], **options))
        return self._children[-1]

    def run(self, *command, timeout=60, **options):
        process = self.spawn(*command, **options)
        try:
            out, err = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise AssertionError(f"{command} did not end: {process.communicate()}") from None
        self._children.remove(process)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def pi(self, *arguments, **options):
        return self.run("pi", *arguments, **options)

    def pi_version(self):
        return tuple(map(int, self.pi("--version").stdout.split(".")))

    def dogged(self, *arguments, **options):
        return self.run(*DOGGED, *arguments, **options)

    def dogged_json(self, *arguments):
        done = self.dogged(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def rpc(self, *arguments):
        return Rpc(self, arguments)

    def tui(self, *command):
        return Tui(self, command or ("pi",))

    # Files

    def write(self, path, content):
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def configure(self, **pi_settings):
        file = self.home.agent / "settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | pi_settings))

    def git(self, *arguments):
        done = self.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit_all(self):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "start", "--allow-empty")

    def session_files(self):
        return sorted(self.home.agent.glob("sessions/*/*.jsonl"))

    # What happened

    def records(self, tag=None):
        if not self.home.journal.exists():
            return []
        with Journal(self.home.journal) as journal:
            return [record for record in journal.all_records() if tag in (None, record.event.tag())]

    def events(self, tag):
        return [record.event for record in self.records(tag)]

    def await_event(self, tag, count=1, timeout=30):
        return wait_until(lambda: self.events(tag)[count - 1 :], f"{count} × {tag}", timeout)[0]

    def await_requests(self, count):
        wait_until(lambda: len(self.requests) >= count, f"{count} requests")

    def replay(self, *arguments):
        (state,) = self.dogged_json("replay", *arguments)
        return state

    def processes(self, containing=""):
        """The live processes that this world gave rise to."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(MARK) == str(self.root) and containing in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def suspend(self):
        """Stop every process, as a closed lid would, and return them."""
        stopped = []
        while fresh := [process for process in self.processes() if process not in stopped]:
            for process in fresh:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.suspend()
                    stopped.append(process)
        return [process for process in stopped if process.is_running()]

    def await_process(self, containing):
        return wait_until(lambda: self.processes(containing), f"a process with {containing!r}")[0]

    def await_no_process(self, containing=""):
        wait_until(lambda: not self.processes(containing), f"the end of each process with {containing!r}")
