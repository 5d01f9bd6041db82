"""The remote that a goal's branch is pushed to."""

import re
import subprocess
from contextlib import suppress
from functools import cached_property

from pi_dogged.domain.text.remotes import without_credentials
from pi_dogged.infra.confined import own_environment
from pi_dogged.infra.errors import DoggedError, FilesError, RefusedError
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.repositories import push

_ADDRESS = re.compile(r"(?:(?P<scheme>\w+)://)?(?:[^/@]*@)?(?P<host>[^/:]+)(?::\d+/|[:/])/?(?P<path>.+?)(?:\.git)?/?")


class Remote:
    """The one that `git push` would take, unless `url` names it."""

    def __init__(self, git: Git, url: str | None = None) -> None:
        self._git, settings = git, dict(git.settings(r"^remote\..*(url|pushdefault)$"))
        names = [key[7:-4] for key in settings if key.endswith(".url")]
        name = settings.get("remote.pushdefault") or (names[0] if len(names) == 1 else "origin")
        if not (found := url or settings.get(f"remote.{name}.pushurl") or settings.get(f"remote.{name}.url")):
            raise RefusedError(f"{git.folder} has no remote named {name} to push to.")
        self.url = found

    @cached_property
    def address(self) -> tuple[str, str] | None:
        """Its host, and its path there. None for a folder."""
        if ":" not in self.url or not (found := _ADDRESS.fullmatch(self.url)) or found["scheme"] == "file":
            return None
        host = found["host"].lower()
        if found["scheme"] in (None, "ssh"):  # People give a host other names, one for each of their keys.
            with suppress(OSError, subprocess.SubprocessError):
                command, environment = ["ssh", "-G", "--", host], own_environment()
                shown = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=10).stdout
                host = next(iter(re.findall(r"(?m)^hostname (\S+)", shown)), host)
        return host.removeprefix("ssh."), found["path"]

    @cached_property
    def _listed(self) -> list[list[str]]:
        return [
            line.split("\t")
            for line in self._reach("ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*").splitlines()
        ]

    @property
    def default_branch(self) -> str | None:
        return next((value.removeprefix("ref: refs/heads/") for value, _ in self._listed if value[:4] == "ref:"), None)

    def tip(self, branch: str) -> str | None:
        """We then have that commit, though no ref of the user's changes."""
        ref = f"refs/heads/{branch}"
        tip = next((value for value, name in self._listed if name == ref and value[:4] != "ref:"), None)
        if tip and not commits.find(self._git, tip):
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
            self._reach("fetch", *options, "--", self.url, ref)
        return tip

    def push(self, commit: str, branch: str) -> None:
        """Never by force."""
        try:
            push(self._git, self.url, commit, f"refs/heads/{branch}")
        except FilesError as error:
            raise DoggedError(without_credentials(f"{branch} cannot be pushed to {self.url}: {error}")) from None
        vars(self).pop("_listed", None)

    def _reach(self, *arguments: str) -> str:
        try:
            return self._git.run(*arguments)
        except FilesError as error:
            raise DoggedError(without_credentials(f"{self.url} cannot be reached: {error}")) from None
