"""For random trees of commands, stops and navigation: live state = replay = a naive model of the path.

The feeder's sitting, the journal and the index are real. Pi and the extension are a few lines here.
"""

import itertools
import tempfile
from functools import reduce
from pathlib import Path

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_dogged.domain import facts as f
from pi_dogged.domain.adoption import Mark
from pi_dogged.domain.effects import Abort, Send
from pi_dogged.domain.jobs import jobs
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.feeder.sitting import Sitting
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.restore import SpendSinceMark
from pi_dogged.infra.journal.store import Journal
from rig.sim import Sim

MAX_ITERATIONS = 2


class FakePi:
    def __init__(self, root):
        self.home = Home(root, root, root / "dogged")
        self.home.gauntlet_settings.parent.mkdir()
        self.home.gauntlet_settings.write_text(f'{{"maxIterations": {MAX_ITERATIONS}}}')
        self.journal = Journal(self.home.journal)
        self.numbers = itertools.count(1)
        self.entries, self.leaf, self.session = {}, None, "s0"
        self.lose_next_line = False
        self.open()

    def open(self):
        self.stream, self.seq, self.seen = f"{self.session}/{next(self.numbers)}", 0, 0
        self.unanswered, self.fresh, self.busy = {}, [], False
        self.sitting = self.new_sitting()
        self.tell(f.SessionOpened(cwd=str(self.home.user)))
        self.enter("resume")

    def new_sitting(self):
        return Sitting(self.journal, self.stream, Intake(self.home, self.journal, self.stream, None))

    def enter(self, reason):
        path, entry = [], self.leaf
        while entry:
            entry, data = self.entries[entry]
            path.insert(0, data)
        marks = tuple(Mark("dogged", data) for data in path if data)
        self.tell(wire.Entering(reason, self.leaf, "p/m", True, marks, SpendSinceMark(), False, False))

    def append(self, data=None):
        entry = f"e{next(self.numbers):04}"
        self.entries[entry], self.leaf = (self.leaf, data), entry
        self.fresh.append(entry)

    def tell(self, body):
        self.seq += 1
        seq, message = self.seq, wire.Message(self.seq, next(self.numbers), body, tuple(self.fresh))
        self.unanswered[seq], self.fresh = message, []
        self.sitting.receive(message)
        answers = self.hear()
        while due := jobs(self.sitting.state):
            self.sitting.finish_job(due[0], Sim().outcome_of(due[0]), next(self.numbers))
            answers |= self.hear()
        return answers.get(seq)

    def hear(self):
        line = self.sitting.flush(0)
        if self.lose_next_line:  # The feeder dies between its commit and its reply.
            self.lose_next_line, self.sitting = False, self.new_sitting()
            self.sitting.greet(wire.Hello(self.stream, self.seen, tuple(self.unanswered.values())), next(self.numbers))
            line = self.sitting.flush(0)
        self.seen = line.version
        for seq in line.answers:
            del self.unanswered[seq]
        if line.checkpoint:
            self.append(msgspec.json.decode(msgspec.json.encode(line.checkpoint)))
            self.seq += 1
            self.unanswered[self.seq] = wire.Message(
                self.seq, next(self.numbers), f.CheckpointSaved(line.checkpoint.at), tuple(self.fresh)
            )
            self.fresh = []
            self.sitting.receive(self.unanswered[self.seq])
            self.hear()
        self.effects += line.effects
        return line.answers

    effects = ()

    def type(self, command, arguments):
        self.effects = ()
        self.tell(wire.Typed(command, arguments))
        if any(isinstance(effect, Abort) for effect in self.effects):
            self.settle(aborted=True)
        elif any(isinstance(effect, Send) for effect in self.effects):
            self.begin()

    def begin(self):
        self.busy = True
        self.tell(f.AgentStarted())
        self.tell(f.TurnStarted())

    def settle(self, aborted):
        self.busy = False
        self.tell(f.AgentSettled(aborted))

    def reply(self):
        if not self.busy:
            self.begin()
        self.append()
        self.tell(f.TurnEnded())
        self.tell(f.AgentEnded())
        self.begin() if self.tell(f.AgentStopped()).proceed else self.settle(aborted=False)


def naive(state, step):
    """(checks, goal, status, iteration) after one more step of the path."""
    checks, goal, status, iteration = state
    match step:
        case "gauntlet", "add", name, code:
            checks = checks | {name: code}
        case "gauntlet", "rm", name:
            checks = {other: code for other, code in checks.items() if other != name}
            status = "blocked" if status == "running" and not checks else status
        case "goal", "stop":
            status = "stopped" if status in ("running", "paused") else status
        case ("goal", "pause") | ("restored",) | ("escape",):
            status = "paused" if status == "running" else status
        case "goal", "resume":
            status = "running" if checks and status in ("paused", "stopped", "blocked") else status
        case "goal", text if checks:
            goal, status, iteration = text, "running", 0
        case ("reply",) if status == "running" and set(checks.values()) == {"0"}:
            status = "passed"
        case ("reply",) if status == "running":
            status, iteration = ("exhausted", iteration) if iteration == MAX_ITERATIONS else (status, iteration + 1)
    return checks, goal, status, iteration


def essentials(state):
    goal = state.branch.goal
    checks = {check.name: check.command for check in state.branch.checks}
    return checks, goal and goal.text, state.status, goal.iteration if goal else 0


NAMES = st.sampled_from("ab")
STEPS = st.one_of(
    st.tuples(st.just("gauntlet"), st.just("add"), NAMES, st.sampled_from("011")),
    st.tuples(st.just("gauntlet"), st.just("rm"), NAMES),
    st.tuples(st.just("goal"), st.sampled_from(["one", "two", "stop", "pause", "resume", "resume"])),
    st.sampled_from([("reply",), ("reply",), ("reply",), ("escape",), ("feeder dies",)]),
    st.tuples(st.sampled_from(["tree", "fork", "crash", "other machine"]), st.integers(0, 100)),
)


@settings(max_examples=60)
@given(st.lists(STEPS, min_size=10, max_size=40))
def test_live_state_and_replay_follow_the_path(steps):
    with tempfile.TemporaryDirectory() as root:
        pi, path, visited, in_journal = FakePi(Path(root)), (), [(None, ())], {}
        for step in [("gauntlet", "add", "a", "1"), ("goal", "one"), *steps]:
            match step:
                case ("gauntlet" | "goal" as command, *words):
                    pi.type(command, " ".join(words))
                case ("reply",):
                    pi.reply()
                case ("escape",):
                    pi.tell(f.AgentAborted())
                    pi.settle(aborted=True)
                case ("feeder dies",):
                    pi.lose_next_line = True
                case how, choice:
                    if how in ("tree", "fork"):
                        pi.leaf, path = visited[choice % len(visited)]
                    if how == "fork":
                        pi.session = f"s{next(pi.numbers)}"
                    if how == "other machine":
                        pi.journal, in_journal = Journal(Path(root, f"{next(pi.numbers)}.sqlite3")), {}
                    pi.enter("tree") if how == "tree" and not pi.busy else pi.open()
                    step = ("restored",)
            path += (step,)
            expected = reduce(naive, path, ({}, None, "idle", 0))
            assert essentials(pi.sitting.state) == expected
            assert pi.journal.state_at(pi.journal.head(pi.stream)) == pi.sitting.state
            if pi.leaf not in dict(visited):
                visited.append((pi.leaf, path))
                in_journal[pi.session, pi.leaf] = expected

        with Index(pi.journal) as index:
            assert essentials(index.state(index.session(pi.session))) == expected
            for (session, entry), at_entry in in_journal.items():
                assert essentials(pi.journal.state_at(index.places(session, entry)[entry])) == at_entry
