"""The work that a state calls for. The feeder runs exactly these jobs, and cancels any other.

So a cancelled gauntlet kills its checks, and a replaced feeder takes up whatever was unfinished.
"""

from collections.abc import Collection

from msgspec import Struct

from pi_dogged.domain.events.branch import Check, Checkpoint
from pi_dogged.domain.events.decisions import RestoreStarted
from pi_dogged.domain.events.facts import Recording
from pi_dogged.domain.originals.selection import Selection
from pi_dogged.domain.rules import assessing, background, baseline, changed_files, checkpoints, new_tests
from pi_dogged.domain.state.agent import Idle, Stopped
from pi_dogged.domain.state.gathering import Gathering
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State
from pi_dogged.domain.state.restoring import Restoring
from pi_dogged.domain.structs import replace

# In place of an attempt's number, so that each run has a log of its own.
_WITH_ORIGINALS, _ON_OLD_SOURCE = 0, -2


class Pin(Struct, frozen=True):
    store: str
    globs: tuple[str, ...]
    with_starting_files: bool


class Inspect(Struct, frozen=True):
    gauntlet_run: int
    judged: bool
    closing: bool
    store: str
    snapshot: bool
    pins: tuple[tuple[str, str], ...]
    inputs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    start: str | None = None  # The tree since which changes to tests are to be listed.
    background: bool = False  # Look for the model's background jobs too.
    since: tuple[str, int] | None = None  # The tree and the newest ctime of the look since which to list writes.
    is_final: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.snapshot or self.pins or self.inputs or self.background)


class ReadTests(Struct, frozen=True):
    """Asks for the results of a check's tests."""

    store: str
    junit: str | None = None
    baseline: str | None = None  # The stored results to compare them with.
    selection: Selection | None = None


class RunCheck(Struct, frozen=True):
    gauntlet_run: int
    attempt: int
    name: str
    command: str
    timeout_ms: int | None  # The check's own. The setting is read at the start, so a change restarts nothing.
    inputs: str | None
    tests: ReadTests | None = None
    allow_failing: bool = False
    alone: bool = False  # With no check of another goal beside it.


class PreviewRestore(Struct, frozen=True):
    restore: RestoreStarted


class Restore(Struct, frozen=True):
    restore: RestoreStarted
    edited: tuple[str, ...]


class Count(Struct, frozen=True):
    globs: tuple[str, ...]


class Compare(Struct, frozen=True):
    checkpoint: Checkpoint


class AwaitBackground(Struct, frozen=True):
    gauntlet_run: int
    groups: frozenset[int]
    look_every_s: float
    files: Inspect  # How to look at them.
    seen: tuple[str | None, str | None]  # The tree, and the digest of the other files.


class RecordOriginals(Struct, frozen=True):
    when: Recording
    store: str
    originals: str | None = None
    left: str | None = None


class RunBaseline(Struct, frozen=True):
    check: RunCheck


class CheckCommit(Struct, frozen=True):
    store: str
    start: str | None
    end: str
    checks: tuple[tuple[RunCheck, int], ...]  # Each with its retries.
    told: tuple[str, ...]


class FindEdits(Struct, frozen=True):
    gauntlet_run: int


class RunOriginals(Struct, frozen=True):
    gauntlet_run: int
    checks: tuple[RunCheck, ...]


class RunNewTests(Struct, frozen=True):
    gauntlet_run: int
    checks: tuple[RunCheck, ...]


EvidenceJob = RecordOriginals | RunBaseline | FindEdits | RunOriginals | RunNewTests
Job = (
    EvidenceJob | CheckCommit | Compare | Count | AwaitBackground | Pin | Inspect | RunCheck | PreviewRestore | Restore
)


def jobs(state: State) -> list[Job]:
    goal, found = state.branch.goal, list[Job]()
    if state.restoring:
        found += _restore(state.restoring)
    elif goal and (state.unpinned or (state.live_goal and not goal.starting_files)):
        found.append(Pin(goal.id, state.unpinned, with_starting_files=not goal.starting_files))
    elif recording := _recording(state):
        found.append(recording)
    elif state.uncounted:
        found.append(Count(state.uncounted))
    elif state.comparing:
        found.append(Compare(state.comparing))
    if baseline_run := state.active_baseline:
        due = baseline.remaining(state, baseline_run)[: None if state.settings.parallel else 1]
        found += (RunBaseline(_run_check(state, check, 0)) for check in due)
    if run := state.active_gauntlet:
        needs_look = not run.after or changed_files.needs_final_look(state, run)
        found += (
            _checks(state, run) or _background(state, run) or (_inspection if needs_look else _evidence)(state, run)
        )
    return found


def _restore(restoring: Restoring) -> list[Job]:
    if not restoring.preview:
        return [PreviewRestore(restoring.started)]
    return [Restore(restoring.started, restoring.preview.edited)] if restoring.confirmed else []


def _checks(state: State, run: GauntletRun) -> list[Job]:
    digests = run.before.inputs if run.before else {}
    return [
        replace(_run_check(state, c, run.number, run.attempts[c.name], digests.get(c.name)), alone=c.name in run.alone)
        for c in state.branch.checks
        if c.name in run.running
    ]


def _run_check(state: State, check: Check, number: int, attempt: int = 1, inputs: str | None = None) -> RunCheck:
    goal, tests = state.open_goal, None
    if goal and goal.evidence and (baseline.has_tests(check) or baseline.needs_baseline(state, check)):
        before = goal.evidence.baseline.get(check.name)
        tests = ReadTests(goal.id, check.junit, before.stored if before else None)
    allowed = bool(tests) and baseline.allows_failing(state, check)
    return RunCheck(number, attempt, check.name, check.command, check.timeout_ms, inputs, tests, allowed)


def _recording(state: State) -> RecordOriginals | None:
    goal = state.branch.goal
    if not goal or not goal.evidence:
        return None
    taken_over: Recording = "resume" if goal.evidence.stage == "ready" else "start"
    if when := taken_over if is_taking_over(state) else state.due_recording:
        return RecordOriginals(when, goal.id, goal.evidence.originals, goal.evidence.left)
    return leaving(state) if isinstance(state.agent.phase, Idle | Stopped) else None


def user_has_files(state: State) -> bool:
    """The loop is not running, and what changes is the user's work."""
    return bool((held := state.resumable_evidence) and (held.left is not None or held.stage != "ready"))


def is_taking_over(state: State) -> bool:
    """The model calls a tool outside the loop. The user's edits are recorded first, so that its own stay its own."""
    return user_has_files(state) and bool(state.agent.tools)


def leaving(state: State) -> RecordOriginals | None:
    """The record of the files as the model leaves them to the user."""
    goal, held = state.branch.goal, state.resumable_evidence
    is_due = held and held.originals and not user_has_files(state) and (state.loop_ran or state.agent.tools_used)
    return RecordOriginals("left", goal.id) if goal and is_due else None


def _evidence(state: State, run: GauntletRun) -> list[Job]:
    if assessing.commit_is_due(state, run) and (goal := state.live_goal) and run.tree:
        every = tuple((_run_check(state, check, run.number), check.retries) for check in state.branch.checks)
        return [CheckCommit(goal.id, checkpoints.trees(goal).get(0), run.tree, every, goal.commit_faults)]
    if not assessing.is_due(state, run):
        return []
    if not run.evidence:
        return [FindEdits(run.number)]
    if not (isinstance(stage := run.evidence, Gathering) and stage.is_running):
        return []

    def checks(names: Collection[str], attempt: int) -> tuple[RunCheck, ...]:
        return tuple(_run_check(state, c, run.number, attempt) for c in state.branch.checks if c.name in names)

    if stage.runs_originals:
        return [RunOriginals(run.number, checks(stage.found.edits.reverted, _WITH_ORIGINALS))]
    return [RunNewTests(run.number, checks(new_tests.due_checks(state, stage.found.edits), _ON_OLD_SOURCE))]


def _background(state: State, run: GauntletRun) -> list[Job]:
    if not (run.waiting and run.after and state.open_goal):
        return []
    groups = frozenset(job.group for job in run.waiting.jobs)
    tree, others = run.after.tree, run.after.other_files
    files = Inspect(run.number, False, True, state.open_goal.id, tree is not None, ())
    return [AwaitBackground(run.number, groups, background.look_every_s(run), files, (tree, others))]


def _inspection(state: State, run: GauntletRun) -> list[Job]:
    if run.judged and state.unpinned:
        return []
    goal, closing = state.open_goal, run.before is not None
    start, last = goal.starting_files if goal else None, run.after or run.before
    return [
        Inspect(
            run.number,
            run.judged,
            closing,
            store=goal.id if goal else state.session,
            snapshot=bool(goal) and not (start and start.problem) and (run.judged or not closing),
            pins=tuple(goal.pins.items()) if goal else (),
            inputs=() if closing else tuple((c.name, c.inputs) for c in state.branch.checks if c.inputs),
            start=start.tree if start and closing and run.judged and run.all_pass else None,
            background=closing and background.may_be_waiting(state, run),
            since=(last.tree, last.newest) if last and last.tree else None,
            is_final=run.after is not None,
        )
    ]
