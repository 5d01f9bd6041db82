"""Making a fresh worktree fit to run the checks, without reaching into the user's checkout or environment."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from pi_dogged.domain.ecosystems import DEPENDENCY_FOLDERS
from pi_dogged.domain.ecosystems.python import VIRTUALENV_MARK
from pi_dogged.domain.text.units import listing, paragraphs
from pi_dogged.infra.confined import leads_to_hidden
from pi_dogged.infra.ecosystems import python_environment as pythons
from pi_dogged.infra.ecosystems.python_environment import Python
from pi_dogged.infra.ecosystems.redirecting import redirected
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.globs import select
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.checkout import PI_RESOURCES
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.repositories import UNATTENDED, git_in
from pi_dogged.infra.worktrees.leftovers import dependency_folder
from pi_dogged.infra.worktrees.worktrees import Worktree, fill_folder

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")  # Pi reads the first.
_RESOURCES = (".agents/skills", *(f".pi/{name}" for name in PI_RESOURCES))
_MOST_TRIED = 200
_isolated: dict[str, tuple[str | None, str | None]] = {}  # Each variable that was changed: from what, and to what.


def add_submodules(theirs: Git, folder: Path, tree: str) -> None:
    """From the user's own copies where there are some, which needs no network and has their unpushed commits."""
    if not (folder / ".gitmodules").exists():
        return
    for record in theirs.records("ls-tree", "-r", tree):
        details, _, name = record.partition("\t")
        if not details.startswith("160000") or not disk.is_folder(folder / name) or disk.obstacle(folder, name):
            continue
        commit, own = details.split()[2], git_in(theirs.folder / name)
        shutil.rmtree(folder / name)
        if (own.folder / ".git").exists() and commits.find(own, commit):
            fill_folder(own, folder / name, commit, commit)
            add_submodules(own, folder / name, commit)
            continue
        origin = [
            f"{key}={url}" for key, url in theirs.settings(r"^remote\.origin\.url$")
        ]  # Its address may be relative.
        git = replace(git_in(folder), overrides=origin)
        git.run("submodule", "--quiet", "update", "--init", "--recursive", "--", name)
        git_in(folder / name).run("remote", "remove", "origin")
        git_in(folder / name).run("submodule", "--quiet", "foreach", "--recursive", "git remote remove origin")


def copy_untracked(worktree: Worktree, globs: Sequence[str]) -> tuple[str, ...]:
    """What the globs name, and what Pi would read in the checkout. Returns their paths from the root.

    Only what git does not track is copied: the rest comes from the commit.
    """
    if not worktree.checkout:
        return ()
    root, here, wanted = Path(worktree.checkout), Path(worktree.folder), select(tuple(globs))
    git, source = git_in(root / here), root / here
    # Folders whole if git ignores them, since they may be vast, and otherwise file by file.
    others = ("ls-files", "--others", "--exclude-standard")
    ignored = git.records(*others, "--ignored", "--directory") if globs else []
    names = [name.rstrip("/") for name in ignored if wanted.holds(name.rstrip("/") + "/." * name.endswith("/"))]
    names += [name.rstrip("/") for name in git.records(*others) if wanted.holds(name)] if globs else []
    named = (
        glob.removeprefix("./") for glob in globs if os.path.lexists(source / glob) and ".." not in Path(glob).parts
    )
    names += [name for name in named if any(name.startswith(folder) for folder in ignored if folder.endswith("/"))]
    read = [str(folder / name) for folder in (here, *here.parents) for name in (*_INSTRUCTIONS, *_RESOURCES)]
    paths = [os.path.normpath(here / name) for name in names]
    paths += (name.rstrip("/") for name in git_in(root).records("ls-files", "--others", "--", *read))
    for path in paths:
        if (root / path / VIRTUALENV_MARK).exists():
            raise DoggedError(f'"copy" names the venv {path}, whose copy would still install into yours. Use "setup".')
        if not disk.obstacle(Path(worktree.path), path):
            _copy(root / path, Path(worktree.path, path), follow=is_instruction(path))
    _copy_instructions_above(root, Path(worktree.path))
    return tuple(paths)


def is_instruction(path: str) -> bool:
    return Path(path).name in _INSTRUCTIONS or any(f"/{name}/" in f"/{path}/" for name in _RESOURCES)


def instruction_files(cwd: Path) -> list[Path]:
    """Those that Pi may put in its prompt."""
    names = (*_INSTRUCTIONS, ".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md")
    return [folder / name for folder in (cwd.resolve(), *cwd.resolve().parents) for name in names]


def _copy(source: Path, target: Path, *, follow: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    disk.delete(target)
    is_folder = source.is_dir() and (follow or not source.is_symlink())
    inside = islice(source.rglob("*"), _MOST_TRIED) if is_folder and source.resolve() != source else ()
    is_read = follow or not source.is_symlink()
    if is_read and (hidden := next(filter(leads_to_hidden, (source, *inside)), None)):
        raise DoggedError(f"{hidden} leads to a file that the sandbox hides. Remove the link, or give --readable.")
    if is_folder:
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=follow and source.exists())


def _copy_instructions_above(checkout: Path, worktree: Path) -> None:
    """Pi reads those of every folder above its own, and the worktree lies under other folders."""
    folders = [folder for folder in reversed(checkout.parents) if not worktree.is_relative_to(folder)]
    texts = (
        next(filter(None, (disk.text_or_nothing(folder / name) for name in _INSTRUCTIONS)), "") for folder in folders
    )
    if (text := paragraphs(*texts)) and worktree.name.endswith(worktree.parent.name[:8]):
        (worktree.parent / "AGENTS.md").write_text(text, errors="surrogateescape")


def untracked(worktree: Worktree) -> tuple[str, ...]:
    return tuple(Git(Path(worktree.path)).records("ls-files", "--others", "--exclude-standard", "--directory"))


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
    _undo_isolation()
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
    environment |= UNATTENDED
    for name in {name for name, _ in os.environ.items() ^ environment.items()}:
        _isolated[name] = os.environ.get(name), environment.get(name)
        _set_variable(name, environment.get(name))
    return Isolation(worktree, list(dict.fromkeys(notes)), [(python, python.changed) for python in users])


def _undo_isolation() -> None:
    """Or a second setup would take our venv for the user's, and put it on top of itself."""
    while _isolated:
        name, (before, after) = _isolated.popitem()
        if os.environ.get(name) == after:
            _set_variable(name, before)


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        del os.environ[name]
    else:
        os.environ[name] = value


def links_to_checkout(worktree: Worktree) -> Iterator[tuple[Path, bool]]:
    """Links among the dependencies that lead into the checkout, each with whether it leads to its source."""
    folders = [worktree.cwd / name for name in DEPENDENCY_FOLDERS] if worktree.checkout else []
    packages = [path for pattern in ("*", "@*/*") for folder in folders for path in folder.glob(pattern)]
    for link in (path for path in (*folders, *packages) if path.is_symlink()):
        target = link.resolve()
        if not target.is_relative_to(worktree.checkout or "") or target.is_relative_to(worktree.path):
            continue
        is_installed = dependency_folder(str(target.relative_to(worktree.checkout or "")))
        if link in folders or not (is_installed or target.is_relative_to(link.parent.resolve())):
            yield link, link not in folders
