"""Where a goal's worktree comes from, and where its branch goes: the user's repository, or a remote."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.text.git_words import PREFIX
from pi_dogged.domain.text.remotes import remote_key, repository_name, without_credentials
from pi_dogged.infra.config.home import Home, folder_key
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.git import commits, distrust
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.locks import locked

# For git and whatever else a process that nobody watches may start. An editor that does nothing leaves no message.
UNATTENDED = {
    **dict.fromkeys(("GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "EDITOR", "VISUAL"), "true"),
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}

_TIMEOUT_S = 3600
_PASSED_ON = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL", "GIT_PROXY", "GIT_ALLOW_PROTOCOL", "GIT_AUTHOR", "GIT_COMMITTER")


class RemoteError(DoggedError):
    """The remote cannot be reached now."""


class CheckedOutError(DoggedError):
    """To move the branch would pull it from under someone's files."""


def git_in(folder: Path, **variables: str) -> Git:
    """With the user's ways of reaching a remote, and with time for a large checkout. It never asks for a password."""
    if objection := distrust.objection(Home.find(), folder):
        raise FilesError(objection)
    passed_on = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
    is_bare = (folder / "objects").is_dir() and (folder / "HEAD").is_file() and not (folder / ".git").exists()
    named = {"GIT_DIR": str(folder)} if is_bare else {}  # As safe.bareRepository may demand.
    protocols = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
    return Git(folder, {**protocols, **passed_on, **UNATTENDED, **named, **variables}, _TIMEOUT_S)


def push(git: Git, url: str, commit: str, ref: str, *options: str) -> None:
    """With the contents of its LFS files, which git leaves to a hook."""
    if git.run("grep", "-l", "filter=lfs", commit, "--", ":(top,glob)**/.gitattributes", may_find_nothing=True):
        place = Path(url).as_uri() if url.startswith("/") else url
        git.run("-c", f"remote.dogged.url={place}", "lfs", "push", "dogged", commit)
    git.run("push", "--quiet", "--no-recurse-submodules", *options, "--", url, f"{commit}:{ref}")


class LocalRepository:
    is_remote = False

    def __init__(self, home: Home, folder: Path) -> None:
        self.folder = folder
        self._lock = home.root / "locks" / f"repository-{folder_key(folder)}"

    @property
    def git(self) -> Git:
        return git_in(self.folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Git's own locks do not wait: of two that fetch at once, one fails."""
        with locked(self._lock, timeout_s=_TIMEOUT_S):
            yield

    def fetch(self) -> None:
        pass

    def keep(self, commit: str, ref: str) -> None:
        """Lets any worker reach a commit that no branch has yet. Here a ref of its worktree holds it."""

    def drop_kept(self, commit: str) -> None:
        pass

    def branches(self) -> dict[str, str]:
        listed = self.git.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads")
        return _by_name(listed)

    def move(self, branch: str, commit: str | None, old: str | None) -> bool:
        """False if the branch is no longer at `old`. None stands for no branch."""
        if old and (where := self.checkout_of(branch)):
            raise CheckedOutError(f"the branch {branch} is checked out in {where}")
        try:
            self._update(branch, commit, old)
        except FilesError:
            if self.branches().get(branch) == old:
                raise
            return self.branches().get(branch) == commit
        return True

    def publish(self, slug: str, commit: str) -> str:
        """On the first free name, or the one that has it from an earlier try."""
        names = (f"{PREFIX}/{slug}" if number == 1 else f"{PREFIX}/{slug}-{number}" for number in count(1))
        taken = self.branches()
        if earlier := [name for name, tip in taken.items() if tip == commit and name.startswith(f"{PREFIX}/")]:
            return earlier[0]
        free = (name for name in names if not any(f"{other}/".startswith(f"{name}/") for other in taken))
        return next(name for name in free if self.move(name, commit, None))

    def checkout_of(self, branch: str) -> str | None:
        listed = self.git.run("worktree", "list", "--porcelain").split("\n\n")
        found = (lines[0] for entry in listed if f"branch refs/heads/{branch}" in (lines := entry.splitlines()))
        return next((line.removeprefix("worktree ") for line in found), None)

    def holds(self, branch: str, commit: str) -> bool:
        tip = self.branches().get(branch)
        return bool(tip and commits.holds(self.git, tip, commit))

    def _update(self, branch: str, commit: str | None, old: str | None) -> None:
        change = (f"refs/heads/{branch}", commit) if commit else ("-d", f"refs/heads/{branch}")
        self.git.run("update-ref", "-m", "dogged", *change, old or "")


class RemoteRepository(LocalRepository):
    """A worker's bare clone. Its branches are the remote's."""

    is_remote = True

    def __init__(self, home: Home, url: str) -> None:
        digest = sha256(remote_key(url).encode()).hexdigest()[:16]
        super().__init__(home, home.root / "clones" / digest / repository_name(url))  # It is shown as the project.
        self._url = url
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def fetch(self) -> None:
        with self.locked():
            for left in [*self.folder.glob("*.lock"), *self.folder.glob("refs/**/*.lock")]:
                left.unlink(missing_ok=True)  # By a git that was killed: we hold the only lock that counts.
            if not (self.folder / "HEAD").exists():
                init_like(self._reach("ls-remote", "--", self._url), self.git)
            self.git.run("config", "remote.origin.url", self._url)  # A submodule's address may be relative to it.
            places = ("heads/*:refs/remotes/origin/*", "tags/*:refs/tags/*", "dogged/*:refs/dogged/*")
            self._reach("fetch", "--quiet", "--prune", "--no-auto-gc", "origin", *(f"+refs/{each}" for each in places))

    def keep(self, commit: str, ref: str) -> None:
        self._push(commit, ref, "--force")

    def branches(self) -> dict[str, str]:
        return _by_name(self._reach("ls-remote", "--heads", "--", self._url))

    def checkout_of(self, branch: str) -> str | None:
        return None  # The remote itself refuses that.

    def drop_kept(self, commit: str) -> None:
        for ref in self.git.run("for-each-ref", "--format=%(refname)", "--points-at", commit, "refs/dogged").split():
            self.drop(ref)

    def drop(self, ref: str) -> None:
        self._reach("push", "--quiet", "--", self._url, f":{ref}")

    def _update(self, branch: str, commit: str | None, old: str | None) -> None:
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{old or ''}"
        if commit:
            self._push(commit, ref, lease)
        else:
            self.git.run("push", "--quiet", lease, "--", self._url, f":{ref}")

    def _push(self, commit: str, ref: str, option: str) -> None:
        try:
            push(self.git, self._url, commit, ref, option)
        except FilesError:
            self.branches()  # If the remote answers this, it has refused the push, and waiting would not help.
            push(self.git, self._url, commit, ref, option)

    def _reach(self, *arguments: str) -> str:
        try:
            return self.git.run(*arguments)
        except FilesError as error:
            raise RemoteError(
                f"{without_credentials(self._url)} cannot be reached: {without_credentials(str(error))}"
            ) from None


def repository_of(home: Home, source: Source) -> LocalRepository:
    return RemoteRepository(home, source.remote) if source.remote else LocalRepository(home, Path(source.checkout))


def init_like(listed: str, git: Git) -> None:
    """A bare repository with the kind of hash of a remote, which gave this list of its refs."""
    kind = "sha256" if listed.find("\t") == 64 else "sha1"
    git.run("init", "--quiet", "--bare", "--template=", f"--object-format={kind}")


def _by_name(listed: str) -> dict[str, str]:
    pairs = (line.split(maxsplit=1) for line in listed.splitlines())
    return {ref.removeprefix("refs/heads/"): commit for commit, ref in pairs}
