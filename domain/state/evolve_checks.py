"""How events change a branch's checks and their results, and the gauntlet run in progress."""

from typing import TypeVar

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.branch import Branch, Check
from pi_dogged.domain.state.agent import OWN_TOOL
from pi_dogged.domain.state.evolve_evidence import evolve_stage
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

_V = TypeVar("_V")


def evolve_checks(branch: Branch, event: Event) -> Branch:
    match event:
        case d.SeedLoaded():
            return replace(branch, has_state=True, checks=event.checks, protect=event.protect, editable=event.editable)
        case d.CheckAdded(check=added):
            checks = tuple(added if check.name == added.name else check for check in branch.checks)
            checks = checks if added in checks else (*checks, added)
            return replace(branch, has_state=True, checks=checks, results=without(branch.results, added.name))
        case d.CheckRemoved():
            checks = tuple(check for check in branch.checks if check.name != event.name)
            return replace(branch, checks=checks, results=without(branch.results, event.name))
        case d.FilesProtected():
            return replace(branch, has_state=True, protect=(*branch.protect, event.glob))
        case d.FilesMadeEditable():
            return replace(branch, has_state=True, editable=(*branch.editable, event.glob))
        case d.FilesUnprotected():
            return replace(branch, protect=tuple(glob for glob in branch.protect if glob != event.glob))
        case d.GoalStarted():
            return replace(branch, checks=_approved(branch.checks), results={})
        case d.GauntletStarted():
            return replace(branch, checks=_approved(branch.checks))
        case f.CheckFinished(result=result) | d.CheckReused(result=result):
            return replace(branch, results=branch.results | {result.name: result})
    return branch


def _approved(checks: tuple[Check, ...]) -> tuple[Check, ...]:
    return tuple(replace(check, needs_approval=False) for check in checks)


def evolve_gauntlet(state: State, event: Event) -> GauntletRun | None:
    if isinstance(event, d.GauntletStarted):
        started, before = GauntletRun(state.gauntlet_runs + 1, event.judged), state.gauntlet
        if before and before.finished and before.all_pass and event.judged and not (before.judged or before.disturbed):
            return replace(started, passed_on=before.stamp)
        if before and before.changed and not before.finished:
            return replace(started, changed_before=before.changed_before + 1)
        return (
            replace(started, earlier_wait=before.waiting, reruns=before.reruns + 1)
            if before and before.waiting
            else started
        )
    if not (run := state.gauntlet):
        return None
    match event:
        case f.FilesInspected() if run.before and run.after:
            return replace(run, final=event)
        case f.CommitChecked():
            return replace(run, commit=event)
        case d.FilesChangedMeanwhile():
            return replace(run, changed=event.paths)
        case f.FilesInspected():
            return replace(run, after=event) if run.before else replace(run, before=event)
        case d.CheckStarted(name=name):
            run = replace(run, alone=(*run.alone, name)) if event.alone else run
            return replace(run, running=run.running | {name: state.time}, attempts=run.attempts | {name: event.attempt})
        case f.CheckFinished(result=result) | d.CheckReused(result=result):
            return replace(run, running=without(run.running, result.name), results=run.results | {result.name: result})
        case f.ToolStarted(tool=tool) | f.ToolFinished(tool=tool) if tool != OWN_TOOL:
            return replace(run, disturbed=True)
        case d.FlakeFound():
            return replace(run, flaky=(*run.flaky, event.name))
        case d.BackgroundWaitStarted():
            return replace(run, waiting=event)
        case d.BackgroundWaitExpired():
            return replace(run, waiting=None)
        case d.GauntletFinished():
            return replace(run, finished=True)
        case d.GauntletCancelled():
            return None
        case f.AgentStarted():  # It was about the agent's run before. One on request goes on.
            return None if run.judged else replace(run, disturbed=True)
        case d.CheckAdded(check=Check(name=name)) | d.CheckRemoved(name=name):
            # What a check did under its old command says nothing of the new one.
            running, attempts = without(run.running, name), without(run.attempts, name)
            return _reopened(replace(run, running=running, attempts=attempts, results=without(run.results, name)))
        case d.FilesProtected():
            return _reopened(run)
        case d.FilesUnprotected():
            return _reopened(replace(run, before=None))
    stage = evolve_stage(run.evidence, event, state.time)
    return run if stage is run.evidence else replace(run, evidence=stage)


def _reopened(run: GauntletRun) -> GauntletRun | None:
    """A run that awaits its verdict has to cover the checks and globs as they are now."""
    return (
        None
        if run.finished and not run.judged
        else replace(run, finished=False, after=None, final=None, commit=None, changed=(), waiting=None, evidence=None)
    )


def without(mapping: dict[str, _V], key: str) -> dict[str, _V]:
    return {name: value for name, value in mapping.items() if name != key}
