"""The rules alone, on a simulated clock: Pi, the shell and the files are a few lines of data."""

from pi_dogged.domain import facts as f
from pi_dogged.domain import grammar
from pi_dogged.domain import jobs as j
from pi_dogged.domain.answers import answer
from pi_dogged.domain.branch import Baseline, Result
from pi_dogged.domain.decide import decide, next_deadline
from pi_dogged.domain.effects import Batch
from pi_dogged.domain.events import Record
from pi_dogged.domain.evolve import evolve
from pi_dogged.domain.settings import Settings
from pi_dogged.domain.state import State

START = 1_780_000_000.0
WINDOWS = {"p/main": 100, "p/spare": 100, "q/large": 1000}


class Sim:
    def __init__(self, *, session="s", answered=True, can_ask=False, **settings):
        self.stream, self.now, self.state, self.records = f"{session}/1", START, State(), []
        # What the jobs find. A check exits with its command's number, unless `exits` says otherwise.
        self.exits, self.output, self.tree, self.inputs, self.tampered = {}, "", "tree", "inputs", ()
        self.limits, self.holding, self.report = {}, False, None
        self.tell(f.SessionOpened(can_ask=can_ask))
        self.tell(f.SettingsLoaded(Settings(**settings)))
        self.tell(f.BranchEntered("startup", model="p/main", answered=answered))

    @property
    def goal(self):
        return self.state.branch.goal

    @property
    def status(self):
        return self.state.status

    @property
    def wait_s(self):
        return self.state.wait.until - self.now

    def events(self, kind):
        return [record.event for record in self.records if isinstance(record.event, kind)]

    def tell(self, fact):
        self._append(fact)
        decisions = decide(self.state, fact)
        for decision in decisions:
            self._append(decision)
        self.batch = Batch(fact, tuple(decisions), self.state)
        self.report = answer(f.AgentStopped(), self.batch).report or self.report
        while not self.holding and (due := j.jobs(self.state)):
            decisions += self.tell(self.outcome_of(due[0]))
        return decisions

    def type(self, line):
        command, _, arguments = line[1:].partition(" ")
        return self.tell(grammar.typed(command, arguments))

    def call(self, action, **parameters):
        return self.tell(grammar.called({"action": action, **parameters}))

    def start_goal(self, **checks):
        for name, command in (checks or {"t": 1}).items():
            self.type(f"/gauntlet add {name} {command}")
        self.type("/goal the goal")
        return self

    def turn(self, **fields):
        if self.state.run.phase != "working":
            self.tell(f.AgentStarted())
        self.tell(f.TurnStarted(self.state.run.model))
        if fields.get("tool_calls"):
            self.tell(f.ToolStarted("bash"))
        return self.tell(f.TurnEnded(self.state.run.model, **fields))

    def stop(self):
        """Pi's steps from the last turn of a run."""
        decisions = self.tell(f.AgentEnded())
        if self.holding:
            return decisions
        if not self.state.run.aborting:
            decisions += self.tell(f.AgentStopped(windows=WINDOWS, limits=self.limits))
        continuing = self.state.run.phase == "continuing"
        return decisions + self.tell(f.AgentStarted() if continuing else f.AgentSettled(self.state.run.aborting))

    def reply(self, *, after_a_tool=False, tokens=100):
        decisions = self.turn(stop_reason="toolUse", tool_calls=1) if after_a_tool else []
        return decisions + self.turn(tokens=tokens, cost=tokens / 1000) + self.stop()

    def fail(self, error="503 down"):
        return self.turn(stop_reason="error", error=error) + self.stop()

    def pass_time(self, seconds):
        end, decisions = self.now + seconds, []
        while (deadline := next_deadline(self.state)) is not None and deadline <= end:
            self.now = max(self.now, deadline)
            fired = self.tell(f.DeadlineReached())
            assert fired, "a deadline that decides nothing would spin the feeder"
            decisions += fired
        self.now = end
        return decisions

    def sit_out_wait(self):
        return self.pass_time(next_deadline(self.state) - self.now)

    def outcome_of(self, job):
        match job:
            case j.Pin():
                return f.FilesPinned(dict.fromkeys(job.globs, "pin"), baseline=Baseline(self.tree, "tests"))
            case j.Inspect():
                inputs = {name: self.inputs for name, _ in job.inputs}
                return f.FilesInspected(self.tree, inputs, self.tampered if job.pins else ())
            case j.RunCheck():
                code = self.exits.get(job.name, int(job.command))
                code = code.pop(0) if isinstance(code, list) else code
                details = {"excerpt": self.output, "fingerprint": self.output, "inputs": job.inputs, "duration_ms": 500}
                return f.CheckFinished(Result(job.name, job.command, code, code is None, **details))
        return f.FilesRestored(job.label, saved="saved")

    def _append(self, event):
        number = len(self.records) + 1
        self.records.append(Record(self.stream, number, self.now, event, position=number))
        self.state = evolve(self.state, self.records[-1])


def kinds(decisions):
    return [decision.tag() for decision in decisions]
