"""Finds a repository, and runs git so that it starts nothing of the user's: no hooks, no fsmonitor."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pi_dogged.infra.worktree.errors import WorkTreeError

TIMEOUT_SECONDS = 120.0

_QUIET = ("--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
# Every other GIT_ variable is dropped: inside a hook, GIT_DIR and its kin point at some other repository.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM")


@dataclass(frozen=True)
class Git:
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    timeout: float = TIMEOUT_SECONDS

    def run(self, *arguments: str, stdin: str = "", may_find_nothing: bool = False, may_complain: bool = True) -> str:
        return os.fsdecode(
            self.output(*arguments, stdin=stdin, may_find_nothing=may_find_nothing, may_complain=may_complain)
        )

    def output(
        self, *arguments: str, stdin: str = "", may_find_nothing: bool = False, may_complain: bool = True
    ) -> bytes:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        try:
            done = subprocess.run(
                ["git", *_QUIET, *arguments],
                cwd=self.folder,
                env={**inherited, "LC_ALL": "C", **self.variables},
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=self.timeout,
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise WorkTreeError("git is not installed, or not on PATH") from error
        except subprocess.TimeoutExpired as error:
            raise WorkTreeError(f"git {arguments[0]} took over {self.timeout:g} seconds") from error
        if done.returncode not in (0, int(may_find_nothing)) or (done.stderr and not may_complain):
            raise WorkTreeError(f"git {arguments[0]} failed: {_cause(done)}")
        return done.stdout

    def records(self, command: str, *arguments: str) -> list[str]:
        return self.run(command, "-z", *arguments).split("\0")[:-1]

    def feed(self, command: str, *options: str, paths: Iterable[str]) -> None:
        if stdin := "".join(f"{path}\0" for path in paths):
            self.run(command, *options, "-z", "--stdin", stdin=stdin)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths that an ignore rule matches, tracked or not."""
        stdin = "".join(f"./{path}\0" for path in paths)  # A bare leading colon would be pathspec magic.
        found = self.run("check-ignore", "--no-index", "-z", "--stdin", stdin=stdin, may_find_nothing=True)
        return {path.removeprefix("./") for path in found.split("\0")[:-1]}


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    objects: Path
    modules: Path
    exclude_file: Path
    object_format: str


def find_repository(cwd: Path) -> Repository:
    """The repository whose work tree holds the resolved `cwd`. Outside git, no subprocess is started."""
    if not any(os.path.lexists(folder / ".git") for folder in (cwd, *cwd.parents)):
        raise WorkTreeError("this folder is not in a git repository")
    answers = Git(cwd).run(
        *("rev-parse", "--is-inside-work-tree", "--show-object-format", "--show-cdup"),
        *("--git-path", ".", "--git-path", "objects", "--git-path", "modules", "--git-path", "info/exclude"),
    )
    match answers.split("\n"):
        case ["true", object_format, *places, ""] if len(places) == 5:
            root, git_dir, objects, modules, exclude_file = ((cwd / place).resolve() for place in places)
            return Repository(root, git_dir, objects, modules, exclude_file, object_format)
    raise WorkTreeError("this folder is not in the work tree of a git repository")


def _cause(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = os.fsdecode(done.stderr).splitlines()
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("error: ", "fatal: "))]
    return (errors or lines or [f"exit code {done.returncode}"])[0][:300]
