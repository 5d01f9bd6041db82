"""One process's sitting with one session: facts in, journal, then effects and answers out."""

import os
from collections.abc import Iterable

from pi_dogged.domain import checkpoint
from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.answers import Answer, answer, holds
from pi_dogged.domain.branch import Branch
from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.effects import Batch, Effect, Notify, effects, merged
from pi_dogged.domain.events import Fact, Place
from pi_dogged.domain.jobs import Inspect, Job, jobs
from pi_dogged.domain.state import State
from pi_dogged.domain.view import View, view
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
from pi_dogged.projections.branches import batches


class Sitting:
    def __init__(self, journal: Journal, stream: str, intake: Intake) -> None:
        self._journal, self._intake = journal, intake
        self._writer = StreamWriter(journal, stream)
        self._open: dict[int, Fact] = {}
        self._answers: dict[int, Answer] = {}
        self._batches: list[Batch] = []
        self._warnings: list[Effect] = []
        self._view: View | None = None
        self._saved = Branch()  # The state that Pi's entries already stand for.
        self._plan_is_saved = False
        self._just_entered = False
        self.endings: list[State] = []
        self.closed = False

    @property
    def state(self) -> State:
        return self._writer.state

    @property
    def holds_pi(self) -> bool:
        return bool(self._open)

    def greet(self, hello: wire.Hello, now: float) -> None:
        journaled = [message for message in hello.unanswered if message.seq <= self._writer.seq]
        if self._writer.place.version:
            self._catch_up(hello.seen, journaled, now)
            self.observe(f.FeederReplaced(), now)
        for message in hello.unanswered[len(journaled) :]:
            self.receive(message)

    def receive(self, message: wire.Message) -> None:
        if message.environment is not None:
            _take_on(message.environment)
        if isinstance(message.body, f.ToolUse):  # Nothing follows from these, so they take a short cut.
            self._writer.seq, self._answers[message.seq] = message.seq, Answer()
            self._writer.write(message.body, message.time, message.entries)
            return
        fact = self._intake.fact(message.body, self.state, message.time)
        if not isinstance(fact, f.SessionOpened):  # That is every stream's first event.
            self._refresh_settings(fact, message.time)
        self._writer.seq = message.seq
        self._open[message.seq] = fact
        self.observe(fact, message.time, message.entries)
        for sequel in self._intake.sequels(message.body, self.state):
            self.observe(sequel, message.time)
        self._just_entered = isinstance(fact, f.BranchEntered)

    def close(self, reason: str, now: float) -> None:
        if not self.closed:
            self.observe(self._intake.fact(f.SessionClosed(reason), self.state, now), now)

    def finish_job(self, job: Job | None, fact: Fact, now: float) -> None:
        if job is None or (job in jobs(self.state) and not self.closed):  # Else it was cancelled meanwhile.
            self.observe(fact, now)

    def observe(self, fact: Fact, time: float, entries: tuple[str, ...] = ()) -> None:
        batch = self._writer.observe(fact, time, entries)
        self._batches.append(batch)
        self._release(batch, self._open)
        self.closed = self.closed or isinstance(fact, f.SessionClosed)
        if isinstance(fact, f.BranchEntered):
            self._saved, self._plan_is_saved = fact.branch, False
        if batch.decided(d.WatchdogToggled):
            self._save_toggle(batch)
        if any(isinstance(job, Inspect) and job.is_empty for job in jobs(self.state)):
            self.observe(f.FilesInspected(), time)

    def look_at_clock(self, now: float) -> None:
        if self.closed:
            return
        if self.state.wait:
            self._refresh_settings(None, now)
        if (deadline := next_deadline(self.state)) is not None and deadline <= round(now, 3):
            self.observe(f.DeadlineReached(), now)

    def flush(self, now: float) -> wire.Line:
        """Make everything durable, and only then say what follows from it."""
        self._writer.commit()
        done, self._batches = self._batches, []
        self.endings += (batch.state for batch in done if batch.decided(d.GoalEnded))
        to_do = merged([*(effect for batch in done for effect in effects(batch)), *self._warnings])
        answers, self._answers, self._warnings = self._answers, {}, []
        shown = view(self.state, now)
        changed, self._view = shown if shown != self._view else None, shown
        return wire.Line(
            self._writer.place.version, self._writer.seq, changed, self._checkpoint(), tuple(to_do), answers
        )

    def _checkpoint(self) -> checkpoint.Checkpoint | None:
        # Merely opening a session or moving in its tree leaves its file alone.
        if self._just_entered or not checkpoint.is_due(self._saved, self.state):
            return None
        entry = checkpoint.checkpoint(
            self.state.branch, self._writer.place, self._saved if self._plan_is_saved else None
        )
        self._saved, self._plan_is_saved = self.state.branch, True
        return entry

    def _save_toggle(self, batch: Batch) -> None:
        self._writer.commit()
        if problem := self._intake.settings.toggle_watchdog(batch.state.settings.enabled):
            self._warnings.append(Notify(problem, "warning"))

    def _refresh_settings(self, fact: Fact | None, time: float) -> None:
        if loaded := self._intake.new_settings(self.state, fact):
            self.observe(loaded, time)

    def _release(self, batch: Batch, candidates: Iterable[int]) -> None:
        for seq in list(candidates):
            if not holds(self._open[seq], batch.state):
                self._answers[seq] = answer(self._open.pop(seq), batch)

    def _catch_up(self, seen: int, journaled: list[wire.Message], now: float) -> None:
        """Say again what the feeder before us journaled, but died before saying."""
        stream = self._writer.place.stream
        self._open = {message.seq: self._intake.fact(message.body, self.state, now) for message in journaled}
        before = self._journal.state_at(Place(stream, seen))
        for record, batch in batches(self._journal.records(stream, after=seen), before):
            self._batches.append(batch)
            self._release(batch, [seq for seq in self._open if seq <= record.seq])
            self.closed = self.closed or isinstance(batch.fact, f.SessionClosed)


def _take_on(environment: dict[str, str]) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in environment.items() if name and "=" not in name})
