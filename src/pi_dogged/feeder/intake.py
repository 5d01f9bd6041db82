"""From the extension's messages to facts: parsed, masked, and completed from our own files."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pi_dogged import __version__
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact, session_of
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.inputs import command_parser, restore_request
from pi_dogged.domain.outputs.reviewing import ReviewRequest
from pi_dogged.domain.pi_session import live_entries
from pi_dogged.domain.provider_errors.condense import condense, relevant_headers
from pi_dogged.domain.rules import checkpoints, offer
from pi_dogged.domain.rules.fallback import models_of_interest
from pi_dogged.domain.rules.permissions import settings_in_force
from pi_dogged.domain.rules.watchdog import model_asked
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.feeder_options import FeederOptions, unjournaled_spend
from pi_dogged.feeder import wire
from pi_dogged.infra import confined, locks
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles, load_seed
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.liveness import birth_of, open_states
from pi_dogged.infra.journal.lookups import journaled_branch, latest, look_up_restores
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.originals.old_swaps import recover
from pi_dogged.projections import restores
from pi_dogged.projections.goals import goals
from pi_dogged.projections.limits import known_limits

if TYPE_CHECKING:
    from pi_dogged.infra.batches.ledger import Ledger

_Point = TypeVar("_Point", f.AgentStopped, f.RetryStarted)
_LIMITS_EVERY_S = 60
_RUNNER_DIES_S = 0.25  # A killed one closes Pi's input some 20 ms before the system frees its lock.
_DEFERRED = "The running loop keeps its settings. The changed ones apply after /goal pause and /goal resume."


class Intake:
    def __init__(self, home: Home, journal: Journal, stream: str, runner: FeederOptions | None) -> None:
        self.home, self._journal, self._stream, self._runner = home, journal, stream, runner
        self._session = session_of(stream)
        self.settings = SettingsFiles(home, runner.flags if runner else None)
        self.review_requests: dict[str, ReviewRequest] = {}  # By the review's id, until Pi has its reply.
        self._limits_read = 0.0
        self._problems_told: tuple[str, ...] | None = None

    def fact(self, body: wire.Body, state: State, now: float) -> Fact:
        match body:
            case wire.Typed():
                return command_parser.typed(body.command, body.arguments)
            case wire.Called():
                return command_parser.called(body.parameters)
            case f.CommandReceived():
                return command_parser.validated(body.verb, body.by, body.name, body.text)
            case wire.Entering():
                return self._enter(body)
            case f.SessionOpened():
                return self._open(body)
            case f.SessionClosed():
                return replace(body, will_restart=self._runner_lives(state))
            case f.TurnEnded() if body.completed:
                return replace(body, limit_learned=self._limit_learned(model_asked(state, body), state, now))
            case f.TurnEnded():
                return replace(body, error=mask(condense(body.error)), headers=relevant_headers(body.headers))
            case wire.Stopping():
                stop = live_entries.stopped(body.context, queued=body.queued)
                return self._with_models(replace(stop, windows=body.windows, thinking=body.thinking), state, now)
            case wire.Reviewing() | wire.Reviewed():
                return self._review(body, state)
            case f.RetryStarted():
                return self._with_models(body, state, now)
        return body

    def _review(self, body: wire.Reviewing | wire.Reviewed, state: State) -> Fact:
        from pi_dogged.feeder.reviewing import replied, started  # Kept out of the feeder's start.

        fact, request = (
            started(self.home, state, body) if isinstance(body, wire.Reviewing) else replied(self.home, state, body)
        )
        if request:
            self.review_requests[fact.id] = request
        return fact

    def look_ups(self, fact: f.CommandReceived, state: State) -> Iterator[Fact]:
        """What the rules have to know before they meet `fact`."""
        if offer.is_wanted(state, fact):
            from pi_dogged.infra.discovery import find_unless_seeded  # Kept out of the feeder's start.

            found = find_unless_seeded(Path(state.host.cwd), self.home).candidates
            if found or state.discovered:
                yield f.ChecksDiscovered(tuple(Check(each.name, each.command) for each in found))
        if fact.verb == "goal start" and state.start == "plain":
            from pi_dogged.infra.files.project import has_many_files  # Kept out of the feeder's start.

            if has_many_files(Path(state.host.cwd)):
                yield f.ManyFilesFound()
        if fact.verb == "goal restore" and (request := restore_request.parse(fact.text)):
            self._journal.recover()  # Or we would miss what `dogged restore` has written to a new file.
            yield look_up_restores(self._journal, state, request)

    def follow_ups(self, body: wire.Body, state: State) -> Iterator[Fact]:
        """What there is to say right after a message's own fact."""
        if isinstance(body, wire.Entering):
            yield from self._after_entering(body, state)
        elif isinstance(body, f.CommandReceived) and body.verb == "goal start" and state.host.batch:
            limit = known_limits(self._journal.recent_limits(), state.time, self._stream).get(state.agent.model)
            yield from [f.LimitShared(limit)] if limit else []

    def _after_entering(self, body: wire.Entering, state: State) -> Iterator[Fact]:
        yield from self._put_back(Path(state.host.cwd))
        if body.reason == "tree":
            known = [] if state.branch.goal else goals(self._journal.session_records_of(self._session, restores.TAGS))
            if checkpoint := checkpoints.last_before(state.branch.goal, known):
                yield f.CheckpointLookedUp(checkpoint)
        if self._runner:
            yield from unjournaled_spend(state.branch, self._load_branch(body).branch)
        seed = load_seed(Path(state.host.cwd), self.home, vouched=body.trust.vouched) if body.trust.granted else None
        seed = (self._runner and self._runner.given_seed) or seed
        if seed := self._runner.seed(seed, state.branch) if seed and self._runner else seed:
            yield seed

    def _put_back(self, cwd: Path) -> Iterator[Fact]:
        try:
            notice = recover(cwd, self.home)
        except DoggedError as error:
            notice = str(error)
        if notice:
            yield f.FilesPutBack(notice)

    def batch_budget(self, state: State, fact: Fact) -> f.BatchBudgetNoted | None:
        """The batch's, if it has changed and the rules may need it for `fact`."""
        limits = self._runner and self._runner.batch_budget
        if not limits or not isinstance(fact, f.CommandReceived | f.TurnEnded | f.AgentStopped):
            return None
        starts_anew = isinstance(fact, f.CommandReceived) and fact.verb == "goal start"
        own = state.branch.goal.id if state.branch.goal and not starts_anew else ""
        noted = replace(limits, spent_elsewhere=self._ledger(state).total(but=own) if limits.max_cost else 0)
        return None if noted == state.batch_budget else noted

    def note_spend(self, state: State) -> None:
        if state.batch_budget.max_cost and (goal := state.branch.goal):
            self._ledger(state).note(goal.id, goal.cost)

    def _ledger(self, state: State) -> "Ledger":
        from pi_dogged.infra.batches.ledger import Ledger  # Only a batch needs it.

        return Ledger(self.home, state.host.batch)

    def new_settings(self, state: State, fact: Fact | None) -> f.SettingsLoaded | None:
        """The settings, if they or their problems are not yet in the journal."""
        stored, first = self.settings.load(), self._problems_told is None and not state.entered
        if first and self._runner and self._runner.restart:
            state = (latest(self._journal, self._session, supervised=True) or (None, state))[1]
        settings = settings_in_force(state, stored.settings, fact)
        problems = (*stored.problems, *([_DEFERRED] if settings != stored.settings else []))
        told = () if first else problems if self._problems_told is None else self._problems_told
        news = tuple(problem for problem in problems if problem not in told)
        self._problems_told = problems
        return f.SettingsLoaded(settings, news, stored.broken) if first or news or settings != state.settings else None

    def _limit_learned(self, model: str, state: State, now: float) -> float | None:
        """Looked up after an outage, and otherwise now and then, so that a success can lift a limit for all."""
        if not state.branch.outage and now - self._limits_read < _LIMITS_EVERY_S:
            return None
        self._limits_read = now
        limit = known_limits(self._journal.recent_limits(), now, self._stream).get(model)
        return limit.learned if limit else None

    def _open(self, body: f.SessionOpened) -> f.SessionOpened:
        if body.parent:
            from pi_dogged.infra.importer.session_files import parent_of  # The reader is large, and forks are few.

            body = replace(body, parent=parent_of(Path(body.file or ""), body.parent))
        if runner := self._runner:
            sandbox = address.described if (address := confined.in_force()) else None
            body = replace(
                body, supervised=True, can_ask=False, project=runner.project, batch=runner.batch, sandbox=sandbox
            )
        return replace(body, dogged_version=__version__, birth=birth_of(body.pid))

    def _runner_lives(self, state: State) -> bool:
        lock = self.home.runner_lock(self._session)  # If it was just deleted, the runner takes it again.
        after_s = _RUNNER_DIES_S if state.live_goal else 0  # An ordinary end should not wait.
        return bool(self._runner) and (not lock.exists() or locks.is_held(lock, after_s=after_s))

    def _with_models(self, point: _Point, state: State, now: float) -> _Point:
        """With the windows and limits of the models that the watchdog may turn to, and of no others."""
        if not (failure := state.agent.failure):
            return replace(point, windows={})
        models: tuple[str, ...] = models_of_interest(state)
        known = known_limits(self._journal.recent_limits(), now, self._stream)
        limits = {model: known[model] for model in (*models, failure.model) if model in known}
        return replace(point, windows={model: point.windows.get(model, 0) for model in models}, limits=limits)

    def _enter(self, body: wire.Entering) -> f.BranchEntered:
        entered = self._load_branch(body)
        if not self._runner:
            return self._with_owner(entered)
        last = latest(self._journal, self._session, supervised=self._runner.restart)
        return self._runner.entered(entered, *last) if last else entered

    def owners_news(self, state: State) -> f.BranchEntered | None:
        """While the loop is live in another Pi, each command first catches up with it."""
        agent = state.agent
        if not state.owner or not agent.is_idle:
            return None
        branch = (latest(self._journal, self._session) or (None, state))[1].branch
        entering = f.BranchEntered("reload", branch, leaf=agent.leaf, model=agent.model, answered=agent.answered)
        return self._with_owner(replace(entering, priced=agent.price == "known"))

    def _with_owner(self, entered: f.BranchEntered) -> f.BranchEntered:
        if not entered.branch.goal:
            return entered
        return live_entries.with_owner(entered, open_states(self._journal, self._session, other_than=self._stream))

    def _load_branch(self, body: wire.Entering) -> f.BranchEntered:
        entering = f.BranchEntered(body.reason, leaf=body.leaf, model=body.model, priced=body.priced)
        return live_entries.loaded(entering, body.entries, journaled_branch(self._journal, body.entries))
