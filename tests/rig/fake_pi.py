"""A few lines in place of Pi and the extension, around a real feeder session and journal."""

import itertools

import msgspec

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.inputs.seed import Trust
from pi_dogged.domain.outputs.effects import Abort, Send
from pi_dogged.domain.outputs.jobs import jobs
from pi_dogged.domain.pi_session.live_entries import LiveEntry
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.feeder.session import Session
from pi_dogged.infra.config.home import Home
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
        self.feeder = self.new_feeder()
        self.send(f.SessionOpened(cwd=str(self.home.user)))
        self.enter("resume")

    def new_feeder(self):
        return Session(self.journal, self.stream, Intake(self.home, self.journal, self.stream, None))

    def enter(self, reason):
        path, entry = [], self.leaf
        while entry:
            entry, data = self.entries[entry]
            path.insert(0, data)
        entries = tuple(LiveEntry("", "custom", 0, "dogged", data) for data in path if data)
        self.send(wire.Entering(reason, self.leaf, "p/m", (LiveEntry("", "assistant"), *entries), Trust()))

    def append(self, data=None):
        entry = f"e{next(self.numbers):04}"
        self.entries[entry], self.leaf = (self.leaf, data), entry
        self.fresh.append(entry)

    def post(self, body):
        self.seq += 1
        message = wire.Message(self.seq, next(self.numbers), body, tuple(self.fresh))
        self.unanswered[self.seq], self.fresh = message, []
        self.feeder.receive(message)
        return self.seq

    def send(self, body):
        seq, answers = self.post(body), self.hear()
        while due := jobs(self.feeder.state):
            self.feeder.finish_job(due[0], Sim().outcome_of(due[0]), next(self.numbers))
            answers |= self.hear()
        return answers.get(seq)

    def hear(self):
        line = self.feeder.flush(0)
        if self.lose_next_line:  # The feeder dies between its commit and its reply.
            self.lose_next_line, self.feeder = False, self.new_feeder()
            self.feeder.greet(wire.Hello(self.stream, self.seen, tuple(self.unanswered.values())), next(self.numbers))
            line = self.feeder.flush(0)
        self.seen = line.version
        for seq in line.replies:
            del self.unanswered[seq]
        if line.state_entry:
            self.append(msgspec.json.decode(msgspec.json.encode(line.state_entry)))
            self.post(f.StateEntrySaved(line.state_entry.at))
            self.hear()
        self.effects += line.effects
        return line.replies

    effects = ()

    def type(self, command, arguments):
        self.effects = ()
        self.send(wire.Typed(command, arguments))
        if any(isinstance(effect, Abort) for effect in self.effects):
            self.settle(aborted=True)
        elif any(isinstance(effect, Send) for effect in self.effects):
            self.begin()

    def begin(self):
        self.busy = True
        self.send(f.AgentStarted())
        self.send(f.TurnStarted())

    def settle(self, aborted):
        self.busy = False
        self.send(f.AgentSettled(aborted))

    def reply(self):
        if not self.busy:
            self.begin()
        self.append()
        self.send(f.TurnEnded())
        self.send(f.AgentEnded())
        self.begin() if self.send(wire.Stopping(False)).proceed else self.settle(aborted=False)
