"""A goal's text as replies, attempts and merges add to it, and the title and branch name that come from it."""

import re
import shlex
import unicodedata
from collections.abc import Sequence

from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import fenced
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.checks import exit_text
from pi_dogged.domain.text.units import listing, paragraphs, shorten

PREFIX = "dogged"
_SLUG_BYTES = 50
_EXCERPT = 1500
_UNMARKED = (
    "A file with no markers is binary, or was deleted or moved on one side. It shows one side only, "
    "so read the other with git show."
)
_REVISION = (
    "The work on all of the above has passed, and is in the files. It has to stay met. Now the user asks for this:"
)
_FRESH_START = "This is a fresh start: no file holds the work of an earlier attempt. Try another way."
_CONFLICT_CHECK = "git grep -nE '^(<{7}|>{7}) ' -- "
_MERGE_OPENING = "Your work on this goal has passed, and has now been applied to the branch"


def slug(title: str) -> str:
    """Safe as a branch's and a folder's name."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", mask(title[:500])) if not unicodedata.combining(c))
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", letters).lower())
    name = "-".join(words).encode()[: _SLUG_BYTES + 1].decode(errors="ignore")
    return (name.rpartition("-")[0] or name[:-1] if len(name.encode()) > _SLUG_BYTES else name).strip("-") or "goal"


def title_of(goal: str) -> str:
    return shorten(goal.strip().partition("\n")[0], 72)


def requests_in(goal: str) -> list[str]:
    """Without what we added for the model: the goal itself, and then each reply to a pass."""
    parts = goal.partition(f"\n\n{_MERGE_OPENING} ")[0].split(f"\n\n{_REVISION}\n\n")
    return [part.partition(f"\n\n{_FRESH_START}")[0].strip() for part in parts]


def request_in(goal: str) -> tuple[str, str]:
    """The title and the text of what was last asked for."""
    text = requests_in(goal)[-1]
    return text.partition("\n")[0], text


def name_of(goal: str) -> str:
    """What tells it from the other goals of its session."""
    first, *replies = requests_in(goal)
    return "The merge" if is_merge_goal(goal) else f"Your reply: {replies[-1]}" if replies else first


def full_name_of(goal: str) -> str:
    return f"{title_of(goal)} · {name_of(goal)}" if goes_on(goal) else name_of(goal)


def revised_goal(goal: str, said: Sequence[str], reply: str) -> str:
    """`said` is what the user told the model on its way to the pass."""
    return paragraphs(goal, *(f"The user added: {text}" for text in said), _REVISION, reply)


def digest(state: State, ending: str) -> str:
    failures = [result for result in state.branch.results.values() if not result.passed]
    return paragraphs(shorten(ending, 500), *map(failure, failures[:3]))


def earlier_attempts(digests: Sequence[str]) -> str:
    told = [f"Attempt {number} ended as {text}" for number, text in enumerate(digests, start=1)][-3:]
    return paragraphs(_FRESH_START, *told) if told else ""


def conflicts_of_bases(paths: Sequence[str], bases: Sequence[str], others: Sequence[str]) -> str:
    if not paths:
        return ""
    sides = f"The goals' results are the commits {listing([base[:12] for base in bases], 50)}."
    opening = f"This goal builds on several others, which conflict in: {listing(paths, 50)}. Resolve that too."
    return paragraphs(f"{opening} {_UNMARKED} {sides}", _other_goals(others))


def merge_goal(
    goal: str, into: str, commit: str, conflicts: Sequence[str], failures: Sequence[Result], others: Sequence[str]
) -> str:
    return paragraphs(
        goal,
        f"{_MERGE_OPENING} {into}, which holds the work of "
        "other goals. Make it fit, so that both yours and theirs work. Edit the files, and do not commit.",
        f"These files conflict: {listing(conflicts, 50)}. Resolve each, and leave no conflict marker. "
        f"{_UNMARKED} Your work is the commit {commit[:12]}, and theirs is HEAD."
        if conflicts
        else "",
        _other_goals(others),
        *map(failure, failures[:3]),
    )


def _other_goals(texts: Sequence[str]) -> str:
    quoted = ("\n".join(f"> {line}" for line in text[:_EXCERPT].splitlines()) for text in texts[-5:])
    return paragraphs("These other goals have to stay met too:", *quoted) if texts else ""


def is_merge_goal(text: str) -> bool:
    return f"\n\n{_MERGE_OPENING} " in text


def goes_on(goal: str) -> bool:
    """From the goal before it in its session, as a reply to a pass does, and a merge that went back to the model."""
    return is_merge_goal(goal) or len(requests_in(goal)) > 1


def conflict_check(paths: Sequence[str]) -> Check:
    """`paths` are relative to the repository's root."""
    pathspecs = shlex.join(f":(top,literal){path}" for path in paths) if len(paths) <= 50 else ":/"
    return Check("conflicts", f"{_CONFLICT_CHECK}{pathspecs}; test $? = 1", baseline=False)


def is_conflict_check(check: Check) -> bool:
    return check.command.startswith(_CONFLICT_CHECK)


def failure(result: Result) -> str:
    output = fenced(f"$ {result.shown_command}\n{result.excerpt[-_EXCERPT:]}".rstrip())
    return f"✗ {result.name} ({exit_text(result)})\n{output}"
