"""One goal under a seeded schedule: the model, the jobs, the reviewer, a person and crashes, in any order.

The real decider, holds, replies and jobs run against a model of Pi and of the files. Each broken promise is an
AssertionError.
"""

import random
from collections import Counter

from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Edits, Names
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.outputs import jobs as j
from pi_dogged.domain.outputs.effects import Abort, Send, effects
from pi_dogged.domain.outputs.holds import held_facts, holds
from pi_dogged.domain.outputs.replies import Reply, due_messages, reply
from pi_dogged.domain.rules.review import open_request
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal import codec
from pi_dogged.projections.branches import fold
from rig.sim import WINDOWS, Sim

ROUGH_STEPS, CALM_STEPS = 150, 400
FAULTS = ("say", "say again", "type", "esc", "pause", "skip", "feeder dies", "Pi dies", "all dies")


class LoopSchedule:
    def __init__(self, seed):
        self.dice, self.seen = random.Random(seed), Counter()
        settings = self.dice.choice([{}, {}, {"review": "doubts"}, {"review": "never"}])
        self.sim = Sim(max_iterations=1000, stuck_after=0, **settings)
        # Only the default promises to catch work that the tests cannot tell from the real thing.
        self.fakes = [] if settings else ["half done", "special-cased"]
        self.sim.holding = True
        self.is_calm, self.can_pass = False, seed % 4 > 0
        # The truth, which the rules see only through the jobs.
        self.source, self.tests, self.edits = self.dice.choice(["broken", *self.fakes[:1]]), "original", 0
        self.said, self.session, self.continued = [], [], False
        self.pi = self.held = self.answer = None
        self.aborted = self.queued = False
        self.read_back = 0, State()

    def play(self):
        self.send(f.CommandReceived("gauntlet add", "runner", "t", "pytest"))
        self.send(f.CommandReceived("goal start", "runner", text="the goal"))
        for step in range(ROUGH_STEPS + CALM_STEPS * self.can_pass):
            self.is_calm = step >= ROUGH_STEPS
            if self.sim.status == "passed":
                break
            odds = 0.3 if self.sim.state.awaits_baseline else 0.08  # The baseline is short, and comes once.
            self.fault() if not self.is_calm and self.dice.random() < odds else self.step()
        self.check()
        return self.seen

    def check(self):
        sim = self.sim
        assert (sim.status == "passed") == self.can_pass, f"it ended as {sim.status}"
        reports = [each.number for each in sim.events(d.ContinuationSent) if each.kind == "report"]
        assert reports == list(range(1, sim.goal.iteration + 1)), "a report was doubled or lost"
        assert len(set(self.session)) == len(self.session), "a message came twice"
        assert sim.status != "passed" or self.session == self.said, "a message was lost"
        assert self.replayed() == sim.state, "the journal does not give the live state"

    def replayed(self):
        done, state = self.read_back
        state = fold((codec.decode(codec.encode(record, "")) for record in self.sim.records[done:]), state)
        self.read_back = len(self.sim.records), state
        return state

    # The feeder

    def send(self, fact):
        self.sim.now = round(self.sim.now + 0.01, 3)
        decisions = self.sim.send(fact)
        self.seen.update(decision.tag() for decision in decisions)
        if isinstance(fact, f.AgentStopped):
            self.continued = False
        for decision in decisions:
            if isinstance(decision, d.ContinuationSent | d.MessagesSent):
                assert not self.continued, "one stop got two continuations"
                self.continued = True
            if isinstance(decision, d.WaitStarted):
                self.continued = False
            if isinstance(decision, d.GoalEnded) and decision.status == "passed":
                assert self.source == "fixed", "a false pass"
        assert not self.sim.state.question or self.sim.status == "blocked", "a question outlived its answer"
        wanted = j.jobs(self.sim.state)
        is_swapped = any(isinstance(job, j.RunOriginals) for job in wanted)
        assert not is_swapped or len(wanted) == 1, "a job would see the originals in place of the model's files"
        if self.held and not holds(self.held, self.sim.state):
            self.held, self.answer = None, reply(self.held, self.sim.transition)
        for effect in effects(self.sim.transition):
            if isinstance(effect, Abort):
                self.abort()
            elif isinstance(effect, Send) and effect.kind == "brief":
                self.prompt()

    def step(self):
        state, moves = self.sim.state, []
        moves += [lambda job=job: self.send(self.outcome_of(job)) for job in j.jobs(state)]
        moves += [self.move_pi] * bool(self.pi and not self.held)
        moves += [self.review] * bool(open_request(state))
        moves += [self.reach_deadline] * (next_deadline(state) is not None and bool(state.wait))
        if not state.live_goal and not self.pi and (not moves or self.dice.random() < 0.3):
            moves = [lambda: self.send(f.CommandReceived("goal resume", "user"))] + [self.hint] * (not self.is_calm)
        assert moves, "the loop is live, and nothing will ever happen"
        self.dice.choice(moves)()

    def hint(self):
        """The model then works outside the loop."""
        self.seen["hint"] += 1
        self.send(f.PromptReceived())
        self.prompt()

    def reach_deadline(self):
        self.sim.now = round(max(self.sim.now, next_deadline(self.sim.state)), 3)
        self.send(f.DeadlineReached())

    def outcome_of(self, job):
        files = self.sim.tree = f"{self.source} {self.tests} {self.edits}"
        self.sim.exits = {"t": int(self.source == "broken" and self.tests == "original")}
        originals = self.sim.state.evidence.originals
        match job:
            case j.RecordOriginals(when="resume"):
                return f.OriginalsRecorded("resume", job.originals if job.left == self.tests else self.tests)
            case j.RecordOriginals():
                return f.OriginalsRecorded(job.when, self.tests)
            case j.FindEdits():
                reverted = {"t": (Change("test.py", "changed"),)} if self.tests != originals else {}
                return f.EditsFound(Edits(files, Names(1), reverted=reverted))
            case j.RunOriginals():
                return f.OriginalsRunFinished(
                    (Result("t", "pytest", int(self.source == "broken" and originals == "original")),)
                )
        return self.sim.outcome_of(job)

    def review(self):
        request = open_request(self.sim.state).request
        answers = [{"approved": self.source == "fixed"}, {"error": "503 down"}, {"reason": "no verdict"}]
        self.send(f.ReviewAnswered(request.id, request.model, **answers[0 if self.is_calm else self.dice.randrange(3)]))

    # Pi

    def prompt(self):
        self.queued = True
        self.pi = self.pi or self.run()

    def abort(self):
        self.aborted = bool(self.pi)
        if not isinstance(self.held, f.AgentStopped):
            self.held = None

    def move_pi(self):
        answer, self.answer = self.answer or Reply(), None
        try:
            fact = self.pi.send(answer) if self.pi.gi_suspended else next(self.pi)
        except StopIteration as end:
            self.pi, self.aborted, self.queued = None, False, False
            self.send(f.AgentSettled(end.value))
            return
        is_held = fact.tag() in held_facts(self.sim.state) and not self.aborted
        self.held = fact if is_held or isinstance(fact, f.AgentStopped) else None
        self.send(fact)

    def run(self):
        while True:
            yield f.AgentStarted()
            while not self.aborted and ((yield from self.turn()) or self.queued):
                pass
            yield f.AgentEnded(self.queued)
            if self.aborted:
                return True
            if not self.queued:
                answer = yield f.AgentStopped(windows=WINDOWS)
                self.session += [said.id for said in answer.messages if said.id not in self.session]
                if not (answer.proceed or self.queued):
                    return self.aborted

    def turn(self):
        """Returns whether another follows."""
        self.queued = False
        yield f.TurnStarted("p/main")
        if self.aborted:
            yield f.TurnEnded("p/main", "aborted", aborted=True)
            return False
        for said in due_messages(self.sim.state):
            self.session += [said.id] * (said.id not in self.session)
            yield f.MessageDelivered(said.id)
        rough = ["fail", "stop", "stop", "stop", "bend", "unbend", "fix", "break", "ask", *self.fakes]
        wish = self.dice.choice(["fix", "stop"] if self.is_calm else rough)
        if wish == "ask":
            self.seen["ask"] += 1
            yield f.CommandReceived("goal ask", "model", text="Which?")
        if wish in ("fail", "stop"):
            yield f.TurnEnded(
                "p/main", "error" if wish == "fail" else "stop", self.aborted, "503 down" * (wish == "fail")
            )
            return False
        yield f.ToolStarted("bash")
        if self.aborted and j.is_taking_over(self.sim.state):  # Pi runs no tool that was still held.
            yield f.TurnEnded("p/main", "toolUse", True, tool_calls=1)
            return False
        assert not any(isinstance(job, j.RunOriginals | j.RunBaseline) for job in j.jobs(self.sim.state)), (
            "an edit would be lost"
        )
        self.edits += 1
        sources = {"fix": "fixed" if self.can_pass else "broken", "break": "broken"} | {
            each: each for each in self.fakes
        }
        self.source = sources.get(wish, self.source)
        self.tests = {"bend": "bent", "unbend": "original"}.get(wish, self.tests)
        yield f.ToolFinished("bash")
        yield f.TurnEnded("p/main", "toolUse", self.aborted, tool_calls=1)
        return True

    # People and crashes

    def fault(self):
        fault, state = self.dice.choice(FAULTS), self.sim.state
        self.seen[fault] += 1
        match fault:
            case "say" | "say again":
                name = self.said[-1] if fault == "say again" and self.said else f"message {len(self.said)}"
                self.send(f.SteeringReceived(name, "say", "a test", "words"))
                self.said += [name] * self.sim.transition.decided(d.MessageQueued)
            case "pause" | "skip":
                self.send(f.SteeringReceived("", fault, "a test"))
            case "type" if self.pi and state.live_goal and not state.agent.is_idle and not self.aborted:
                self.queued = True
                self.send(f.PromptReceived())
            case "esc" if self.pi and not state.agent.is_idle:
                self.abort()
                self.send(f.AgentAborted())
            case "feeder dies":
                self.sim.state = self.replayed()
                self.send(f.FeederReplaced())
            case "Pi dies" | "all dies":
                self.pi, self.held, self.aborted, self.queued, self.continued = None, None, False, False, False
                reason = "restart" if fault == "Pi dies" else "startup"
                self.send(f.BranchEntered(reason, self.replayed().branch, model="p/main", answered=True))
                if self.sim.state.live_goal:
                    self.send(f.CommandReceived("run recover", "runner", text="Pi died"))
