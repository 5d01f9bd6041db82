"""When every check passes: gather evidence, and have the work reviewed.

review    hard doubt            soft doubt              none
--------  --------------------  ----------------------  ----------------
always    passes if approved    passes if approved      passes if approved
doubts    passes if approved    passes unless refused   passes
never     fails                 passes, and is noted    passes

The reviewer's outages are waited out. Finished work gets one review, whatever is left of its tokens and cost.
"""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.events.evidence import Assessment, Doubt, Evidence, Rejection, Review
from pi_dogged.domain.rules import new_tests, review, watchdog
from pi_dogged.domain.rules.budget import over_batch, overspent
from pi_dogged.domain.rules.cancel import cancel_and_end
from pi_dogged.domain.rules.doubts import doubts, is_unchanged
from pi_dogged.domain.state.gathering import Gathering, Reviewing
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State

_FOR_SMALL_MODELS = "Set reviewModel to a more capable model, or review=doubts to review only a pass that is in doubt"


def commit_is_due(state: State, run: GauntletRun) -> bool:
    """A goal that works aside passes only if its commit does, and is fit to push. That is settled before any review."""
    could_pass = run.could_pass and run.after and run.after.newest and run.tree
    return bool(state.live_goal and state.host.project and could_pass and not run.commit)


def is_due(state: State, run: GauntletRun) -> bool:
    """For a run whose checks are over: it cannot finish yet."""
    is_next = run.could_pass and not commit_is_due(state, run)
    return bool(state.live_goal and state.evidence and is_next and not run.assessment)


def advance(state: State) -> list[Decision]:
    goal, evidence, run = state.live_goal, state.evidence, state.active_gauntlet
    if not (goal and evidence and run):
        return []
    match stage := run.evidence:
        case Gathering(originals_since=None) if stage.found.edits.reverted:
            return [d.OriginalsRunStarted(tuple(stage.found.edits.reverted))]
        case Gathering(is_running=False, new_tests_since=None) if due := new_tests.due_checks(state, stage.found.edits):
            return [d.NewTestsRunStarted(due)]
        case Gathering(is_running=False):
            return _after_gathering(state, evidence, run, stage)
        case Reviewing():
            return _while_reviewing(state, goal, evidence, run, stage)
    return []


def _after_gathering(state: State, evidence: Evidence, run: GauntletRun, gathered: Gathering) -> list[Decision]:
    mode, files = state.review_mode, gathered.found.edits.files
    found = () if is_unchanged(evidence, gathered) else doubts(evidence, run.results, gathered)
    if not found and mode != "always":
        return _assessed(evidence, gathered, found)
    if mode == "never":
        hard = [doubt for doubt in found if doubt.hard]
        reason = "; ".join(doubt.detail for doubt in hard)
        if hard and all(doubt.is_ours for doubt in hard):
            blocked = d.GoalEnded("blocked", f'the pass needs approval, but review is "never": {reason}')
            return _end(state, evidence, gathered, found, blocked)
        return _assessed(evidence, gathered, found, reason=reason, unreviewed="" if reason else 'review is "never"')
    refused = (each.review for each in evidence.rejections if each.stands and each.files == files != "")
    if earlier := next(filter(None, refused), None):
        return _assessed(evidence, gathered, found, earlier)
    return [review.request(state, run, found)]


def _while_reviewing(
    state: State, goal: Goal, evidence: Evidence, run: GauntletRun, stage: Reviewing
) -> list[Decision]:
    if not (answer := stage.answer):
        return []
    found, failure = stage.request.doubts, stage.failure
    if answer.approved is not None:
        verdict = Review(answer.approved, answer.reason, answer.model)
        return [*watchdog.end_outage(state), *_assessed(evidence, stage.gathered, found, verdict)]
    if not answer.model:
        blocked = d.GoalEnded("blocked", f"the checks passed, but there is no reviewer: {answer.reason}")
        return _end(state, evidence, stage.gathered, found, blocked)
    if answer.error and not failure:
        return [review.classify(answer, state.time)]
    outage = failure if failure and review.is_outage(failure) else None
    was_free = outage and not outage.billed and not stage.looked
    if not was_free and (over := overspent(goal, state.settings) or over_batch(state, goal)):
        return _end(
            state,
            evidence,
            stage.gathered,
            found,
            d.GoalEnded("over_budget", f"{over}, and the pass still needs a review"),
        )
    if outage:
        return review.after_error(state, run, stage, outage)
    if not stage.earlier:
        return [review.request(state, run, found, stage.request.model)]
    why = f"the reviewer gave two unusable answers: {failure.error if failure else answer.reason}"
    if state.review_mode != "always" and not any(doubt.hard for doubt in found):
        return _assessed(evidence, stage.gathered, found, unreviewed=why)
    reason = f"the pass needs approval, but {why.rstrip('.')}. {_FOR_SMALL_MODELS}"
    return _end(state, evidence, stage.gathered, found, d.GoalEnded("blocked", reason))


def _end(
    state: State, evidence: Evidence, gathered: Gathering, found: tuple[Doubt, ...], ending: d.GoalEnded
) -> list[Decision]:
    """The doubts are put on record, so that a new goal on these files does not start clean."""
    assessed = _assessed(evidence, gathered, found, reason=ending.reason)
    return [*assessed, *cancel_and_end(state, ending)]


def _assessed(
    evidence: Evidence,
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
    all_ran = again and again.results and not again.problem
    originals_pass = bool(all_ran and not any(doubt.kind == "originals_fail" for doubt in found))
    unchanged = is_unchanged(evidence, gathered)
    return [d.EvidenceAssessed(Assessment(found, verdict, rejection, originals_pass, unchanged, unreviewed))]
