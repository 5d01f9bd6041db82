"""How events change a goal's evidence, its baseline, and the assessment of a gauntlet run."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.branch import Check, Message, Result
from pi_dogged.domain.events.evidence import Baseline, Evidence, TestReport
from pi_dogged.domain.state.gathering import Assessed, BaselineRun, EvidenceStage, Gathering, Reviewing
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

_REMEMBERED_REJECTIONS = 20


def evolve_evidence(evidence: Evidence, event: Event) -> Evidence:
    match event:
        case f.OriginalsRecorded(when="start"):
            return Evidence("baseline_due", event.id, inherited=event.inherited)
        case f.OriginalsRecorded(when="left"):
            return replace(evidence, left=event.id or "")
        case f.OriginalsRecorded():
            return replace(evidence, stage="ready", originals=event.id or evidence.originals, left=None)
        case f.BaselineCheckFinished(result=result):
            return replace(evidence, baseline=evidence.baseline | {result.name: _baseline(result)})
        case d.BaselineFinished():
            return replace(evidence, stage="baseline_ran" if evidence.baseline and evidence.originals else "ready")
        case d.GoalResumed() if evidence.stage != "ready":  # The model never began, and the user may have.
            return Evidence()
        case f.FilesRestored():  # They are the model's, and must not be taken for the user's edits.
            return replace(evidence, left=None)
        case d.CheckAdded(check=Check(name=name)) | d.CheckRemoved(name=name):
            return replace(evidence, baseline={key: was for key, was in evidence.baseline.items() if key != name})
        case f.PromptReceived(by_user=True) | d.MessageQueued(message=Message(verified=True)):
            return replace(evidence, rejections=tuple(replace(each, stands=False) for each in evidence.rejections))
        case d.GauntletStarted(judged=True):
            return replace(evidence, assessment=None, need_change=None)
        case f.EditsFound() | f.NewTestsRunFinished():
            return replace(evidence, need_change=event.need_change)
        case d.EvidenceAssessed(assessment=assessment):
            kept = evidence.rejections
            if rejection := assessment.rejection:
                kept = (*(each for each in kept if each != rejection), rejection)[-_REMEMBERED_REJECTIONS:]
            return replace(evidence, assessment=assessment, rejections=kept)
    return evidence


def _baseline(result: Result) -> Baseline:
    tests = result.tests or TestReport()
    return Baseline(
        result.exit_code, tests.detail, tests.failed.count, tests.stored, bool(tests.stored) and not tests.complete
    )


def evolve_baseline_run(state: State, event: Event) -> BaselineRun | None:
    run = state.baseline_run
    match event:
        case d.BaselineStarted():
            return BaselineRun(event.checks, state.time)
        case f.BaselineCheckFinished(result=result) if run:
            return replace(run, since=state.time, results=run.results | {result.name: result})
        case d.BaselineFinished() if run:
            return replace(run, finished=True)
        case d.BaselineCancelled() | d.GoalStarted() | d.GauntletJudged():
            return None
    return run


def evolve_stage(stage: EvidenceStage | None, event: Event, time: float) -> EvidenceStage | None:
    match stage, event:
        case _, f.EditsFound():
            return Gathering(event)
        case Gathering(), d.OriginalsRunStarted():
            return replace(stage, originals_since=time)
        case Gathering(), f.OriginalsRunFinished():
            return replace(stage, originals=event)
        case Gathering(), d.NewTestsRunStarted():
            return replace(stage, new_tests_since=time)
        case Gathering(), f.NewTestsRunFinished():
            return replace(stage, new_tests=event)
        case Gathering(), d.ReviewRequested():
            return Reviewing(stage, event, tried=(event.model,))
        case Reviewing(), d.ReviewRequested():
            unusable = (stage.answer,) if stage.answer and not stage.waited and event.model in stage.tried else ()
            tried = (*(() if stage.waited else stage.tried), event.model)
            return Reviewing(stage.gathered, event, (*stage.earlier, *unusable), tried)
        case Reviewing(), f.ReviewerLooked() if event.id == stage.request.id:
            return replace(stage, looked=(*stage.looked, event.tokens))
        case Reviewing(), f.ReviewAnswered() if event.id == stage.request.id:
            return replace(stage, answer=event)
        case Reviewing(), d.ErrorClassified(of_review=True):
            return replace(stage, failure=event)
        case Reviewing(), d.WaitStarted():
            return replace(stage, waited=True)
        case _, d.EvidenceAssessed():
            return Assessed(event.assessment)
    return stage
