"""What the index keeps of a session: enough to list it without a fold."""

from msgspec import Struct

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.state.model import State, Status
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.evidence import evidence_line
from pi_dogged.domain.text.next_steps import answer_command
from pi_dogged.domain.text.units import shorten
from pi_dogged.projections.summary import Summary

_WIDTH = 400


class SessionRow(Struct):
    summary: Summary
    head: Place | None = None  # Of the latest state, which the rest describes.
    goal: str | None = None
    status: Status = "idle"
    iteration: int = 0
    reason: str = ""
    evidence: str = ""
    judgement: str = ""  # Of a pass that was in doubt: the reviewer's word, or the doubt that got none.
    reviewed: bool = False
    question: str = ""
    answer_command: str = ""

    @property
    def project(self) -> str:
        return self.summary.project or self.summary.cwd


def row_of(summary: Summary, head: Place, state: State) -> SessionRow:
    if not (goal := state.branch.goal):
        return SessionRow(summary, head, status=state.status)
    assessment = goal.evidence.assessment if goal.evidence and goal.status == "passed" else None
    review, doubts = (assessment.review, assessment.doubts) if assessment and assessment.doubts else (None, ())
    judgement = review.reason or "Approved." if review else "; ".join(doubt.detail for doubt in doubts)
    reason, evidence, judgement = (shorten(text, _WIDTH) for text in (goal.reason, evidence_line(state), judgement))
    row = SessionRow(summary, head, goal.text, state.status, goal.iteration, reason, evidence, judgement, bool(review))
    return replace(row, question=goal.question, answer_command=answer_command(state)) if goal.question else row
