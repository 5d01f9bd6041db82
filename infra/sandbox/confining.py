"""Works out a goal's sandbox from this machine's folders, and starts its helper."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from pi_dogged.domain import sandbox as rules
from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.ecosystems import ECOSYSTEMS
from pi_dogged.domain.ecosystems.ecosystem import listed
from pi_dogged.domain.sandbox import InForce, Policy
from pi_dogged.infra.aside import copies
from pi_dogged.infra.config.home import Home, file_name, make_private
from pi_dogged.infra.confined import GOAL_FOLDERS, VARIABLE, Address, Start, Started, goal_folders
from pi_dogged.infra.ecosystems.on_disk import own_files
from pi_dogged.infra.errors import FilesError, RefusedError
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.project import covers
from pi_dogged.infra.git import distrust
from pi_dogged.infra.git.command import Repository, find_repository
from pi_dogged.infra.process.reaper import python_module, unmarked
from pi_dogged.infra.worktrees.worktrees import Worktree

_MOST_SEARCHED, _LARGEST_SEARCHED = 5_000, 200_000


class NoSandboxError(RefusedError):
    """Its text is a sentence that names the way on."""


@dataclass
class Sandbox:
    address: str  # For `VARIABLE`.
    in_force: InForce
    _end: Callable[[], None]

    def close(self) -> None:
        self._end()


class _Helper:
    """It is replaced if it is killed. The port stays ours meanwhile, so commands wait and nobody else gets them."""

    def __init__(self, orders: Start, environment: dict[str, str]) -> None:
        self._orders, self._environment, self._lock = orders, environment, threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        while not self._launch():
            pass
        threading.Thread(target=self._keep_alive, daemon=True).start()

    def close(self) -> None:
        with self._lock, self._listener:
            self._process.communicate()

    def _launch(self) -> bool:
        """False if it was killed before it could answer."""
        pipe, listener = subprocess.PIPE, self._listener.fileno()
        self._process = helper = subprocess.Popen(
            [*python_module("infra.sandbox.server"), str(listener)],
            cwd="/",
            env=self._environment,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            pass_fds=[listener],
            start_new_session=True,
        )
        assert helper.stdin
        assert helper.stdout
        with suppress(OSError):
            helper.stdin.write(msgspec.json.encode(self._orders) + b"\n")
            helper.stdin.flush()
        self.started = msgspec.json.decode(helper.stdout.readline() or b"{}", type=Started)
        if self.started.port:
            return True
        said = helper.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
        if helper.returncode == -signal.SIGKILL:
            return False
        self._listener.close()
        cause = (self.started.problem or said).rstrip(".")
        raise NoSandboxError(f"This system has no sandbox: {cause}. {rules.OFF_SWITCH}")

    def _keep_alive(self) -> None:
        with suppress(NoSandboxError, OSError), self._listener:
            while self._process.wait() == -signal.SIGKILL:
                with self._lock:
                    if self._listener.fileno() < 0:
                        return
                    self._launch()


def start(
    home: Home,
    cwd: Path | None,
    session: str,
    settings: Settings,
    worktree: Worktree | None = None,
    *,
    ends_jobs: bool = False,
) -> Sandbox:
    try:
        own, opened = _goals_folders(home, cwd.resolve(), session, worktree) if cwd else ([], [])
        policy, guarded = _policy(home, cwd, own, opened, settings, worktree)
    except OSError as error:
        raise NoSandboxError(f"The sandbox cannot be set up: {error.filename}: {error.strerror}.") from None
    os.environ[GOAL_FOLDERS] = os.pathsep.join(_resolved([*goal_folders(), *own]))
    withheld = rules.withheld(os.environ, disk.text_or_nothing(home.agent / "models.json"), settings.pass_env)
    environment = {name: value for name, value in unmarked(os.environ).items() if name not in (*withheld, VARIABLE)}
    token = secrets.token_hex(16)
    helper = _Helper(Start(policy, _resolved(rules.NO_SECRETS), token, ends_jobs), environment)
    started = helper.started
    gaps = (*started.gaps, *rules.gaps(policy, guarded, _resolved(settings.writable)))
    writable = tuple(path for path in policy.writable if path not in rules.DEVICES and Path(path).exists())
    described, ending = InForce(started.engine, gaps, writable, withheld), ExitStack()
    if cwd and not worktree:
        ending.enter_context(distrust.watching(home, cwd.resolve()))
    ending.callback(helper.close)
    address = msgspec.json.encode(Address(started.port, token, withheld, described=described)).decode()
    return Sandbox(address, described, ending.close)


def try_out(home: Home, settings: Settings) -> InForce | None:
    """What unattended work would get, in any folder. Raises if it could not start."""
    if settings.sandbox is False:
        return None
    with closing(start(home, None, "", settings)) as sandbox:
        return sandbox.in_force


def notes_on(in_force: InForce, cwd: Path) -> list[str]:
    """What the user should know at the start."""
    notes = [f"A gap in the sandbox: {gap}." for gap in in_force.gaps]
    if names := [name for name in in_force.withheld if not name.startswith(("SSH_", "GIT_", "DOGGED_"))]:
        mentioned = set[str]()
        for path in islice((each for each in own_files(cwd) if not each.startswith(".git")), _MOST_SEARCHED):
            with suppress(OSError), disk.open_regular(cwd / path) as file:
                text = file.read(_LARGEST_SEARCHED)
                mentioned.update(name for name in names if name.encode() in text)
        notes += (
            f"The sandbox withholds {name}, which this project mentions. If its tests need it: --pass-env {name}"
            for name in sorted(mentioned)
        )
    return notes


def _policy(
    home: Home, cwd: Path | None, own: list[Path], opened: list[Path], settings: Settings, worktree: Worktree | None
) -> tuple[Policy, dict[str, str]]:
    """With the words for what must stay out of reach. Only what exists can be allowed, so some folders are made."""
    for path in map(Path, _resolved(settings.writable)):
        if not path.exists():
            path.mkdir(parents=True)
    writable: list[str | Path] = [*own, *rules.TEMPORARY, tempfile.gettempdir(), *_caches(cwd), *settings.writable]
    hidden: list[str | Path] = [home.root, *(home.agent / name for name in rules.PI_SECRETS), *rules.MORE_SECRETS]
    guarded = {home.user: "your home folder", home.agent: "Pi's folder", home.root: "dogged's folder"}
    guarded |= {Path(worktree.checkout): "your checkout"} if worktree and worktree.checkout else {}
    if rules.is_within(os.path.realpath(sys.prefix), _resolved(own)):
        guarded[Path(sys.prefix)] = "the Python that dogged runs on"
    ours = [path for path in _resolved([*opened, sys.prefix]) if Path(path).is_relative_to(home.root.resolve())]
    readable = [*ours, *_resolved(settings.readable)]
    policy = Policy((*_resolved(writable), *rules.DEVICES), tuple(_resolved(hidden)), tuple(readable))
    return policy, {os.path.realpath(path): words for path, words in guarded.items()}


def _goals_folders(home: Home, cwd: Path, session: str, worktree: Worktree | None) -> tuple[list[Path], list[Path]]:
    """Those to write to, and those to read though they lie in dogged's folder."""
    own, top = ([Path(worktree.path)], Path(worktree.path)) if worktree else _project_folders(home, cwd)
    copy, logs = copies.folder_of(home, top), home.logs / file_name(session)
    ours = [copies.top_in(copy, top), copy / "python", *([worktree.python] if worktree else [])]
    make_private(home.root)
    for folder in (*ours, logs):
        disk.make_private_folder(folder)
    os.utime(copy)  # For `prune`.
    above = [top.parent] if top.parent.name == file_name(session) else []  # With instructions for the model.
    return [*own, *ours], [logs, copy, *([Path(worktree.repository), *above] if worktree else [])]


def _project_folders(home: Home, cwd: Path) -> tuple[list[Path], Path]:
    """Those to write to, and the top of the project. A linked worktree commits into another folder."""
    with suppress(FilesError):
        if covers(repository := find_repository(cwd), cwd, home):
            top = repository.root
            if home.user.resolve().is_relative_to(top):  # It holds the user's dotfiles.
                return [cwd], top
            return [top, *([] if disk.is_folder(top / ".git") else _linked_git(top, repository))], top
    return [cwd], cwd


def _linked_git(top: Path, repository: Repository) -> list[Path]:
    """Only if the other side names this folder too, since the model can write a .git file."""
    named = disk.text_or_nothing(repository.git_dir / "gitdir").strip()
    settings = disk.text_or_nothing(repository.git_dir / "config")
    backs = [Path(named).parent] if named else map(Path, re.findall(r"(?m)^\s*worktree = (.*)", settings))
    return [repository.objects.parent] if any((repository.git_dir / back).resolve() == top for back in backs) else []


def _caches(cwd: Path | None) -> Iterator[str]:
    for program, folders in (pair for each in ECOSYSTEMS for pair in each.home_caches.items()):
        for folder in listed(folders):
            path = re.sub(r"\$\{(\w+):-([^}]*)\}", lambda found: os.environ.get(found[1]) or found[2], folder)
            if (
                path.endswith("/")
                and path != "/"
                and (shutil.which(program) or (cwd and (cwd / f"{program}w").exists()))
            ):
                with suppress(OSError):
                    Path(path).expanduser().mkdir(parents=True, exist_ok=True)
            yield from [path] if path.strip("/") else []


def _resolved(paths: Sequence[str | Path]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(Path(path).expanduser()) for path in paths))
