"""The jobs that gather a goal's evidence, each ending in a fact."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Goal, Result
from pi_dogged.domain.events.evidence import Edits, Finding, Names
from pi_dogged.domain.outputs.jobs import RecordOriginals, RunOriginals
from pi_dogged.domain.rules import inheriting
from pi_dogged.domain.rules.baseline import allows_failing
from pi_dogged.domain.state.evidence import Gathering
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.infra.aside.checking import NotCheckedError, Run, check_aside
from pi_dogged.infra.aside.copies import copy_of
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.ecosystems import installed_packages, stored
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files.jobs import writes_since
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.originals import edits as file_edits
from pi_dogged.infra.originals import records, rejections
from pi_dogged.infra.originals.records import open_originals


def record(job: RecordOriginals, goal: Goal, cwd: Path, home: Home) -> f.OriginalsRecorded:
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
            recorded, start, written = records.after_baseline(originals), goal.starting_files, f.Writes()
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
        edits = replace(edits, findings=(*edits.findings, *patched))
        return f.EditsFound(
            edits, _unproven(state, store, edits, ()), inheriting.still_holds(evidence.inherited, changed)
        )
    except DoggedError as error:
        return f.EditsFound(problem=str(error))


def run_originals(
    job: RunOriginals, state: State, home: Home, is_cancelled: Callable[[], bool], run: Run
) -> f.OriginalsRunFinished:
    goal, stage = state.live_goal, state.gauntlet and state.gauntlet.evidence
    if not (goal and goal.evidence and goal.evidence.originals and isinstance(stage, Gathering)):
        raise AssertionError("this job is only called for by such a state")
    edits, results, problems = stage.found.edits, [], []
    retries = {check.name: check.retries for check in state.branch.checks}
    try:
        with (
            open_originals(Path(state.host.cwd), home, goal.id, goal.evidence.originals) as originals,
            copy_of(originals.project, is_cancelled) as copy,
        ):
            for check in job.checks:
                changes = file_edits.going_back(originals, edits.reverted[check.name])
                witnesses = file_edits.witnesses_of(originals, check.command, changes)
                try:
                    results.append(check_aside(copy, check, changes, witnesses, run, retries[check.name]))
                except NotCheckedError as error:
                    problems.append(str(error))
        unproven = _unproven(state, home.store(goal.id), edits, results)
        return f.OriginalsRunFinished(tuple(results), unproven, "; ".join(problems) or None)
    except DoggedError as error:
        return f.OriginalsRunFinished(problem=str(error))


def _unproven(state: State, store: Path, edits: Edits, again: Sequence[Result]) -> dict[str, Names]:
    found, results = {}, [*state.branch.results.values(), *again]
    for check in state.branch.checks:
        before = state.evidence.baseline.get(check.name) if state.evidence else None
        if before and before.stored:
            runs = [result.tests.stored for result in results if result.name == check.name and result.tests]
            allowed = allows_failing(state, check)
            found[check.name] = stored.unproven(store, before.stored, runs, allow_failing=allowed, exempt=edits.exempt)
    return {name: tests for name, tests in found.items() if tests}
