"""What the user is told of a restore."""

from collections.abc import Sequence

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.text.units import count, listing

Outcome = f.RestorePreviewed | f.FilesRestored

_UNSAVED = "they were too large, too many or unreadable for a checkpoint"


def label(goal: Goal, checkpoint: int, goal_number: int | None) -> str:
    """The gauntlet run that ends a loop leads to no report, so its checkpoint is no iteration's."""
    if checkpoint == 0:
        files = "the starting files"
    elif checkpoint > goal.iteration:
        files = f"the final files (checkpoint {checkpoint})"
    else:
        files = f"the files of iteration {checkpoint}"
    return files if goal_number is None else f"{files} of goal {goal_number}"


def goal_list(goals: Sequence[str]) -> str:
    numbered = [f'{number} "{text}"' for number, text in enumerate(goals, start=1)]
    return f"--goal N picks one of this session's goals: {listing(numbered, 30)}."


def headline(outcome: Outcome, where: str = "") -> str:
    files = count(outcome.changed, "file")
    if isinstance(outcome, f.RestorePreviewed):
        return f"Restoring {outcome.label} would change {files}{where}"
    return f"Restored {outcome.label}: {files} changed{where}"


def change_lines(outcome: Outcome, most: int | None = None) -> list[str]:
    shown = outcome.changes[:most]
    rest = outcome.changed - len(shown)
    return [f"  {change.how:<8} {change.path}" for change in shown] + ([f"  and {rest:,} more"] if rest else [])


def warnings(outcome: Outcome) -> list[str]:
    told = []
    if outcome.edited:
        fate = "That work would be saved first"
        if isinstance(outcome, f.FilesRestored):
            fate = f"{'Redo' if outcome.step == 'undo' else 'Undo'} brings that work back"
        told.append(f"Edited after the loop ended: {listing(outcome.edited, 30)}. {fate}.")
    if isinstance(outcome, f.FilesRestored) and outcome.blocked:
        told.append(f"Left as they are, since git ignores them now or they are in the way: {listing(outcome.blocked)}")
    if outcome.left_out:
        told.append(f"Left as they are, since {_UNSAVED}: {listing(outcome.left_out)}")
    return told


def not_saved(paths: Sequence[str]) -> str:
    return f"Left out, since {_UNSAVED}: {listing(paths)}." if paths else ""


def question(preview: f.RestorePreviewed) -> str:
    return (
        f"Restoring {preview.label} replaces or deletes {count(len(preview.edited), 'file')} edited after the loop "
        f"ended: {listing(preview.edited, 30)}. That work is saved first, so you can return to it."
    )


def notice(outcome: Outcome) -> str:
    """For Pi."""
    lines = [f"{headline(outcome)}.", *change_lines(outcome, 20)]
    if isinstance(outcome, f.FilesRestored):
        lines.append("To return: /goal restore redo" if outcome.step == "undo" else "To undo: /goal restore undo")
    return "\n".join(lines)


def left_behind(compared: f.FilesCompared) -> str:
    checkpoint = compared.checkpoint
    paths = [change.path for change in compared.changes]
    rest = f" and {compared.changed - len(paths):,} more" if compared.changed > len(paths) else ""
    option = "" if checkpoint.goal_number is None else f" --goal {checkpoint.goal_number}"
    return (
        f"The conversation has moved, but the files have not. They differ from this point's checkpoint: "
        f"{', '.join(paths)}{rest}. /goal restore {checkpoint.number}{option} brings it back."
    )
