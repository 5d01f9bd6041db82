"""The way back to a checkpoint: what it would change, and changing it. Nothing else writes to a user's folder."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.files.versions import folders_of
from pi_dogged.infra.errors import FilesError, failures_explained, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import Difference, key, mode
from pi_dogged.infra.files.looking import LARGEST_FILE
from pi_dogged.infra.files.project import Project


@dataclass(frozen=True)
class Restoration:
    """Paths are relative to the session's folder."""

    saved: str  # The checkpoint taken first: restoring it undoes this.
    changes: tuple[Change, ...]
    left_out: tuple[str, ...]  # They stay, since one of their two versions is too large, unreadable or gone.
    blocked: tuple[str, ...] = ()  # Not brought back, because an ignored file is in the way.
    edited: tuple[str, ...] = ()  # Those of the changes that would replace or delete someone's later work.


class PartlyRestoredError(FilesError):
    def __init__(self, cause: FilesError, saved: str) -> None:
        super().__init__(f"the restore stopped part-way ({cause}); the files as they were are saved as tree {saved}")
        self.saved = saved


def preview(project: Project, tree: str, known: Collection[str] = (), since: float = 0) -> Restoration:
    """Touches no file of the project. One counts as edited if it changed after `since` to what no `known` tree has."""
    saved, steps, left_out = _plan(project, tree)
    removed = {step.path for step in steps if not step.new}
    steps = [step for step in steps if step.old or not _is_in_the_way(project.top, step.path, removed)]
    edited = {step.path for step in steps if step.old and _ctime(project.top / step.path) > since}
    for other in known:
        with suppress(FilesError):  # It is gone, so more files are named.
            edited &= {each.path for each in project.contents.differences(other, saved)}
    return Restoration(saved, _changes(project, steps), left_out, edited=_shown(project, sorted(edited)))


def restore(project: Project, tree: str) -> Restoration:
    """Makes the files equal a checkpoint, but for those that are ignored now or were ignored then."""
    saved, steps, left_out = _plan(project, tree)
    if any(step.old for step in steps):
        os.sync()  # What was saved has to outlast a power cut.
    try:
        with failures_explained():
            # Deletions go first. They make room where a file and a folder have swapped, or a name has changed case.
            done = {step for step in sorted(steps, key=lambda each: bool(each.new)) if _carry_out(project, step)}
    except FilesError as error:
        raise PartlyRestoredError(error, saved) from error
    blocked = _shown(project, [step.path for step in steps if step not in done])
    return Restoration(saved, _changes(project, [step for step in steps if step in done]), left_out, blocked)


def _plan(project: Project, tree: str) -> tuple[str, list[Difference], tuple[str, ...]]:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", tree):
        raise FilesError(f"{tree[:80]!r} is not the hash of a checkpoint")
    saved = project.checkpoint().tree
    try:
        steps = list(project.contents.differences(saved, tree))
        spared = _ignored_then(project, tree, [step.path for step in steps if not step.new])
    except FilesError as error:
        raise FilesError(f"that checkpoint is gone or incomplete, so no file was touched ({error})") from error
    steps = [step for step in steps if step.path not in spared]
    left_out = {step.path for step in steps if step.new and project.contents.get(key(step.new)) is None}
    left_out |= {step.path for step in steps if step.old and not _save(project, step.path, step.old)}
    steps = [step for step in steps if not any(each[:-1] in left_out for each in folders_of([f"{step.path}/"]))]
    return saved, steps, _shown(project, sorted(left_out))


def _save(project: Project, path: str, file: str) -> bool:
    """What is about to be replaced must really be in the store, whatever the cache says."""
    with suppress(OSError):
        if (project.top / path).lstat().st_size <= LARGEST_FILE:
            return project.contents.put(disk.content_of(project.top / path, mode(file)), verify=True) == key(file)
    return False


def _ignored_then(project: Project, tree: str, paths: list[str]) -> set[str]:
    """Those that the checkpoint's own .gitignore files would ignore."""
    rules = project.walker().rules
    for path, file in project.contents.files(tree).items() if paths else ():
        if f"/{path}".endswith("/.gitignore") and mode(file) != disk.LINK:
            text = (project.contents.get(key(file)) or b"").decode("utf-8-sig", "surrogateescape")
            rules.gitignores[path.removesuffix(".gitignore")] = text
    ignored = {folder for folder in folders_of(paths) if rules.ignore(folder[:-1], is_folder=True)}
    return {path for path in paths if rules.ignore(path, is_folder=False) or ignored & folders_of([path])}


def _carry_out(project: Project, step: Difference) -> bool:
    file = project.top / step.path
    if disk.obstacle(project.top, step.path):
        return False
    if step.new:
        if not step.old and _is_in_the_way(project.top, step.path, ()):
            return False
        if (content := project.contents.get(key(step.new))) is None:
            raise FilesError(f"the content of {step.path} is gone")
        if disk.is_folder(file):
            disk.delete(file)  # It holds only other folders.
        disk.write(file, mode(step.new), content)
        return True
    file.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in file.parents:
            if project.cwd.is_relative_to(folder):
                break
            folder.rmdir()
    return True


def _is_in_the_way(root: Path, path: str, removed: Collection[str]) -> bool:
    """Whether something that has to stay is where this file should go, once those others are removed."""
    if obstacle := disk.obstacle(root, path):
        return str(obstacle.relative_to(root)) not in removed
    if disk.is_folder(root / path):
        return any(_is_in_the_way(root, f"{path}/{child.name}", removed) for child in (root / path).iterdir())
    return os.path.lexists(root / path) and path.casefold() not in map(str.casefold, removed)


def _changes(project: Project, steps: Iterable[Difference]) -> tuple[Change, ...]:
    return tuple(Change(printable(project.from_cwd(step.path)), step.how) for step in steps)


def _shown(project: Project, paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(printable(project.from_cwd(path)) for path in paths)


def _ctime(file: Path) -> float:
    """Not the mtime, which `mv` and `cp -p` keep."""
    with suppress(FileNotFoundError):
        return file.lstat().st_ctime
    return 0
