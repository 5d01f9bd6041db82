"""A goal's diffs for the page: masked, highlighted, and cut to a size that a browser shows at once."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from zlib import crc32

from msgspec import Struct
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype
from pygments.util import ClassNotFound

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.sanitize.shown import shown_diff
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.git_words import goes_on, name_of
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import printable
from pi_dogged.infra.files.diffs import Diffs, FileStat, NoDiffError, diffs_of
from pi_dogged.projections.goals import goals, same_work, with_goal
from pi_dogged.report.opened import NOTHING, Opened

_LINES_OF_GOAL = 2000
_LINES_OF_ITERATIONS = 2000
_LINES_OF_FILE = 400
_LINE_LENGTH = 300
_MOST_FILES = 100
_MOST_ITERATIONS = 30
_MASKED_CHARACTERS = 200_000
_STYLES = ((Comment, "c"), (String, "s"), (Number, "n"), (Keyword, "k"), (Name.Function, "f"), (Name.Class, "f"))
_KINDS = {"+": "added", "-": "removed"}


class Line(Struct, frozen=True):
    kind: str
    parts: list[tuple[str, str]]  # Each with its style.


class FileView(Struct, frozen=True):
    key: str
    stat: FileStat
    lines: list[Line]
    cut: int = 0
    has_long_lines: bool = False


class DiffView(Struct, frozen=True):
    old: int
    new: int | None
    stats: list[FileStat]
    files: list[FileView]
    left_out: str = ""
    part: int = 0  # The number of its goal, if that is not the present one.

    @property
    def added(self) -> int:
        return sum(stat.added or 0 for stat in self.stats)

    @property
    def removed(self) -> int:
        return sum(stat.removed or 0 for stat in self.stats)


class GoalDiffs(Struct, frozen=True):
    whole: DiffView | None = None
    iterations: list[DiffView] = []
    problem: str = ""
    earlier: int = 0  # Iterations that are left out.
    before: list[tuple[str, DiffView]] = []  # The work that a reply or a merge went on from, by name, the last first.


def goal_diffs(home: Home, state: State, records: Iterable[Record], opened: Opened = NOTHING) -> GoalDiffs:
    """`records` are the session's. They are read only if the goal goes on from another."""
    goal = state.branch.goal
    parts = list(same_work(goals(records), goal).items()) if goal and goes_on(goal.text) else []
    before = whole_diffs(home, state, dict(parts[-2::-1]), _LINES_OF_GOAL, opened)
    try:
        with diffs_of(home, state) as diffs:
            numbers = list(checkpoints.trees(diffs.goal))
            ends = [*numbers[1:], *([] if checkpoints.final_tree(diffs.goal) else [None])]
            steps = list(zip(numbers, ends, strict=False))[0 if "steps" in opened else -_MOST_ITERATIONS :]
            room = _LINES_OF_ITERATIONS // max(1, len(steps))
            iterations = [_view(diffs, old, new, room, opened) for old, new in steps] if len(steps) > 1 else []
            whole = _view(diffs, 0, None, _LINES_OF_GOAL, opened)
            return GoalDiffs(whole, iterations, earlier=len(ends) - len(steps), before=before)
    except NoDiffError as error:
        return GoalDiffs(problem=str(error), before=before)


def whole_diffs(
    home: Home, state: State, parts: Mapping[int, Goal], lines: int, opened: Opened = NOTHING
) -> list[tuple[str, DiffView]]:
    """Of these goals of the session, each with its name. They share the lines."""
    found = []
    for number, goal in parts.items():
        with suppress(NoDiffError), diffs_of(home, with_goal(state, goal)) as diffs:
            found.append((name_of(goal.text), _view(diffs, 0, None, lines // len(parts), opened, number)))
    return found


def _view(diffs: Diffs, old: int, new: int | None, room: int, opened: Opened, part: int = 0) -> DiffView:
    stats, files = diffs.stats(old, new), []
    patches: dict[str, str] = {}  # By heading, which git gives twice for a file that changed its kind.
    for patch in re.split(r"^diff --git ", diffs.patch(old, new), flags=re.MULTILINE)[1:]:
        heading, _, rest = patch.partition("\n")
        patches[heading] = patches.get(heading, "") + "".join(rest.partition("\n@@")[1:]).lstrip("\n")
    for stat, hunks in zip(stats[: None if "files" in opened else _MOST_FILES], patches.values(), strict=False):
        key = f"diff-{part}-{old}-{new}-{crc32(ascii(stat.path).encode()):x}"
        if key in opened:
            files.append(FileView(key, stat, list(_lines(stat.path, shown_diff(printable(hunks)).split("\n")[:-1]))))
            continue
        lines = shown_diff(printable(hunks[:_MASKED_CHARACTERS])).split("\n")[:-1] if room else []
        lines = lines[: min(room, _LINES_OF_FILE)]
        short = [line[:_LINE_LENGTH] + "…" * (len(line) > _LINE_LENGTH) for line in lines]
        more = max(0, hunks.count("\n") - len(lines))
        files.append(FileView(key, stat, list(_lines(stat.path, short)), more, has_long_lines=short != lines))
        room -= len(lines)
    return DiffView(old, new, stats, files, diffs.left_out(old, new), part)


def _lines(path: str, lines: Sequence[str]) -> Iterator[Line]:
    for hunk in re.split(r"(?m)^(?=@@)", "\n".join(lines))[1:]:
        heading, *body = hunk.rstrip("\n").split("\n")
        yield Line("hunk", [("", heading)])
        for line, parts in zip(body, _highlighted(path, [line[1:] for line in body]), strict=False):
            yield Line(_KINDS.get(line[:1], "same"), [("sign", line[:1]), *parts])


def _highlighted(path: str, code: list[str]) -> list[list[tuple[str, str]]]:
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return [[("", line)] for line in code]
    lines: list[list[tuple[str, str]]] = [[]]
    for token, text in lexer.get_tokens("\n".join(code) + "\n"):
        style = next((name for kind, name in _STYLES if is_token_subtype(token, kind)), "")
        first, *rest = text.split("\n")
        lines[-1].append((style, first))
        lines += ([(style, part)] for part in rest)
    return lines
