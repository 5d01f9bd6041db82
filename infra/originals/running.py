"""The time during which a project holds its original tests."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.originals import by_products, manifests, roles
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.originals import moving, records, swapping
from pi_dogged.infra.originals.errors import explained
from pi_dogged.infra.originals.project import Project, project_of
from pi_dogged.infra.process.reaper import Reaper, python_module
from pi_dogged.infra.worktree.errors import WorkTreeError, printable


@contextmanager
def swapped_in(
    cwd: Path, home: Home, store: Path, originals: str, reverted: tuple[Change, ...], reaper: Reaper
) -> Iterator[None]:
    stack = ExitStack()
    try:
        with explained():
            project = stack.enter_context(project_of(cwd, home, store, originals))
            left = project.files_now()
            wanted = _wanted(project, left, reverted)
            stack.enter_context(
                reaper.if_killed([*python_module("infra.originals.recovery"), str(project.place.folder)])
            )
            stack.callback(_put_back, project, left, store / "set-aside")
            swapping.swap(project.place, wanted)
        yield
    finally:
        with explained():
            stack.close()


def _wanted(project: Project, left: dict[str, str], reverted: Sequence[Change]) -> dict[Path, swapping.Content | None]:
    old, named = project.record.files, {change.path for change in reverted}
    wanted: dict[Path, swapping.Content | None] = {}
    for path in (change.path for change in compare(old, left) if printable(change.path) in named):
        if (data := records.content(old, path, project.vault)) is None:
            raise WorkTreeError(f"the original of {path} was too large to keep, or is gone from the repository")
        mode = old.get(path, "644").partition(":")[0]
        content = (mode, data) if path in old else None
        is_plain = path in left and records.LINK not in (mode, left[path].partition(":")[0])
        if roles.is_manifest(path) and is_plain and not roles.in_data_folder(path):
            merged = manifests.with_old_settings(path, records.as_text(data), project.version(left).text(path))
            content = content if merged is None else (mode, merged.encode())
        wanted[project.file(path)] = content
    return wanted


def _put_back(project: Project, left: dict[str, str], set_aside: Path) -> None:
    if project.place.plan.exists():
        edited = [file for file, _ in swapping.put_back(project.place, set_aside)]
        swapping.tell_of_set_aside(project.place, edited + _undo_writes(project, left, set_aside), set_aside)


def _undo_writes(project: Project, left: dict[str, str], set_aside: Path) -> list[Path]:
    """Undoes what the run wrote, keeping a copy. Returns the files that someone may miss."""
    written = [change for change in compare(left, project.files_now()) if not _is_someones_work(change)]
    draft, undone = project.place.folder.resolve() / "draft", []
    for change in sorted(written, key=lambda each: each.how != "added"):
        file, data = project.file(change.path), records.content(left, change.path, project.vault)
        if data is None or moving.obstacle(file):
            continue
        if moving.state(file):
            swapping.keep_copy(file, file.name, set_aside)
        if change.how == "changed" or (change.how == "added" and roles.has_test_name(change.path)):
            undone.append(file)
        if change.how != "added":
            moving.delete(draft)
            moving.write(draft, left[change.path].partition(":")[0], data)
        moving.replace(file, None if change.how == "added" else draft)
    emptied = by_products.folders_of(change.path for change in written) - by_products.folders_of(left)
    for folder in sorted(emptied, reverse=True):
        moving.remove_if_empty(project.file(folder))
    return undone


def _is_someones_work(change: Change) -> bool:
    """Tests do not write source or prose, but the user or another session may, at any time."""
    is_work = roles.language_of(change.path) or change.path.endswith((".md", ".rst"))
    return bool(is_work) and change.how != "deleted" and not roles.is_test(change.path)
