"""A repository of ours that reads the history of the user's, and shares nothing with it that can be written."""

import shutil
from contextlib import suppress
from pathlib import Path

from pi_dogged.infra.git.command import Git, Repository

_SHOWN = ("refs/heads", "refs/tags", "refs/remotes")


def mirror(theirs: Repository, folder: Path) -> None:
    """Gives `folder` their HEAD, refs and index as they are now, for checks that ask git about the project."""
    git_dir = folder / ".git"
    shutil.rmtree(git_dir, ignore_errors=True)
    lay_out(git_dir, theirs.object_format)
    (git_dir / "objects/info/alternates").write_bytes(bytes(theirs.objects) + b"\n")
    refs = Git(theirs.root).output("for-each-ref", "--format=%(objectname) %(refname)", "--", *_SHOWN)
    (git_dir / "packed-refs").write_bytes(refs)
    places = [theirs.git_dir / "HEAD", theirs.git_dir / "index", *theirs.git_dir.glob("sharedindex.*")]
    for file in (*places, theirs.objects.with_name("shallow")):
        with suppress(FileNotFoundError):
            shutil.copy2(file, git_dir / file.name)
    with suppress(FileNotFoundError):
        shutil.copy2(theirs.exclude_file, git_dir / "info/exclude")


def lay_out(git_dir: Path, object_format: str) -> None:
    """What `git init` would make, with no template and so no hooks."""
    for name in ("refs", "info", "objects/info"):
        (git_dir / name).mkdir(parents=True, exist_ok=True)
    version = "0" if object_format == "sha1" else f"1\n[extensions]\nobjectFormat = {object_format}"
    (git_dir / "config").write_text(f"[core]\nrepositoryFormatVersion = {version}\n")
    (git_dir / "HEAD").write_text("ref: refs/heads/unused\n")
