"""From the extension's messages to facts: parsed, masked, and completed from our own files."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from pi_dogged import __version__
from pi_dogged.domain import facts as f
from pi_dogged.domain import grammar
from pi_dogged.domain.errors.evidence import condense, telling_headers
from pi_dogged.domain.events import Fact, session_of
from pi_dogged.domain.masking import mask
from pi_dogged.domain.rules.fallback import models_of_interest
from pi_dogged.domain.rules.guard import settings_in_force
from pi_dogged.domain.state import State
from pi_dogged.feeder import wire
from pi_dogged.infra import locks
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.latest import latest
from pi_dogged.infra.journal.restore import restore
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.settings_files import SettingsFiles, load_seed
from pi_dogged.projections.limits import known_limits

_LIMITS_EVERY_S = 60
_DEFERRED = "The running loop keeps its settings. The changed ones apply after /goal pause and /goal resume."


class Intake:
    def __init__(self, home: Home, journal: Journal, stream: str, order: wire.Order | None) -> None:
        self._home, self._journal, self._stream, self._order = home, journal, stream, order
        self._session = session_of(stream)
        self.settings = SettingsFiles(home, order.flags if order else None)
        self._limits_read = 0.0
        self._problems_told: tuple[str, ...] | None = None

    def fact(self, body: wire.Body, state: State, now: float) -> Fact:
        match body:
            case wire.Typed():
                return grammar.typed(body.command, body.arguments)
            case wire.Called():
                return grammar.called(body.parameters)
            case f.CommandReceived():
                return grammar.validated(body.verb, body.by, body.name, body.text)
            case wire.Entering():
                return self._enter(body)
            case f.SessionOpened():
                return self._open(body)
            case f.SessionClosed():
                runner_lives = bool(self._order) and locks.is_held(self._home.runner_lock(self._session))
                return replace(body, will_restart=runner_lives)
            case f.TurnEnded() if body.completed:
                return replace(body, limit_learned=self._limit_learned(state, now))
            case f.TurnEnded():
                return replace(body, error=mask(condense(body.error)), headers=telling_headers(body.headers))
            case f.AgentStopped() if state.run.failure:
                models = models_of_interest(state)
                limits = known_limits(self._journal.recent_limits(), now, self._stream)
                windows = {model: body.windows.get(model, 0) for model in models}
                return replace(body, windows=windows, limits={m: limits[m] for m in models if m in limits})
            case f.AgentStopped():
                return replace(body, windows={})
        return body

    def sequels(self, body: wire.Body, state: State) -> Iterator[Fact]:
        """What there is to say right after a message's own fact."""
        if not isinstance(body, wire.Entering):
            return
        if self._order:
            yield from self._unjournaled_spend(body, state)
        already_read = self._order and self._order.restart and state.branch.has_state
        seed = body.trusted and not already_read and load_seed(Path(state.host.cwd), self._home, vouched=body.vouched)
        if seed:
            yield replace(seed, checks=()) if self._order and self._order.own_checks else seed

    def new_settings(self, state: State, fact: Fact | None) -> f.SettingsLoaded | None:
        """The settings, if they or their problems are not yet in the journal."""
        loaded, first = self.settings.load(), self._problems_told is None and not state.entered
        if first and self._order and self._order.restart:
            state = (latest(self._journal, self._session, supervised=True) or (None, state))[1]
        settings = settings_in_force(state, loaded.settings, fact)
        problems = (*loaded.problems, *([_DEFERRED] if settings != loaded.settings else []))
        told = () if first else problems if self._problems_told is None else self._problems_told
        news = tuple(problem for problem in problems if problem not in told)
        self._problems_told = problems
        return f.SettingsLoaded(settings, news, loaded.broken) if first or news or settings != state.settings else None

    def _limit_learned(self, state: State, now: float) -> float | None:
        """Looked up after an outage, and otherwise now and then, so that a success can lift a limit for all."""
        if not state.branch.outage and now - self._limits_read < _LIMITS_EVERY_S:
            return None
        self._limits_read = now
        limit = known_limits(self._journal.recent_limits(), now, self._stream).get(state.run.turn_model)
        return limit.learned if limit else None

    def _open(self, body: f.SessionOpened) -> f.SessionOpened:
        if body.parent:
            from pi_dogged.infra.session_files import parent_of  # The reader is large, and forks are few.

            body = replace(body, parent=parent_of(Path(body.file or ""), body.parent))
        supervised = bool(self._order)
        return replace(body, can_ask=body.can_ask and not supervised, supervised=supervised, dogged_version=__version__)

    def _enter(self, body: wire.Entering) -> f.BranchEntered:
        entering = f.BranchEntered(body.reason, leaf=body.leaf, model=body.model, answered=body.answered)
        order = self._order if body.reason == "startup" else None
        # If `dogged run` had the session last, the journal knows at least as much as Pi's file does.
        last = order and latest(self._journal, self._session, supervised=order.restart)
        if order and last and last[1].host.supervised:
            return replace(
                entering, reason="restart" if order.restart else body.reason, base=last[0], branch=last[1].branch
            )
        return restore(self._journal, entering, body.marks, body.since_last_mark)

    def _unjournaled_spend(self, body: wire.Entering, state: State) -> Iterator[Fact]:
        """A turn is journaled at its end, so one that a crash cut short shows only in Pi's entries."""
        by_pi = restore(self._journal, f.BranchEntered(body.reason), body.marks, body.since_last_mark).branch.goal
        if (goal := state.branch.goal) and by_pi and by_pi.id == goal.id and by_pi.tokens > goal.tokens:
            yield f.UsageNoted(by_pi.tokens - goal.tokens, max(0, round(by_pi.cost - goal.cost, 9)), late=True)
