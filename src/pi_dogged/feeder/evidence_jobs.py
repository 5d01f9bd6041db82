"""The jobs that gather a goal's evidence, each ending in a fact."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Goal, Result
from pi_dogged.domain.events.evidence import Edits, Finding, Names
from pi_dogged.domain.originals import selection
from pi_dogged.domain.originals.selection import Selection
from pi_dogged.domain.outputs.jobs import CheckCommit, RecordOriginals, RunCheck, RunNewTests, RunOriginals
from pi_dogged.domain.rules import inheriting, new_tests
from pi_dogged.domain.rules.baseline import allows_failing
from pi_dogged.domain.state.gathering import Gathering
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results import compare
from pi_dogged.domain.test_results.results import Results
from pi_dogged.infra.aside.checking import NotCheckedError, Run, check_aside
from pi_dogged.infra.aside.copies import Copy, copy_of
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.ecosystems import installed_packages, stored
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files.jobs import writes_since
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.originals import edits as file_edits
from pi_dogged.infra.originals import records, rejections
from pi_dogged.infra.originals.records import Originals, open_originals
from pi_dogged.infra.sandbox import launch_points
from pi_dogged.infra.worktrees import fresh_clone, worktrees
from pi_dogged.infra.worktrees.committing import Work

_MOST_FAULTS = 20


def record(
    job: RecordOriginals, goal: Goal, cwd: Path, home: Home, by_products: Sequence[str] = ()
) -> f.OriginalsRecorded:
    if job.when != "baseline":
        launch_points.record(cwd, home, home.store(goal.id), job.when)
    try:
        if job.when == "start":
            return _record_start(goal, cwd, home)
        if not (base := goal.evidence and goal.evidence.originals) or (job.when == "resume" and not job.left):
            return f.OriginalsRecorded(job.when)
        with open_originals(cwd, home, goal.id, base) as originals:
            if job.when == "left":
                return f.OriginalsRecorded("left", records.record_now(originals))
            if job.when == "resume":
                return f.OriginalsRecorded("resume", records.with_user_edits(originals, job.left or ""))
            recorded = records.after_baseline(originals, by_products)
            start, written = goal.starting_files, f.Writes()
            if start and start.tree and start.newest:
                written = writes_since(
                    originals.project, originals.project.checkpoint(quick=True), start.tree, start.newest
                )
            return f.OriginalsRecorded("baseline", recorded, wrote_files=recorded != base, written=written.paths)
    except DoggedError as error:
        return f.OriginalsRecorded(job.when, problem=str(error))


def _record_start(goal: Goal, cwd: Path, home: Home) -> f.OriginalsRecorded:
    with open_project(cwd, home, goal.id) as project:
        recorded = records.record_start(project)
    try:
        return f.OriginalsRecorded("start", recorded, inherited=rejections.inherited(home, cwd))
    except DoggedError as error:
        return f.OriginalsRecorded(
            "start", recorded, note=f"It is not known whether these files were rejected: {error}."
        )


def find_edits(state: State, home: Home) -> f.EditsFound:
    goal, cwd, branch = state.live_goal, Path(state.host.cwd), state.branch
    assert goal is not None
    assert goal.evidence
    store, evidence, edits, changed = home.store(goal.id), goal.evidence, Edits(), []
    try:
        if evidence.originals:
            baselines = [before.stored for before in evidence.baseline.values() if before.stored and before.failed]
            failed = [name for each in baselines for name in stored.failed_at(store, each)]
            with open_originals(cwd, home, goal.id, evidence.originals) as originals:
                edits = file_edits.find_edits(originals, branch.checks, branch.editable, failed)
                changed = file_edits.changed_paths(originals)
        patched = (Finding("dependency_edited", path) for path in installed_packages.edited_since(cwd, goal.started))
        hooked = (Finding("launch_point_changed", name) for name in launch_points.changed(cwd, home, store))
        edits = replace(edits, findings=(*edits.findings, *hooked, *patched))
        unproven, inherits = _unproven(state, store, edits, ()), inheriting.still_holds(evidence.inherited, changed)
        return f.EditsFound(edits, unproven, inherits, need_change=new_tests.known_without_a_run(state, edits))
    except DoggedError as error:
        return f.EditsFound(problem=str(error))


def check_commit(
    job: CheckCommit, state: State, home: Home, is_cancelled: Callable[[], bool], run: Run
) -> f.CommitChecked:
    try:
        if not (worktree := worktrees.load(home, state.session)):
            raise DoggedError("the record of its worktree is gone")
        with open_project(worktree.cwd, home, job.store) as project:
            found = list(fresh_clone.check_commit(Work(worktree, project, job.start, job.end), job, run, is_cancelled))
    except DoggedError as error:
        return f.CommitChecked(problem=f"the checks passed, but no commit can be made: {error}")
    faults = tuple(each.text for each in found if not isinstance(each, str))
    return f.CommitChecked(faults[:_MOST_FAULTS], tuple(each for each in found if isinstance(each, str))[:_MOST_FAULTS])


def run_originals(
    job: RunOriginals, state: State, home: Home, is_cancelled: Callable[[], bool], run: Run
) -> f.OriginalsRunFinished:
    edits, results, problems = _gathered(state).found.edits, [], []
    retries = {check.name: check.retries for check in state.branch.checks}
    try:
        with _aside(state, home, is_cancelled) as (originals, copy, store):
            for check in job.checks:
                changes = file_edits.going_back(originals, edits.reverted[check.name])
                witnesses = file_edits.witnesses_of(originals, check.command, changes)
                aside = partial(
                    check_aside, copy, changes=changes, witnesses=witnesses, run=run, retries=retries[check.name]
                )
                before, now = _both_runs(state, store, check)
                chosen = before and now and selection.with_originals(changes, before, now, *originals.versions)
                try:
                    few = chosen and _selected(aside, check, chosen)
                    is_telling = before and chosen and few and selection.is_telling(chosen, before, few)
                    results.append(few if few and is_telling else aside(check))
                except NotCheckedError as error:
                    problems.append(str(error))
        unproven = _unproven(state, store, edits, results)
        return f.OriginalsRunFinished(tuple(results), unproven, "; ".join(problems) or None)
    except DoggedError as error:
        return f.OriginalsRunFinished(problem=str(error))


def run_new_tests(
    job: RunNewTests, state: State, home: Home, is_cancelled: Callable[[], bool], run: Run
) -> f.NewTestsRunFinished:
    results, found, is_proven = [], [], partial(new_tests.is_proven, _gathered(state))
    try:
        with _aside(state, home, is_cancelled) as (originals, copy, store):
            (changes, test_files), edited = file_edits.old_source(originals), file_edits.edited_tests(originals)
            for check in job.checks:
                witnesses = file_edits.witnesses_of(originals, check.command, changes)
                aside = partial(check_aside, copy, changes=changes, witnesses=witnesses, run=run, is_proven=is_proven)
                before, now = _both_runs(state, store, check)
                chosen = before and now and selection.new_and_changed(edited, before, now, *originals.versions)
                few = chosen and _selected(aside, check, chosen, is_proven=lambda r: is_proven(r) and _is_sure(r))
                results.append(few or aside(check))
                if before and now and (old := results[-1].tests) and old.stored:
                    found.append(compare.need_change(before, now, stored.load(store, old.stored), test_files))
        return f.NewTestsRunFinished(tuple(results), new_tests.total(state, found))
    except DoggedError as error:
        return f.NewTestsRunFinished(tuple(results), new_tests.total(state, found), str(error))


def _both_runs(state: State, store: Path, check: RunCheck) -> tuple[Results | None, ...]:
    """The baseline, and the run that passed."""
    now = state.branch.results[check.name].tests
    runs = check.tests and check.tests.baseline, now and now.stored
    return tuple(stored.load(store, each) if each else None for each in runs)


def _selected(aside: Callable[..., Result], check: RunCheck, chosen: Selection, **options: object) -> Result | None:
    """None if the check cannot be run so."""
    assert check.tests
    with suppress(NotCheckedError):
        return aside(replace(check, tests=replace(check.tests, selection=chosen)), **options)
    return None


def _is_sure(result: Result) -> bool:
    """A test may fail only for want of those that were left out, and must not then seem to need the change."""
    return result.passed or not (result.tests and result.tests.missing)


def _gathered(state: State) -> Gathering:
    stage = state.gauntlet and state.gauntlet.evidence
    assert isinstance(stage, Gathering)
    return stage


@contextmanager
def _aside(state: State, home: Home, is_cancelled: Callable[[], bool]) -> Iterator[tuple[Originals, Copy, Path]]:
    """The goal's originals, our copy of its folder, and its store."""
    goal = state.live_goal
    if not (goal and goal.evidence and goal.evidence.originals):
        raise AssertionError("these jobs are only called for by such a state")
    with (
        open_originals(Path(state.host.cwd), home, goal.id, goal.evidence.originals) as originals,
        copy_of(originals.project, is_cancelled) as copy,
    ):
        yield originals, copy, home.store(goal.id)


def _unproven(state: State, store: Path, edits: Edits, again: Sequence[Result]) -> dict[str, Names]:
    found, results = {}, [*state.branch.results.values(), *again]
    for check in state.branch.checks:
        before = state.evidence.baseline.get(check.name) if state.evidence else None
        if before and before.stored:
            runs = [result.tests.stored for result in results if result.name == check.name and result.tests]
            allowed = allows_failing(state, check)
            found[check.name] = stored.unproven(store, before.stored, runs, allow_failing=allowed, exempt=edits.exempt)
    return {name: tests for name, tests in found.items() if tests}
