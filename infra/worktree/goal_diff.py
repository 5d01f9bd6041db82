"""The differences between two of a goal's checkpoints."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import count
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.worktree.errors import WorkTreeError, failures_explained
from pi_dogged.infra.worktree.shadow import Shadow, shadow_of
from pi_dogged.infra.worktree.snapshots import repository_of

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
    shadow: Shadow

    def patch(self, old: int, new: int | None, *options: str, settings: Sequence[str] = ()) -> str:
        """Bytes that are not UTF-8 are kept as `os.fsdecode` keeps them."""
        trees = checkpoints.tree(self.goal, old), self._tree(new)
        overrides = [part for setting in ("core.quotePath=false", *settings) for part in ("-c", setting)]
        return self.shadow.git.run(*overrides, "diff", "--find-renames", *options, *trees)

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

    def _tree(self, number: int | None) -> str:
        if number is None:
            return checkpoints.final_tree(self.goal) or self.shadow.write_tree()
        return checkpoints.tree(self.goal, number)


@contextmanager
def diffs_of(home: Home, state: State) -> Iterator[Diffs]:
    if not (goal := state.branch.goal):
        raise NoDiffError(f"Session {state.session} has no goal, so there is no work to show.")
    try:
        checkpoints.tree(goal, 0)
        if not (store := home.store(goal.id)).exists():
            raise NoDiffError("This goal's checkpoints were pruned, or are on another machine.")
        with (
            failures_explained(),
            shadow_of(repository_of(_folder(state).resolve(strict=True)), store) as shadow,
        ):
            yield Diffs(goal, shadow)
    except checkpoints.NoCheckpointError as error:
        raise NoDiffError(str(error)) from None
    except WorkTreeError as error:
        raise NoDiffError(f"The checkpoints cannot be compared: {error}.") from None


def _folder(state: State) -> Path:
    """A worktree that was pruned had the objects of the user's repository."""
    return Path(state.host.cwd if Path(state.host.cwd).exists() else state.host.project or state.host.cwd)


def as_notice(home: Home, state: State) -> str:
    """For `/goal diff`."""
    try:
        with diffs_of(home, state) as diffs:
            patch = os.fsencode(diffs.patch(0, None, "--stat", "--patch")).decode(errors="replace")
    except NoDiffError as error:
        return str(error)
    lines = mask(plain(patch[: 2 * _NOTICE_CHARACTERS]))[:_NOTICE_CHARACTERS].splitlines()[:_NOTICE_LINES]
    left = patch.count("\n") - len(lines)
    rest = [f"… and {count(left, 'more line')}: dogged diff {state.session}"] if left > 0 else []
    return "\n".join([*lines, *rest]) or "The goal has changed no file."
