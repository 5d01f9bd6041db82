"""Our copy of a project. It is kept between uses, and only what differs is written again.

It has every file of the user's folder, ignored ones too, but for caches and venvs, which it makes for itself.
A link or a text that names the user's folder names the copy instead, so whatever a check writes stays here.
"""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pi_dogged.domain.ecosystems import DEPENDENCY_FOLDERS, is_tool_cache
from pi_dogged.domain.ecosystems.python import VIRTUALENV_MARK
from pi_dogged.infra.config.home import Home, folder_key
from pi_dogged.infra.ecosystems import python_environment as pythons
from pi_dogged.infra.ecosystems.redirecting import redirected
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import mode
from pi_dogged.infra.files.looking import LARGEST_FILE, MOST_FILES, Look, Policy, look
from pi_dogged.infra.files.project import Project
from pi_dogged.infra.files.walk import Entry, Walker
from pi_dogged.infra.git import own_repository
from pi_dogged.infra.locks import LockedError, locked

Content = tuple[str, bytes]  # A mode, and what the file holds.
Changes = Mapping[str, Content | None]  # By path from the session's folder. None: it is not there.

MOST_IGNORED_BYTES = 2_000_000_000  # In one ignored file or folder. More is a data set, and stays behind.
_LEVELS_ABOVE = 2  # Whose other entries are linked, for `../shared` and for hoisted dependencies.
OWN_CACHE_MARKS = ("CACHEDIR.TAG", VIRTUALENV_MARK)  # Of a folder that the copy makes for itself.


class Copy:
    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._folder = project, folder
        self.top = top_in(folder, project.top)
        self.cwd = self.top / project.cwd.relative_to(project.top)
        self.environment: dict[str, str] = {}
        self._names_theirs = re.compile(re.escape(bytes(project.top)) + rb"(?![\w.-])")
        self._clock = 0

    def relocated(self, text: bytes) -> bytes:
        """With the copy in the place of the user's folder. Ours may lie in theirs, and a path to it stays."""
        ours = bytes(self._project.home.root.resolve())
        return ours.join(self._names_theirs.sub(lambda _: bytes(self.top), part) for part in text.split(ours))

    def become(self, changes: Changes, commands: Sequence[str] = ()) -> None:
        """The user's files as they are now, with these changes."""
        project = self._project
        wanted = {project.from_top(path): content for path, content in changes.items()}
        with ThreadPoolExecutor(2) as pool:
            found = pool.submit(self._pythons, commands)
            self._link_neighbours()
            self._follow(pool, but=wanted)
            if project.repository:
                own_repository.mirror(project.repository, self.top)
            self.environment = self._environment(*found.result(), wanted)
        # Last, and each time, so that they are newer than anything built from the user's versions.
        for path, content in sorted(wanted.items(), key=lambda each: bool(each[1])):
            if content or not disk.obstacle(self.top, path):
                self._put(path, content)

    def _follow(self, pool: ThreadPoolExecutor, but: Mapping[str, object]) -> None:
        project, (is_tracked, digest) = self._project, self._project.tracks()

        def takes(entry: Entry) -> bool:
            marks = (f"{project.top}/{entry.path}/{name}" for name in OWN_CACHE_MARKS if entry.kind != "file")
            return not (_is_cache(entry.name) or any(map(os.path.lexists, marks))) or is_tracked(entry)

        def brings(entry: Entry) -> bool:
            is_new = (entry.ignored == 1 or entry.made_as == "build") and not os.path.lexists(self.top / entry.path)
            return takes(entry) and not (is_new and _is_too_large(project.top, entry))

        def look_at_ours() -> Look:
            return look(Walker(self.top), policy, project.contents, quick=True)

        policy = Policy("copy", takes, digest, most_files=2 * MOST_FILES)
        ours = pool.submit(look_at_ours)
        theirs = look(project.walker(), replace(policy, takes=brings), project.contents, quick=True)
        is_first = not any(self.top.iterdir())
        steps = [each for each in project.contents.differences(ours.result().tree, theirs.tree) if each.path not in but]
        for step in (step for step in steps if not step.new):
            self._put(step.path, None)
        times = {step: _mtime(project.top / step.path) for step in steps if step.new}
        for step in sorted(times, key=times.__getitem__):  # In their order, so that what is out of date stays so.
            with suppress(FileNotFoundError, PermissionError, IsADirectoryError):
                self._bring(step.path, mode(step.new or ""), times[step] if is_first else None)
        for path in theirs.empty_folders():
            if not disk.obstacle(self.top, f"{path}/."):
                with suppress(FileExistsError):
                    (self.top / path).mkdir(parents=True)
        if is_first:
            look_at_ours()  # Now, while the files are in memory, and not at the next use.

    def _bring(self, path: str, kind: str, mtime: int | None) -> None:
        source = self._project.top / path
        if kind != disk.LINK and source.lstat().st_size > LARGEST_FILE:
            self._put(path, None)
            (self.top / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, self.top / path)
            return
        content = disk.content_of(source, kind)
        if b"\0" not in content and (moved := self.relocated(content)) != content:
            with suppress(OSError):
                if disk.content_of(self.top / path, kind) == moved:
                    return
            content = moved
        self._put(path, (kind, content), mtime)

    def _put(self, path: str, content: Content | None, mtime: int | None = None) -> None:
        file = self.top / path
        if mtime is None:
            if obstacle := disk.obstacle(self.top, path):
                obstacle.unlink()
            if not content or disk.is_folder(file):
                disk.delete(file)
            mtime = self._new_time(file, len(content[1])) if content else 0
        if content:
            disk.write(file, *content)
            os.utime(file, ns=(mtime, mtime), follow_symlinks=False)
            return
        with suppress(OSError):  # Or Python would take what is left for a package.
            for folder in file.parents[: path.count("/")]:
                if self.cwd.is_relative_to(folder) or not all(_is_cache(each.name) for each in folder.iterdir()):
                    break
                disk.delete(folder)

    def _new_time(self, file: Path, size: int) -> int:
        """Build tools need a later one. Python's caches need another whole second, or another size."""
        with suppress(OSError):
            last = file.lstat()
            if last.st_size == size and 0 < (wait := int(last.st_mtime) + 1 - time.time()) <= 1:
                time.sleep(wait)
        self._clock = max(self._clock + 1000, time.time_ns())
        return self._clock

    def _link_neighbours(self) -> None:
        disk.make_private_folder(self.top)
        theirs, ours = self._project.top, self.top
        while ours.parent != self._folder and theirs.parent != theirs:
            with suppress(OSError):
                for name in {*os.listdir(theirs.parent)} - {*os.listdir(ours.parent), ".git"}:  # noqa: PTH208
                    (ours.parent / name).symlink_to(theirs.parent / name)
            theirs, ours = theirs.parent, ours.parent

    def _pythons(self, commands: Sequence[str]) -> tuple[pythons.Python | None, list[pythons.Python]]:
        cwd, top = self._project.cwd, self._project.top
        return pythons.kept_python(cwd) or pythons.default_python(cwd), [*pythons.other_pythons({cwd, top}, commands)]

    def _environment(
        self, default: pythons.Python | None, others: list[pythons.Python], wanted: Mapping[str, object]
    ) -> dict[str, str]:
        top, venv, users = self._project.top, None, [*filter(None, [default]), *others]
        for python in users:
            prefix, folder = Path(python.prefix), None
            if python.is_venv and prefix.is_relative_to(top):
                folder = self.top / prefix.relative_to(top)
                if link := disk.obstacle(self.top, str(prefix.relative_to(top) / "bin")):
                    link.unlink()
            elif python is default and pythons.needs_own_venv(python, self.cwd):
                folder = self._folder / "python"
            hidden = [Path(path).name for path in wanted if (top / path).is_relative_to(prefix)]
            if folder and pythons.make_venv(python, folder, hidden) and python is default:
                venv = folder
        return redirected(top, self.top, self.cwd, users, venv) | pythons.NO_SYNC


@contextmanager
def copy_of(project: Project, is_cancelled: Callable[[], bool] = bool) -> Iterator[Copy]:
    """Goals in one folder take turns."""
    folder = folder_of(project.home, project.top)
    with ExitStack() as stack:
        while True:
            with suppress(LockedError):
                stack.enter_context(locked(folder.with_suffix(".lock"), timeout_s=0.2))
                break
            if is_cancelled():
                raise FilesError("it was cancelled")
        disk.make_private_folder(folder)
        os.utime(folder)  # For `prune`.
        yield Copy(project, folder)


def folder_of(home: Home, top: Path) -> Path:
    return home.copies.resolve() / folder_key(top)


def top_in(folder: Path, top: Path) -> Path:
    return folder.joinpath("files", *top.parts[1:][-_LEVELS_ABOVE:])


def _is_cache(name: str) -> bool:
    return is_tool_cache(name) and name not in DEPENDENCY_FOLDERS


def _is_too_large(top: Path, entry: Entry) -> bool:
    room = MOST_IGNORED_BYTES
    inside = Walker(top).walk(lambda each: each.kind == "folder", entry) if entry.kind == "folder" else [entry]
    for each in inside:
        with suppress(OSError):
            room -= max(os.lstat(f"{top}/{each.path}").st_size, MOST_IGNORED_BYTES // MOST_FILES)
        if room < 0:
            return True
    return False


def _mtime(file: Path) -> int:
    with suppress(OSError):
        return file.lstat().st_mtime_ns
    return 0
