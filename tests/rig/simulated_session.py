"""Sessions at made-up times. The facts are invented; the decisions and the journal are the real ones."""

import itertools
from zlib import crc32

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Check, Result, StartingFiles
from pi_dogged.domain.outputs.jobs import Inspect, Pin, jobs
from pi_dogged.domain.state.agent import Stopped, Working
from pi_dogged.infra.journal.writer import StreamWriter

EVENING = 1_780_351_200  # 2026-06-01 22:00 UTC.
MODEL = "acme/large"


def failing(excerpt="boom", seconds=10):
    return {"exit_code": 1, "excerpt": excerpt, "fingerprint": str(crc32(excerpt.encode())), "seconds": seconds}


def timing_out(seconds=300):
    return {"exit_code": None, "timed_out": True, "seconds": seconds}


def passing(excerpt="ok", seconds=10):
    return {"exit_code": 0, "excerpt": excerpt, "seconds": seconds}


class SimulatedSession:
    def __init__(self, journal, session="night", cwd="/srv/shop", mode="rpc", **settings):
        self.journal, self.session, self.time = journal, session, EVENING
        self._opening = f.SessionOpened(cwd=cwd, mode=mode, supervised=mode == "rpc")
        self._settings = Settings(evidence=False, **settings)
        self._numbers = itertools.count(1)
        self._writer = None
        self.open()

    @property
    def state(self):
        return self._writer.state

    def records(self):
        self._writer.commit()
        return list(self.journal.session_records(self.session))

    def see(self, fact, after=0, entry=False):
        self.time += after
        entries = (f"{crc32(str(next(self._numbers)).encode()):08x}",) if entry else ()
        self._writer.observe(fact, self.time, entries)

    def open(self, reason="startup", after=0):
        """Start a Pi process, on the branch where the last one left off."""
        before = self._writer
        if before:
            before.commit()
        self._writer = StreamWriter(self.journal, f"{self.session}/{next(self._numbers)}")
        self.see(self._opening, after)
        self.see(f.SettingsLoaded(self._settings))
        self.go_to(before.state if before else self.state, reason)

    def go_to(self, state, reason="tree"):
        self.see(
            f.BranchEntered(reason, state.branch, leaf=state.agent.leaf, model=MODEL, answered=state.agent.answered)
        )

    def crash(self, after=0):
        self.see(f.SessionClosed("died", will_restart=True), after)
        self.open("restart", after=2)
        self.see(f.CommandReceived("run recover", "runner", text="Pi was killed by SIGKILL"))

    def plan(self, *checks, protect=()):
        checks = tuple(Check(each, f"make {each}") if isinstance(each, str) else each for each in checks)
        self.see(f.SeedRead(checks, protect))

    def command(self, verb, text=""):
        self.see(f.CommandReceived(verb, text=text), entry=True)
        for job in jobs(self.state):
            if isinstance(job, Pin):
                self.see(f.FilesPinned(dict.fromkeys(job.globs, "pin"), starting_files=StartingFiles("start")))

    def work(self, seconds=60, turns=1, tokens=1000, cost=0.5):
        """One run of the agent, up to the checks."""
        if not isinstance(self.state.agent.phase, Working):
            self.see(f.AgentStarted())
        for turns_left in reversed(range(turns)):
            self.see(f.TurnStarted(self.state.agent.model))
            if turns_left:
                self.see(f.ToolStarted("bash"))
                self.see(f.ToolFinished("bash"))
            ended = f.TurnEnded(self.state.agent.model, tool_calls=min(turns_left, 1), tokens=tokens, cost=cost)
            self.see(ended, seconds / turns, entry=True)
        self.see(f.AgentEnded())

    def run_checks(self, results=None, tampered=(), tests_changed=(), inputs=None, most=None):
        """`results` has each check's result, or a list with one for each attempt. The others pass."""
        tree = f"tree{next(self._numbers)}"
        while (todo := jobs(self.state)) and most != 0:
            job = todo[0]
            if isinstance(job, Inspect):
                self.see(f.FilesInspected(tree, inputs or {}, tampered, tests_changed))
                continue
            given = (results or {}).get(job.name, passing())
            fields = dict(given[job.attempt - 1] if isinstance(given, list) else given)
            seconds = fields.pop("seconds")
            result = Result(job.name, job.command, duration_ms=int(seconds * 1000), inputs=job.inputs, **fields)
            self.see(f.CheckFinished(result), seconds)
            most = most and most - 1

    def stop(self):
        self.see(f.AgentStopped(), entry=True)
        if isinstance(self.state.agent.phase, Stopped):
            self.see(f.AgentSettled(), entry=True)

    def iterate(self, results=None, work=None, **files):
        self.work(**(work or {}))
        self.run_checks(results, **files)
        self.stop()

    def outage(self, seconds, error="503 Service Unavailable"):
        """Every request fails until the time is up."""
        end = self.time + seconds
        self.see(f.AgentStarted())
        while self.time < end:
            self.see(f.TurnStarted(self.state.agent.model))
            self.see(f.TurnEnded(self.state.agent.model, "error", error=error), 1, entry=True)
            self.see(f.AgentEnded())
            self.see(f.AgentStopped())
            self.see(f.AgentStarted())
            self.see(f.DeadlineReached(), next_deadline(self.state) - self.time + 0.001)
