"""What a goal can write, and what later runs outside the sandbox: git's hooks and configuration, and `.pi/`."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pi_dogged.domain.ecosystems import DEPENDENCY_FOLDERS
from pi_dogged.domain.sandbox import HARMLESS_GIT_KEYS
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import disk
from pi_dogged.infra.git.command import Git, find_repository

_MOST_FILES = 2_000


def record(cwd: Path, home: Home, store: Path, when: Literal["start", "left", "resume"]) -> None:
    """What changes between the loop's leaving and its resuming is the user's."""
    now, start, left = _now(cwd, home), _load(store, "start"), _load(store, "left")
    if when == "resume" and start is not None:
        theirs = _differing(now if left is None else left, now)
        now = {name: value for name, value in start.items() if name not in theirs} | {
            name: now[name] for name in theirs if name in now
        }
    with suppress(OSError):  # A disk that is full has been noticed by then.
        disk.make_private_folder(store)
        disk.write(_file(store, "left" if when == "left" else "start"), "644", json.dumps(now).encode())


def changed(cwd: Path, home: Home, store: Path, *, until_left: bool = False) -> list[str]:
    """Nothing for a goal that an earlier release began. A repository that the model made is its own."""
    if (start := _load(store, "start")) is None:
        return []
    had_git = any(name.startswith("git ") for name in start)
    left = _load(store, "left") if until_left else None
    end = _now(cwd, home) if left is None else left
    return sorted(name for name in _differing(start, end) if had_git or not name.startswith("git "))


def _differing(one: dict[str, str], other: dict[str, str]) -> set[str]:
    return {name for name, _ in one.items() ^ other.items()}


def _now(cwd: Path, home: Home) -> dict[str, str]:
    found, tops = dict[str, str](), {cwd.resolve(): ""}
    with suppress(FilesError):
        repository = find_repository(cwd.resolve())
        if not home.user.resolve().is_relative_to(repository.root):
            tops.setdefault(repository.root, os.path.relpath(repository.root, cwd) + "/")
        if not repository.root.is_relative_to(home.worktrees.resolve()):  # That one is thrown away.
            for key, _, value in (line.partition("\n") for line in Git(cwd).records("config", "--local", "--list")):
                if not key.startswith(HARMLESS_GIT_KEYS):
                    found[f"git config {key}"] = _digest(f"{found.get(f'git config {key}')} {value}".encode())
            found |= _files(repository.objects.with_name("hooks"), "git hook ", home)
            found |= _files(repository.git_dir / "config.worktree", "git config.worktree", home)
    for top, shown in tops.items():
        found |= {} if top.resolve() == home.user.resolve() else _files(top / ".pi", f"{shown}.pi/", home)
    return found


def _files(top: Path, label: str, home: Home) -> Iterator[tuple[str, str]]:
    paths = [top] if top.is_file() else []
    for folder, folders, names in os.walk(top):
        folders[:] = [
            name
            for name in sorted(folders)
            if not _is_passed_over(Path(folder, name), home) and len(paths) < _MOST_FILES
        ]
        paths += (
            Path(folder, name) for name in (*names, *(each for each in folders if Path(folder, each).is_symlink()))
        )
    for path in paths:
        with suppress(OSError):
            mode = disk.mode_of(path.lstat())
            name = label + ("" if path == top else str(path.relative_to(top)))
            yield name, f"{mode} {_digest(disk.content_of(path, mode))}"


def _is_passed_over(folder: Path, home: Home) -> bool:
    """Installed packages, and folders that Pi and dogged write to themselves."""
    return folder.name in (*DEPENDENCY_FOLDERS, "sessions") or folder in (home.root.resolve(), home.agent.resolve())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _load(store: Path, when: str) -> dict[str, str] | None:
    with suppress(ValueError):
        return dict(json.loads(disk.text_or_nothing(_file(store, when))))
    return None


def _file(store: Path, when: str) -> Path:
    return store / f"originals-launch-points-{when}.json"  # `prune` keeps it with the originals.
