"""The feeder's side of one open session: facts in, journal, then effects and replies out."""

import os
from collections.abc import Iterable

from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact, Place
from pi_dogged.domain.events.branch import Branch, Goal
from pi_dogged.domain.outputs.effects import AnyEffect, Notify, effects, merged
from pi_dogged.domain.outputs.holds import holds
from pi_dogged.domain.outputs.jobs import Inspect, Job, jobs
from pi_dogged.domain.outputs.replies import Reply, reply
from pi_dogged.domain.outputs.transition import Transition
from pi_dogged.domain.outputs.view import View, view
from pi_dogged.domain.pi_session import state_entry
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.feeder import wire
from pi_dogged.feeder.intake import Intake
from pi_dogged.feeder.own_sandbox import OwnSandbox
from pi_dogged.infra import confined
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.lookups import goals_before
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter
from pi_dogged.projections.branches import transitions


class Session:
    def __init__(self, journal: Journal, stream: str, intake: Intake) -> None:
        self._journal, self._intake = journal, intake
        self._writer = StreamWriter(journal, stream)
        self._open: dict[int, Fact] = {}
        self._replies: dict[int, Reply] = {}
        self._transitions: list[Transition] = []
        self._notices: list[AnyEffect] = []
        self._view: View | None = None
        self._sandbox = OwnSandbox(intake.home)
        self._saved = Branch()  # The state that Pi's entries already stand for.
        self._plan_is_saved = False
        self._just_entered = False
        self.assessed: list[State] = []
        self.endings: list[State] = []
        self.closed = False
        self._journal_was_recovered = False
        journal.after_recovery.append(self._note_recovery)

    @property
    def state(self) -> State:
        return self._writer.state

    @property
    def holds_pi(self) -> bool:
        return bool(self._open)

    def greet(self, hello: wire.Hello, now: float) -> None:
        if hello.seen > self._writer.place.version:  # The feeder before us was the last to hold it.
            raise JournalError(f"the journal {self._journal.path} was deleted, and this session's events with it.")
        if hello.environment is not None:
            _replace_environment(hello.environment)
        journaled = [message for message in hello.unanswered if message.seq <= self._writer.seq]
        if self._writer.place.version:
            self._catch_up(hello.seen, journaled, now)
            self.observe(f.FeederReplaced(), now)
        for message in hello.unanswered[len(journaled) :]:
            self.receive(message)

    def receive(self, message: wire.Message) -> None:
        if message.environment is not None:
            _replace_environment(message.environment)
        if isinstance(message.body, wire.Typed) and (entered := self._intake.owners_news(self.state)):
            self.observe(entered, message.time)
        fact = self._intake.fact(message.body, self.state, message.time)
        if not isinstance(fact, f.SessionOpened):  # That is every stream's first event.
            self._refresh_settings(fact, message.time)
        if budget := self._intake.batch_budget(self.state, fact):
            self.observe(budget, message.time)
        if isinstance(fact, f.CommandReceived):
            self._writer.commit()  # A look-up reads the journal, our own last events included.
            for found in self._intake.look_ups(fact, self.state):
                self.observe(found, message.time)
        self._writer.seq = message.seq
        self._open[message.seq] = fact
        self.observe(fact, message.time, message.entries)
        for follow_up in self._intake.follow_ups(message.body, self.state):
            self.observe(follow_up, message.time)
        self._just_entered = isinstance(fact, f.BranchEntered)
        if isinstance(fact, f.CommandReceived) and fact.verb == "goal diff":
            from pi_dogged.infra.files.diffs import as_notice  # Few sessions need it.

            self._notices.append(Notify(as_notice(self._intake.home, self.state), "info"))

    def steer(self, requests: Iterable[f.SteeringReceived], now: float) -> None:
        for request in requests:
            self.observe(request, now)
        self._writer.commit()

    def close(self, reason: str, now: float) -> None:
        if not self.closed:
            self.observe(self._intake.fact(f.SessionClosed(reason), self.state, now), now)

    def finish_job(self, job: Job | None, fact: Fact, now: float) -> None:
        if job is None or (job in jobs(self.state) and not self.closed):  # Else it was cancelled meanwhile.
            self.observe(fact, now)

    def observe(self, fact: Fact, time: float, entries: tuple[str, ...] = ()) -> None:
        transition = self._writer.observe(fact, time, entries)
        self._transitions.append(transition)
        self._release(transition, self._open)
        self.closed = self.closed or isinstance(fact, f.SessionClosed)
        if isinstance(fact, f.BranchEntered):
            self._saved, self._plan_is_saved = fact.branch, False
        if isinstance(fact, f.Spending):
            self._intake.note_spend(self.state)
        if transition.decided(d.WatchdogToggled):
            self._save_toggle(transition)
        if any(isinstance(job, Inspect) and job.is_empty for job in jobs(self.state)):
            self.observe(f.FilesInspected(other_files=None), time)

    def look_at_clock(self, now: float) -> None:
        if self.closed:
            return
        if self.state.wait:
            self._refresh_settings(None, now)
        if (deadline := next_deadline(self.state)) is not None and deadline <= round(now, 3):
            self.observe(f.DeadlineReached(), now)

    def goals_before(self, ended: State) -> dict[int, Goal]:
        return goals_before(self._journal, ended) if ended.settings.notify_command else {}

    def flush(self, now: float) -> wire.Line:
        """Make everything durable, and only then say what follows from it."""
        self._writer.commit()
        if self._journal_was_recovered:
            self._journal_was_recovered = False
            self.observe(f.JournalRecovered(str(self._journal.path)), now)
            self._writer.commit()
        done, self._transitions = self._transitions, []
        self.assessed += (transition.state for transition in done if transition.decided(d.EvidenceAssessed))
        self.endings += (transition.state for transition in done if transition.decided(d.GoalEnded))
        self._notices += (Notify(text, "warning") for text in self._sandbox.follow(self.state))
        to_do = merged([*(effect for transition in done for effect in effects(transition)), *self._notices])
        replies, self._replies, self._notices = self._replies, {}, []
        shown = replace(view(self.state, now), sandbox=self._sandbox.address)
        changed, self._view = shown if shown != self._view else None, shown
        return wire.Line(
            self._writer.place.version, self._writer.seq, changed, self._state_entry(), tuple(to_do), replies
        )

    def _note_recovery(self) -> None:
        self._journal_was_recovered = True

    def _state_entry(self) -> state_entry.StateEntry | None:
        # Merely opening a session or moving in its tree leaves its file alone.
        if self._just_entered or self.state.owner or not state_entry.is_due(self._saved, self.state):
            return None
        entry = state_entry.state_entry(
            self.state.branch, self._writer.place, self._saved if self._plan_is_saved else None
        )
        self._saved, self._plan_is_saved = self.state.branch, True
        return entry

    def _save_toggle(self, transition: Transition) -> None:
        self._writer.commit()
        if problem := self._intake.settings.toggle_watchdog(transition.state.settings.enabled):
            self._notices.append(Notify(problem, "warning"))

    def _refresh_settings(self, fact: Fact | None, time: float) -> None:
        if loaded := self._intake.new_settings(self.state, fact):
            self.observe(loaded, time)

    def _release(self, transition: Transition, candidates: Iterable[int]) -> None:
        for seq in list(candidates):
            if not holds(self._open[seq], transition.state):
                self._replies[seq] = self._reply(self._open.pop(seq), transition)

    def _reply(self, fact: Fact, transition: Transition) -> Reply:
        if isinstance(fact, f.ReviewStarted | f.ReviewerLooked):
            return Reply(review=self._intake.review_requests.pop(fact.id, None))
        return reply(fact, transition)

    def _catch_up(self, seen: int, journaled: list[wire.Message], now: float) -> None:
        """Say again what the feeder before us journaled, but died before saying."""
        stream = self._writer.place.stream
        self._open = {message.seq: self._intake.fact(message.body, self.state, now) for message in journaled}
        before = self._journal.state_at(Place(stream, seen))
        for record, transition in transitions(self._journal.records(stream, after=seen), before):
            self._transitions.append(transition)
            self._release(transition, [seq for seq in self._open if seq <= record.seq])
            self.closed = self.closed or isinstance(transition.fact, f.SessionClosed)


def _replace_environment(environment: dict[str, str]) -> None:
    for name in os.environ.keys() - environment.keys() - {confined.VARIABLE, confined.GOAL_FOLDERS}:
        del os.environ[name]
    os.environ.update({name: value for name, value in environment.items() if name and "=" not in name})
