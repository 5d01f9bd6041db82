"""What a goal that works aside takes from the user's checkout: the commit, the seed and Pi's trust."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.supervision.pi_arguments import trust_in
from pi_dogged.domain.text.git_words import PREFIX
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import BadFileError, read_object
from pi_dogged.infra.errors import FilesError, RefusedError
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.command import OLDEST, find_repository
from pi_dogged.infra.git.repositories import LocalRepository, git_in

# Pi asks before it loads any of these from a project.
PI_RESOURCES = (
    "settings.json",
    "mcp.json",
    "extensions",
    "skills",
    "prompts",
    "themes",
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
)


def source_of(home: Home, cwd: Path) -> Source:
    try:
        root = find_repository(cwd.resolve()).root
    except FilesError as error:
        raise RefusedError(f"A worktree needs a git repository, and {error}.") from None
    if not (commit := commits.find(git_in(root), "HEAD")):
        raise RefusedError("A worktree starts from HEAD, and this repository has no commit yet.")
    version = re.findall(r"\d+", git_in(root).run("version"))[:3]
    if tuple(map(int, version)) < OLDEST:
        raise RefusedError(f"A worktree needs git {OLDEST[0]}.{OLDEST[1]} or newer, and this is {'.'.join(version)}.")
    folder = cwd.resolve().relative_to(root).as_posix()
    if folder != "." and not git_in(root).run("ls-tree", commit, "--", folder):
        raise RefusedError(f"A worktree starts from HEAD, which does not have the folder {folder}. Commit it first.")
    if PREFIX in LocalRepository(home, root).branches():
        raise RefusedError(f'The branch "{PREFIX}" is in the way of those named {PREFIX}/…. Rename it first.')
    return Source(str(root), folder, commit)


def uncommitted(source: Source) -> list[str]:
    """But for the seed, which is read from the checkout."""
    seed = f":(exclude,literal){Path(source.folder, '.pi/gauntlet.json')}"
    records = git_in(Path(source.checkout)).records(
        "status", "--porcelain", "--no-renames", "--ignore-submodules=dirty", "--", ".", seed
    )
    return list(dict.fromkeys(record[3:] for record in records))


def trust(home: Home, cwd: Path, pi_arguments: Sequence[str]) -> bool | None:
    """What Pi would decide for the checkout, with nobody to ask. None if there is nothing in it to decide on."""
    if (said := trust_in(pi_arguments)) is not None:
        return said
    folders, saved = [cwd.resolve(), *cwd.resolve().parents], _pi_file(home, "trust.json")
    if decisions := [decision for folder in folders if isinstance(decision := saved.get(str(folder)), bool)]:
        return decisions[0]
    skills = [folder / ".agents" / "skills" for folder in folders if folder != home.user.resolve()]
    if not any(path.exists() for path in (*skills, *(cwd / ".pi" / name for name in PI_RESOURCES))):
        return None
    return _pi_file(home, "settings.json").get("defaultProjectTrust") == "always"


def is_loaded_by_pi(path: str) -> bool:
    return any(f"/.pi/{name}/" in f"/{path}/" for name in PI_RESOURCES)


def _pi_file(home: Home, name: str) -> dict[str, object]:
    with suppress(BadFileError):
        return dict(read_object(home.agent / name) or {})
    return {}
