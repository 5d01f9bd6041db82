"""When every check passes: gather evidence, and ask a reviewer only where it leaves a doubt.

review    hard doubt            soft doubt              none
--------  --------------------  ----------------------  ----------------
doubts    passes if approved    passes unless refused   passes
always    passes if approved    passes if approved      passes if approved
never     fails                 passes, and is noted    passes
"""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.events.evidence import Assessment, Doubt, Evidence, Rejection, Review
from pi_dogged.domain.rules import review
from pi_dogged.domain.rules.budget import over_time, overspent
from pi_dogged.domain.rules.cancel import cancel_and_end
from pi_dogged.domain.rules.doubts import doubts, is_unchanged
from pi_dogged.domain.state.evidence import Gathering, Reviewing
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State

_NO_BUDGET = "the budget is spent"


def is_due(state: State, run: GauntletRun) -> bool:
    """For a run whose checks are over: it cannot finish yet."""
    could_pass = run.judged and run.after and run.all_pass and not run.tampered
    is_sound = not any(found.problem for found in run.inspections)
    return bool(state.live_goal and state.evidence and could_pass and is_sound and not run.assessment)


def advance(state: State) -> list[Decision]:
    goal, evidence, run = state.live_goal, state.evidence, state.active_gauntlet
    if not (goal and evidence and run):
        return []
    match stage := run.evidence:
        case Gathering(originals_since=None) if stage.found.edits.reverted:
            return [d.OriginalsRunStarted(tuple(stage.found.edits.reverted))]
        case Gathering(runs_originals=False):
            return _after_gathering(state, goal, evidence, run, stage)
        case Reviewing():
            return _while_reviewing(state, goal, run, stage)
    return []


def _needs_approval(state: State, found: tuple[Doubt, ...]) -> bool:
    return state.settings.review == "always" or any(doubt.hard for doubt in found)


def _after_gathering(
    state: State, goal: Goal, evidence: Evidence, run: GauntletRun, gathered: Gathering
) -> list[Decision]:
    if is_unchanged(evidence, gathered):
        return [d.EvidenceAssessed(Assessment(unchanged=True))]
    found, files = doubts(evidence, run.results, gathered), gathered.found.edits.files
    needs_approval = _needs_approval(state, found)
    if not found and not needs_approval:
        return _assessed(gathered, found)
    if state.settings.review == "never":
        reason = "; ".join(doubt.detail for doubt in found if doubt.hard)
        return _assessed(gathered, found, reason=reason, unreviewed="" if reason else 'review is "never"')
    refused = (each.review for each in evidence.rejections if each.stands and each.files == files != "")
    if earlier := next(filter(None, refused), None):
        return _assessed(gathered, found, earlier)
    return _out_of_budget(state, goal, gathered, found) or [review.request(state, run, found)]


def _while_reviewing(state: State, goal: Goal, run: GauntletRun, stage: Reviewing) -> list[Decision]:
    answer, found = stage.answer, stage.request.doubts
    optional = not _needs_approval(state, found)
    if not answer:
        is_late = optional and over_time(goal, state.settings)
        return _assessed(stage.gathered, found, unreviewed=_NO_BUDGET) if is_late else []
    if answer.approved is not None:
        verdict = Review(answer.approved, answer.reason, answer.model)
        return [*review.outage_ended(state), *_assessed(stage.gathered, found, verdict)]
    if answer.error and not stage.failure:
        return [review.classify(answer, state.time)]
    if over := _out_of_budget(state, goal, stage.gathered, found):
        return over
    if stage.failure and review.is_outage(stage.failure):
        if optional:
            return _assessed(stage.gathered, found, unreviewed=f"the reviewer failed: {stage.failure.error}")
        return review.after_error(state, run, stage, stage.failure)
    if not stage.earlier:
        return [review.request(state, run, found, stage.request.model)]
    why = f"the reviewer gave two unusable answers: {stage.failure.error if stage.failure else answer.reason}"
    if optional:
        return _assessed(stage.gathered, found, unreviewed=why)
    return _end(state, stage.gathered, found, d.GoalEnded("blocked", f"the pass needs approval, but {why}"))


def _out_of_budget(state: State, goal: Goal, gathered: Gathering, found: tuple[Doubt, ...]) -> list[Decision]:
    if not (over := overspent(goal, state.settings)):
        return []
    if not _needs_approval(state, found):
        return _assessed(gathered, found, unreviewed=_NO_BUDGET)
    return _end(state, gathered, found, d.GoalEnded("over_budget", f"{over}, and the pass still needs a review"))


def _end(state: State, gathered: Gathering, found: tuple[Doubt, ...], ending: d.GoalEnded) -> list[Decision]:
    """The doubts are put on record, so that a new goal on these files does not start clean."""
    return [*_assessed(gathered, found, reason=ending.reason), *cancel_and_end(state, ending)]


def _assessed(
    gathered: Gathering,
    found: tuple[Doubt, ...],
    verdict: Review | None = None,
    *,
    reason: str = "",
    unreviewed: str = "",
) -> list[Decision]:
    """A refusal, or a `reason`, rejects the files."""
    edits, again, rejection = gathered.found.edits, gathered.originals, None
    if reason or (verdict and not verdict.approved):
        doubted = tuple(dict.fromkeys(path for doubt in found for path in doubt.files)) or edits.changed.first
        rejection = Rejection(edits.files, verdict.reason if verdict else reason, doubted, verdict)
    originals_pass = bool(again and again.results and not any(doubt.kind == "originals_fail" for doubt in found))
    return [d.EvidenceAssessed(Assessment(found, verdict, rejection, originals_pass, unreviewed=unreviewed))]
