"""The differences between two of a goal's checkpoints."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.sanitize.shown import shown_diff
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.restores import not_saved
from pi_dogged.domain.text.units import count
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError, FilesError, printable
from pi_dogged.infra.files.contents import Files, key
from pi_dogged.infra.files.project import Project, open_project

_PRUNED = "This goal's checkpoints were pruned, or are on another machine."
_NOTICE_LINES = 200
_NOTICE_CHARACTERS = 20_000


class NoDiffError(DoggedError):
    pass


@dataclass(frozen=True)
class FileStat:
    path: str
    added: int | None  # None for a binary file.
    removed: int | None
    renamed_from: str | None = None


@dataclass(frozen=True)
class Diffs:
    """A number is a checkpoint's. None stands for the files as the goal left them, or has them now."""

    goal: Goal
    project: Project
    _compared: dict[tuple[int, int | None], tuple[list[str], list[str]]] = field(default_factory=dict)

    def patch(self, old: int, new: int | None, *options: str, settings: Sequence[str] = ()) -> str:
        """Bytes that are not UTF-8 are kept as `os.fsdecode` keeps them."""
        overrides = [part for setting in ("core.quotePath=false", *settings) for part in ("-c", setting)]
        return self.project.contents.git.run(*overrides, "diff", "--find-renames", *options, *self._shown(old, new)[0])

    def left_out(self, old: int, new: int | None) -> str:
        """The sentence that names the changed files which a patch lacks, if there are any."""
        return not_saved(self._shown(old, new)[1])

    def stats(self, old: int, new: int | None) -> list[FileStat]:
        found, fields = [], iter(self.patch(old, new, "--numstat", "-z").split("\0")[:-1])
        for record in fields:
            added, removed, path = record.split("\t", 2)
            before, path = (None, path) if path else (next(fields), next(fields))
            is_binary = added == "-"
            found.append(
                FileStat(path, None, None, before) if is_binary else FileStat(path, int(added), int(removed), before)
            )
        return found

    def _shown(self, old: int, new: int | None) -> tuple[list[str], list[str]]:
        """Two trees of the files that differ and were kept, and the paths of the others."""
        if (old, new) not in self._compared:
            contents, last = self.project.contents, checkpoints.final_tree(self.goal)
            end = checkpoints.tree(self.goal, new) if new is not None else last or self.project.checkpoint().tree
            sides, left_out = (Files(), Files()), []
            for path, *files in contents.differences(checkpoints.tree(self.goal, old), end):
                if all(contents.holds(key(file)) or contents.get(key(file)) is not None for file in files if file):
                    for side, file in zip(sides, files, strict=True):
                        side.update({path: file} if file else {})
                else:
                    left_out.append(printable(path))
            self._compared[old, new] = [contents.put_tree(side) for side in sides], left_out
        return self._compared[old, new]


@contextmanager
def diffs_of(home: Home, state: State) -> Iterator[Diffs]:
    if not (goal := state.branch.goal):
        raise NoDiffError(f"Session {state.session} has no goal, so there is no work to show.")
    try:
        start = checkpoints.tree(goal, 0)
        if not home.store(goal.id).exists():
            raise NoDiffError(_PRUNED)
        with open_project(_folder(state), home, goal.id) as project:
            if project.contents.get(start, "tree") is None:
                raise NoDiffError(_PRUNED)
            yield Diffs(goal, project)
    except checkpoints.NoCheckpointError as error:
        raise NoDiffError(str(error)) from None
    except FilesError as error:
        raise NoDiffError(f"The checkpoints cannot be compared: {error}.") from None


def _folder(state: State) -> Path:
    """A worktree that was pruned had the objects of the user's repository."""
    return Path(state.host.cwd if Path(state.host.cwd).exists() else state.host.project or state.host.cwd)


def as_notice(home: Home, state: State) -> str:
    """For `/goal diff`."""
    try:
        with diffs_of(home, state) as diffs:
            patch = os.fsencode(diffs.patch(0, None, "--stat", "--patch")).decode(errors="replace")
            left_out = diffs.left_out(0, None).splitlines()
    except NoDiffError as error:
        return str(error)
    lines = shown_diff(patch[: 2 * _NOTICE_CHARACTERS])[:_NOTICE_CHARACTERS].splitlines()[:_NOTICE_LINES]
    left = patch.count("\n") - len(lines)
    rest = [f"… and {count(left, 'more line')}: dogged diff {state.session}"] if left > 0 else []
    return "\n".join([*lines, *rest, *left_out]) or "The goal has changed no file."
