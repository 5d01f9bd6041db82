"""Finds a repository, and runs git so that it starts nothing of the user's: no hooks, no monitor, no transport."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pi_dogged.infra.confined import own_environment
from pi_dogged.infra.errors import FilesError

TIMEOUT_SECONDS = 120.0

OLDEST = (2, 38, 0)  # The first that can merge without a work tree.

_NO_HOOKS = f"core.hooksPath={os.devnull}"
# Every other GIT_ variable is dropped: inside a hook, GIT_DIR and its kin point at some other repository.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM")


@dataclass(frozen=True)
class Git:
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    timeout: float = TIMEOUT_SECONDS
    overrides: Sequence[str] = ()
    hooks: Sequence[str] = (_NO_HOOKS,)

    def run(self, *arguments: str, stdin: str = "", may_find_nothing: bool = False) -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin, may_find_nothing=may_find_nothing))

    def output(self, *arguments: str, stdin: str = "", may_find_nothing: bool = False) -> bytes:
        try:
            done = subprocess.run(
                self._command(arguments),
                cwd=self.folder,
                env=self._environment,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=self.timeout,
                start_new_session=True,  # With no terminal, nothing can ask for a password.
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise FilesError("git is not installed, or not on PATH") from error
        except subprocess.TimeoutExpired as error:
            raise FilesError(f"git {arguments[0]} took over {self.timeout:g} seconds") from error
        if done.returncode not in (0, int(may_find_nothing)):
            raise FilesError(f"git {arguments[0]} failed: {_cause(done)}")
        return done.stdout

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        """To talk to."""
        pipe, command = subprocess.PIPE, self._command(arguments)
        return subprocess.Popen(
            command, cwd=self.folder, env=self._environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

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

    def settings(self, pattern: str) -> list[tuple[str, str]]:
        found = self.run("config", "-z", "--get-regexp", pattern, may_find_nothing=True).split("\0")[:-1]
        return [(key, value if is_given else "true") for key, is_given, value in (e.partition("\n") for e in found)]

    def with_hooks(self) -> "Git":
        """Only to ask where they are."""
        return replace(self, hooks=())

    def _command(self, arguments: Sequence[str]) -> list[str]:
        overrides = ("core.fsmonitor=", *self.hooks, *self.overrides)
        return ["git", "--no-optional-locks", *(word for each in overrides for word in ("-c", each)), *arguments]

    @property
    def _environment(self) -> dict[str, str]:
        kept = {
            n: value for n, value in own_environment().items() if not n.startswith("GIT_") or n.startswith(_INHERITED)
        }
        # A repository's configuration can make git fetch what it lacks, through any program that it names.
        return {**kept, "LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "", **self.variables}


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    objects: Path
    modules: Path
    exclude_file: Path
    object_format: str

    def git_dirs(self) -> list[Path]:
        """Its own, and those of its submodules."""
        found = [self.git_dir]
        for folder, subfolders, files in os.walk(self.modules):
            if "HEAD" in files and "objects" in subfolders:
                found.append(Path(folder))
                subfolders[:] = {"modules"}.intersection(subfolders)
        return found

    def object_folders(self) -> list[Path]:
        return [self.objects, *(git_dir / "objects" for git_dir in self.git_dirs()[1:])]


def find_repository(cwd: Path) -> Repository:
    """The repository whose work tree holds the resolved `cwd`. Outside git, no subprocess is started."""
    if not any(os.path.lexists(folder / ".git") for folder in (cwd, *cwd.parents)):
        raise FilesError("this folder is not in a git repository")
    answers = Git(cwd).run(
        *("rev-parse", "--is-inside-work-tree", "--show-object-format", "--show-cdup"),
        *("--git-path", ".", "--git-path", "objects", "--git-path", "modules", "--git-path", "info/exclude"),
    )
    match answers.split("\n"):
        case ["true", object_format, *places, ""] if len(places) == 5:
            root, git_dir, objects, modules, exclude_file = ((cwd / place).resolve() for place in places)
            return Repository(root, git_dir, objects, modules, exclude_file, object_format)
    raise FilesError("this folder is not in the work tree of a git repository")


def _cause(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = os.fsdecode(done.stderr).splitlines()
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("error: ", "fatal: "))]
    return (errors or lines or [f"exit code {done.returncode}"])[0][:300]
