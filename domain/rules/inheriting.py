"""A new goal on files that were rejected does not start clean, since the doubted edits would be its originals."""

from collections.abc import Collection

from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.events.evidence import Inherited


def to_remember(goal: Goal) -> list[Inherited] | None:
    """For the goal's folder, after an assessment. An approval clears what was remembered, and None leaves it."""
    if not ((evidence := goal.evidence) and evidence.assessment and evidence.originals):
        return None
    if not evidence.assessment.rejection:
        return [] if evidence.assessment.review else None
    own = [Inherited(each, goal.id, evidence.originals) for each in evidence.rejections if each.doubted]
    return [*filter(None, [evidence.inherited]), *own]


def still_holds(inherited: Inherited | None, changed: Collection[str]) -> bool:
    """Some doubted file is as the goal found it."""
    return inherited is not None and not {*inherited.rejection.doubted} <= {*changed}
