"""Making a fresh worktree fit to run the checks, without reaching into the user's checkout or environment."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.text.units import listing
from pi_dogged.infra.ecosystems import python_environment as pythons
from pi_dogged.infra.ecosystems.python_environment import Python
from pi_dogged.infra.ecosystems.redirecting import redirected
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files.globs import select
from pi_dogged.infra.git.repositories import LocalRepository, git_in
from pi_dogged.infra.worktrees.worktrees import Worktree


def add_submodules(repository: LocalRepository, worktree: Worktree) -> None:
    """From the user's own copies where there are some, which needs no network and has their unpushed commits."""
    if not Path(worktree.path, ".gitmodules").exists():
        return
    git, settings = git_in(Path(worktree.path)), []
    listed = git.run("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$", may_find_nothing=True)
    for key, _, path in (entry.partition("\n") for entry in listed.split("\0")[:-1]):
        if worktree.checkout and (own := Path(worktree.checkout, path)).joinpath(".git").exists():
            settings += ["-c", f"{key.removesuffix('.path')}.url={own}", "-c", "protocol.file.allow=always"]
    with repository.locked():
        git.run(*settings, "submodule", "--quiet", "update", "--init", "--recursive")


def copy_ignored(worktree: Worktree, globs: Sequence[str]) -> tuple[str, ...]:
    """Returns their paths from the root. Only what git ignores is copied: the rest comes from the commit."""
    if not globs or not worktree.checkout:
        return ()
    source, wanted = Path(worktree.checkout, worktree.folder), select(tuple(globs)).wanted
    ignored = git_in(source).records("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    named = (
        glob.removeprefix("./") for glob in globs if os.path.lexists(source / glob) and ".." not in Path(glob).parts
    )
    inside = [name for name in named if any(name.startswith(folder) for folder in ignored if folder.endswith("/"))]
    names = [*(name.rstrip("/") for name in ignored if wanted.match(name.rstrip("/"), name.endswith("/"))), *inside]
    for name in names:
        if (source / name / "pyvenv.cfg").exists():
            raise DoggedError(f'"copy" names the venv {name}, whose copy would still install into yours. Use "setup".')
        (target := worktree.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        if target.is_symlink() or target.is_file():
            target.unlink()
        if (source / name).is_dir() and not (source / name).is_symlink():
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(source / name, target, symlinks=True)
        else:
            shutil.copy2(source / name, target, follow_symlinks=False)
    return tuple(os.path.normpath(f"{worktree.folder}/{name}") for name in names)


def untracked(worktree: Worktree) -> tuple[str, ...]:
    return tuple(git_in(Path(worktree.path)).records("ls-files", "--others", "--exclude-standard", "--directory"))


@dataclass
class Isolation:
    worktree: Worktree
    notes: list[str]
    _pythons: list[tuple[Python, list[int]]]  # The user's, each with when it last changed.

    def repointed(self) -> str | None:
        """Says so if an install has made one of the user's environments point at the worktree."""
        for before, changed in self._pythons:
            now = pythons.describe(before.executable, self.worktree.cwd) if before.changed != changed else None
            if now and now.pointers_into(Path(self.worktree.path)):
                return (
                    f"An install in the worktree has pointed your Python environment {now.prefix} at it. "
                    'Install the project again from your checkout. Give "setup" a command that names no environment.'
                )
        return None


def isolate(worktree: Worktree, commands: Sequence[str], *, has_setup: bool) -> Isolation:
    """Changes this process's environment, for Pi and the checks to inherit."""
    root, own = Path(worktree.path), Path(worktree.checkout or worktree.path)
    default = pythons.default_python(own / worktree.folder)
    users = [*filter(None, [default]), *pythons.other_pythons([own / worktree.folder] * (own != root), commands)]
    is_named = any(f"{own}/" in f"{command}/" for command in commands)
    notes = [f"A command names your checkout, so it does not run on the worktree: {own}"] * is_named
    for python in users if worktree.checkout else ():
        if (projects := python.unredirectable(own)) and not has_setup:
            raise DoggedError(
                f"{python.prefix} has {listing(list(map(str, projects)))} installed as editable, so the checks "
                'would test your checkout. Give .pi/gauntlet.json a "setup", such as "pip install -e .".'
            )
        if any(not path.is_relative_to(root) for path in python.import_roots(own)):
            notes.append(f"{python.prefix} imports from your checkout. PYTHONPATH puts the worktree's code first.")
    has_venv = default and pythons.needs_own_venv(default, worktree.cwd) and pythons.make_venv(default, worktree.python)
    environment = redirected(own, root, worktree.cwd, users, worktree.python if has_venv else None)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)
    return Isolation(worktree, list(dict.fromkeys(notes)), [(python, python.changed) for python in users])


def links_to_checkout(worktree: Worktree) -> Iterator[tuple[Path, bool]]:
    """Links among the dependencies that lead into the checkout, each with whether it leads to its source."""
    folders = [worktree.cwd / name for name in ("node_modules", ".venv", "venv")] if worktree.checkout else []
    packages = [path for pattern in ("*", "@*/*") for folder in folders[:1] for path in folder.glob(pattern)]
    for link in (path for path in (*folders, *packages) if path.is_symlink()):
        target = link.resolve()
        if target.is_relative_to(worktree.checkout or "") and not target.is_relative_to(worktree.path):
            is_source = link not in folders and "node_modules" not in target.parts
            if is_source or link in folders:
                yield link, is_source
