"""The jobs that gather a goal's evidence, each ending in a fact."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Edits, Finding, Names
from pi_dogged.domain.outputs.jobs import RecordOriginals, RunCheck, RunOriginals
from pi_dogged.domain.rules.baseline import allows_failing
from pi_dogged.domain.state.evidence import Gathering
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.originals import api as originals
from pi_dogged.infra.originals import dependencies, rejections
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation
from pi_dogged.infra.test_results import stored


def record(job: RecordOriginals, cwd: Path, home: Home) -> f.OriginalsRecorded:
    store = home.store(job.store)
    try:
        match job.when:
            case "start":
                return f.OriginalsRecorded(
                    "start", originals.record(cwd, home, store), inherited=rejections.inherited(home, cwd)
                )
            case "baseline":
                recorded = originals.record(cwd, home, store, after_baseline_on=job.originals)
                return f.OriginalsRecorded("baseline", recorded, wrote_files=recorded != job.originals)
            case "left":
                return f.OriginalsRecorded("left", originals.record(cwd, home, store))
            case "resume" if job.originals and job.left:
                return f.OriginalsRecorded(
                    "resume", originals.with_user_edits(cwd, home, store, job.originals, job.left)
                )
    except DoggedError as error:
        return f.OriginalsRecorded(job.when, problem=str(error))
    return f.OriginalsRecorded(job.when)


def find_edits(state: State, home: Home) -> f.EditsFound:
    goal, cwd, branch = state.live_goal, Path(state.host.cwd), state.branch
    assert goal is not None
    assert goal.evidence
    store, evidence, edits = home.store(goal.id), goal.evidence, Edits()
    try:
        if evidence.originals:
            baselines = [before.stored for before in evidence.baseline.values() if before.stored and before.failed]
            failed = [name for each in baselines for name in stored.failed_at(store, each)]
            edits = originals.find_edits(cwd, home, store, evidence.originals, branch.checks, branch.editable, failed)
        patched = (Finding("dependency_edited", path) for path in dependencies.edited_since(cwd, goal.started))
        edits = replace(edits, findings=(*edits.findings, *patched))
        doubted = evidence.inherited.rejection.doubted if evidence.inherited else None
        changed = originals.diff(cwd, home, store, evidence.originals) if doubted and evidence.originals else {}
        still_inherited = doubted is not None and not (doubted and set(doubted) <= changed.keys())
        return f.EditsFound(edits, _unproven(state, store, edits, ()), still_inherited)
    except DoggedError as error:
        return f.EditsFound(problem=str(error))


def run_originals(
    job: RunOriginals,
    state: State,
    home: Home,
    reaper: Reaper,
    cancellation: Cancellation,
    run: Callable[[RunCheck], Result],
) -> f.OriginalsRunFinished:
    goal, stage = state.live_goal, state.gauntlet and state.gauntlet.evidence
    if not (goal and goal.evidence and goal.evidence.originals and isinstance(stage, Gathering)):
        raise AssertionError("this job is only called for by such a state")
    store, edits, results = home.store(goal.id), stage.found.edits, []
    try:
        for check in job.checks:
            if cancellation.requested:
                break
            reverted, tries = (
                edits.reverted[check.name],
                next(c.retries for c in state.branch.checks if c.name == check.name),
            )
            with originals.swapped_in(Path(state.host.cwd), home, store, goal.evidence.originals, reverted, reaper):
                result = run(check)
                while not result.passed and tries and not cancellation.requested:
                    result, tries = run(check), tries - 1
            results.append(result)
        return f.OriginalsRunFinished(tuple(results), _unproven(state, store, edits, results))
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
