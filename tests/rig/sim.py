"""The rules alone, on a simulated clock: Pi, the shell and the files are a few lines of data."""

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.decide import decide, next_deadline
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Result, StartingFiles
from pi_dogged.domain.inputs import command_parser, restore_request
from pi_dogged.domain.outputs import jobs as j
from pi_dogged.domain.outputs.replies import reply
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.rules.baseline import is_excused
from pi_dogged.domain.rules.review import open_request
from pi_dogged.domain.state.agent import Continuing, Working
from pi_dogged.domain.state.evolve import evolve
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.projections import restores

START = 1_780_000_000.0
WINDOWS = {"p/main": 100, "p/spare": 100, "q/large": 1000}


class Sim:
    def __init__(self, *, session="s", answered=True, can_ask=False, **settings):
        self.stream, self.now, self.state, self.records = f"{session}/1", START, State(), []
        # What the jobs find. A check exits with its command's number, unless `exits` says otherwise.
        self.exits, self.output, self.tree, self.inputs, self.tampered = {}, "", "tree", "inputs", ()
        self.other_files, self.newest = "", 0
        self.background, self.inherited, self.tests = (), None, None
        self.edits, self.originals_exit, self.unproven_with_originals = f.EditsFound(), 0, {}
        self.need_change, self.commit = None, f.CommitChecked()
        self.approves = True  # None leaves the review open, for the test to answer.
        self.limits, self.holding, self.report = {}, False, None
        self.send(f.SessionOpened(can_ask=can_ask))
        self.send(f.SettingsLoaded(Settings(**settings)))
        self.send(f.BranchEntered("startup", model="p/main", answered=answered))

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

    def send(self, fact):
        self._append(fact)
        decisions = decide(self.state, fact)
        for decision in decisions:
            self._append(decision)
        self.transition = Transition(fact, tuple(decisions), self.state)
        self.report = reply(f.AgentStopped(), self.transition).report or self.report
        while not self.holding and (
            due := [job for job in j.jobs(self.state) if not isinstance(job, j.AwaitBackground)]
        ):
            decisions += self.send(self.outcome_of(due[0]))
        if not self.holding and self.approves is not None and (stage := open_request(self.state)):
            decisions += self.send(f.ReviewAnswered(stage.request.id, stage.request.model, self.approves, "why"))
        return decisions

    def type(self, line):
        command, _, arguments = line[1:].partition(" ")
        fact = command_parser.typed(command, arguments)
        if fact.verb == "goal restore":
            records = (record for record in self.records if record.event.tag() in restores.TAGS)
            self.send(restores.look_up(records, self.goal, restore_request.parse(fact.text).goal))
        return self.send(fact)

    def call(self, action, **parameters):
        return self.send(command_parser.called({"action": action, **parameters}))

    def start_goal(self, **checks):
        for name, command in (checks or {"t": 1}).items():
            self.type(f"/gauntlet add {name} {command}")
        self.type("/goal the goal")
        return self

    def turn(self, **fields):
        if not isinstance(self.state.agent.phase, Working):
            self.send(f.AgentStarted())
        self.send(f.TurnStarted(self.state.agent.model))
        if fields.get("tool_calls"):
            self.send(f.ToolStarted("bash"))
        return self.send(f.TurnEnded(**{"model": self.state.agent.model} | fields))

    def stop(self):
        """Pi's steps from the last turn of a run."""
        decisions = self.send(f.AgentEnded())
        if self.holding or self.state.active_gauntlet:
            return decisions
        if not self.state.agent.aborting:
            decisions += self.send(f.AgentStopped(windows=WINDOWS, limits=self.limits))
        continuing = isinstance(self.state.agent.phase, Continuing)
        return decisions + self.send(f.AgentStarted() if continuing else f.AgentSettled(self.state.agent.aborting))

    def reply(self, *, after_a_tool=False, tokens=100):
        decisions = self.turn(stop_reason="toolUse", tool_calls=1) if after_a_tool else []
        return decisions + self.turn(tokens=tokens, cost=tokens / 1000) + self.stop()

    def fail(self, error="503 down", **fields):
        return self.turn(stop_reason="error", error=error, **fields) + self.stop()

    def fail_and_let_pi_retry(self, error, **fields):
        decisions = self.turn(stop_reason="error", error=error, **fields) + self.send(f.AgentEnded())
        return decisions + self.send(f.RetryStarted(WINDOWS, self.limits)) + self.send(f.AgentStarted())

    def use_tool(self, call="c", result="r", duration_ms=5):
        """One turn, with one call. Returns only what was decided on the call itself."""
        if not isinstance(self.state.agent.phase, Working):
            self.send(f.AgentStarted())
        self.send(f.TurnStarted())
        decisions = self.send(f.ToolStarted("bash", f"{call}:"))
        if not decisions:
            decisions = self.send(f.ToolFinished("bash", duration_ms, digest=f"{call}:{result}"))
        self.send(f.TurnEnded(tool_calls=1))
        return decisions

    def pass_time(self, seconds):
        end, decisions = self.now + seconds, []
        while (deadline := next_deadline(self.state)) is not None and deadline <= end:
            self.now = max(self.now, deadline)
            fired = self.send(f.DeadlineReached())
            assert fired, "a deadline that decides nothing would spin the feeder"
            decisions += fired
        self.now = end
        return decisions

    def sit_out_wait(self):
        return self.pass_time(next_deadline(self.state) - self.now)

    def outcome_of(self, job):
        match job:
            case j.Compare():
                return f.FilesCompared(job.checkpoint)
            case j.Count():
                return f.FilesCounted(dict.fromkeys(job.globs, 1))
            case j.Pin():
                return f.FilesPinned(
                    dict.fromkeys(job.globs, "pin"), starting_files=StartingFiles(self.tree, self.other_files)
                )
            case j.Inspect():
                inputs = {name: self.inputs for name, _ in job.inputs}
                return f.FilesInspected(
                    self.tree,
                    inputs,
                    self.tampered if job.pins else (),
                    background=self.background if job.background else (),
                    other_files=self.other_files if job.snapshot else None,
                    newest=self.newest,
                )
            case j.RecordOriginals():
                return f.OriginalsRecorded(job.when, "originals", inherited=self.inherited)
            case j.RunBaseline():
                return f.BaselineCheckFinished(self.outcome_of(job.check).result)
            case j.CheckCommit():
                return self.commit
            case j.FindEdits():
                return self.edits
            case j.RunOriginals():
                results = tuple(Result(check.name, check.command, self.originals_exit) for check in job.checks)
                return f.OriginalsRunFinished(results, self.unproven_with_originals)
            case j.RunNewTests():
                return f.NewTestsRunFinished(need_change=self.need_change)
            case j.RunCheck():
                code = self.exits[job.name] if job.name in self.exits else int(job.command)
                code = code.pop(0) if isinstance(code, list) else code
                details = {"excerpt": self.output, "fingerprint": self.output, "inputs": job.inputs, "duration_ms": 500}
                result = Result(job.name, job.command, code, code is None, **details, tests=job.tests and self.tests)
                return f.CheckFinished(replace(result, excused=job.allow_failing and is_excused(result)))
            case j.PreviewRestore(restore=asked):
                edited = () if self.tree in asked.known else ("mine.txt",)
                return f.RestorePreviewed(asked.label, self.tree, edited=edited, dry_run=asked.dry_run)
        saved, self.tree = self.tree, job.restore.tree
        return f.FilesRestored(job.restore.label, saved, step=job.restore.step)

    def _append(self, event):
        number = len(self.records) + 1
        self.records.append(Record(self.stream, number, self.now, event, position=number))
        self.state = evolve(self.state, self.records[-1])


def kinds(decisions):
    return [decision.tag() for decision in decisions]
