"""Where things are kept."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

_OURS = (
    "journal",
    "logs",
    "checkpoints",
    "runs",
    "python",
    "team",
    "sync",
    "locks",
    "worktrees",
    "batches",
    "clones",
    "copies",
)


@dataclass(frozen=True)
class Home:
    user: Path
    agent: Path  # Pi's agent folder.
    root: Path  # Ours.

    @classmethod
    def find(cls) -> Self:
        return cls.of(os.environ)

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> Self:
        user = _folder(environment.get("HOME")) or Path.home()
        agent = _folder(environment.get("PI_CODING_AGENT_DIR")) or user / ".pi" / "agent"
        return cls(user, agent, _folder(environment.get("DOGGED_HOME")) or agent / "dogged")

    @property
    def journal(self) -> Path:
        return self.root / "journal.sqlite3"

    @property
    def gauntlet_settings(self) -> Path:
        return self.user / ".pi" / "gauntlet.json"

    @property
    def watchdog_settings(self) -> Path:
        return self.agent / "watchdog.json"

    @property
    def credentials(self) -> Path:
        return self.agent / "auth.json"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    @property
    def contents(self) -> Path:
        """What all goals share. No goal's name has a dot."""
        return self.checkpoints / "all.contents"

    @property
    def copies(self) -> Path:
        return self.root / "copies"

    @property
    def sync_complaints(self) -> Path:
        return self.root / "sync.log"

    @property
    def worktrees(self) -> Path:
        return self.root / "worktrees"

    @property
    def batches(self) -> Path:
        return self.root / "batches"

    def check_log(self, stream: str, gauntlet_run: int, attempt: int, check: str) -> Path:
        session, _, token = stream.rpartition("/")
        return self.logs / file_name(session) / f"{token}-{gauntlet_run}-{attempt}-{file_name(check)}.log"

    @property
    def page_token(self) -> Path:
        return self.root / "runs" / "page.token"

    @property
    def page_opener(self) -> Path:
        return self.root / "runs" / "page.html"

    @property
    def dismissed(self) -> Path:
        return self.root / "runs" / "dismissed.json"

    def store(self, name: str) -> Path:
        return self.checkpoints / file_name(name)

    def runner_plan(self, session: str) -> Path:
        return self.root / "runs" / f"{file_name(session)}.json"

    @property
    def mailboxes(self) -> Path:
        return self.root / "runs" / "live"

    @property
    def slots(self) -> Path:
        return self.root / "locks" / "slots"

    def task_lock(self, session: str) -> Path:
        return self.runner_plan(session).with_suffix(".task")

    def runner_lock(self, session: str) -> Path:
        return self.runner_plan(session).with_suffix(".lock")


def make_private(folder: Path) -> None:
    """Make our folder, for its owner alone and out of git's sight: CI often puts it in the work tree.

    One that holds other people's files, such as /tmp, is left as it is.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if all(entry.name.partition(".")[0] in _OURS for entry in folder.iterdir()):
        with suppress(PermissionError):
            folder.chmod(0o700)
        (folder / ".gitignore").write_text("*\n")
    for name in ("logs", "checkpoints", "runs"):
        (folder / name).mkdir(mode=0o700, exist_ok=True)


def file_name(text: str) -> str:
    """Names and ids come from files that anyone may have written, so none may steer a path."""
    return quote(text, safe="").replace(".", "%2E")[:120] or "_"


def folder_key(folder: Path) -> str:
    """Names what we keep for a folder of the user's."""
    return hashlib.sha256(bytes(folder)).hexdigest()[:16]


def _folder(value: str | None) -> Path | None:
    return Path(value).expanduser().absolute() if value else None
