"""A repository of ours that reads the history of the user's, and shares nothing with it that can be written.

The model may do to it what it likes. So once it has been there, dogged runs nothing in it that could start a
filter, a hook or a transport. Files go in and out through the user's repository: see `over`.
"""

import shlex
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pi_dogged.infra.git.command import Git, Repository
from pi_dogged.infra.git.commits import NO_IDENTITY, has_identity

_SHOWN = ("refs/heads", "refs/tags", "refs/remotes")
# What it takes for git to see the same files in the same way, and to commit as the same person.
_CARRIED_OVER = r"^(filter\.|user\.(name|email)$|core\.(autocrlf|eol|ignorecase|precomposeunicode|sparsecheckout))"
_CARRIED_FILES = ("info/exclude", "info/attributes", "info/sparse-checkout", "shallow", "git-crypt")
_PLAIN = (
    "submodule.recurse=false",
    "core.splitIndex=false",
    "index.sparse=false",
    "core.fileMode=true",
    "core.symlinks=true",
)
_OWN = {"commit.gpgSign": "false", "tag.gpgSign": "false", "gc.auto": "0", "core.hooksPath": ".git/hooks"}


def over(theirs: Git, folder: Path, index: Path) -> Git:
    """The user's repository, with `folder` for its work tree and an index of ours.

    Their filters run in their own folder, since one may call a script by a relative path, and `folder` is the model's.
    """
    filters = (
        f"{key}=cd {shlex.quote(str(theirs.folder))} && {command}"
        for key, command in theirs.settings(r"^filter\..*\.(clean|smudge|process)$")
        if command
    )
    git_dir = theirs.run("rev-parse", "--absolute-git-dir").strip()
    places = {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}
    return replace(theirs, folder=folder, variables={**theirs.variables, **places}, overrides=(*_PLAIN, *filters))


def create(theirs: Git, folder: Path, head: str, index: Path) -> None:
    """In the place of any that `folder` has. It gets `head` and the tags before it, which `head` saves from gc."""
    asked = [word for name in ("objects", *_CARRIED_FILES) for word in ("--git-path", name)]
    object_format, *places = theirs.run(
        "rev-parse", "--show-object-format", "--path-format=absolute", *asked
    ).splitlines()
    git_dir = _borrowing(folder, object_format, Path(places[0]))
    for name, place in zip(_CARRIED_FILES, map(Path, places[1:]), strict=True):
        if not place.match(name):  # A link, which a goal in their checkout may have aimed at a hidden file.
            continue
        if place.is_dir():
            shutil.copytree(place, git_dir / name, symlinks=True)
        elif place.exists():
            shutil.copy(place, git_dir / name)
    (git_dir / "HEAD").write_text(f"{head}\n")
    shutil.copy2(index, git_dir / "index")
    tags = theirs.run("for-each-ref", "--merged", head, "--format=%(objectname) %(refname)", "refs/tags")
    (git_dir / "packed-refs").write_text(tags, errors="surrogateescape")
    if tags:  # The user may delete one.
        Git(folder).run("pack-objects", "--quiet", str(git_dir / "objects/pack/pack"), stdin=tags)
    settings = [*theirs.settings(_CARRIED_OVER), *_OWN.items()]
    settings += [] if has_identity(theirs) else [(f"user.{key}", value) for key, value in NO_IDENTITY.items()]
    if theirs.settings(r"^(extensions\.partialclone|remote\..*\.promisor)$"):  # Some contents were never fetched.
        settings.append(("extensions.partialClone", "nowhere"))
    with (git_dir / "config").open("a", errors="surrogateescape") as config:
        config.writelines(_setting(key, value) for key, value in settings)


def mirror(theirs: Repository, folder: Path) -> None:
    """Gives `folder` their HEAD, refs and index as they are now, for checks that ask git about the project."""
    git_dir = _borrowing(folder, theirs.object_format, theirs.objects)
    refs = Git(theirs.root).output("for-each-ref", "--format=%(objectname) %(refname)", "--", *_SHOWN)
    (git_dir / "packed-refs").write_bytes(refs)
    places = [theirs.git_dir / "HEAD", theirs.git_dir / "index", *theirs.git_dir.glob("sharedindex.*")]
    for file in (*places, theirs.objects.with_name("shallow")):
        with suppress(FileNotFoundError):
            if not file.is_symlink():  # The model may have aimed it at a hidden file.
                shutil.copy2(file, git_dir / file.name)
    if theirs.exclude_file.match("info/exclude") and theirs.exclude_file.is_file():
        shutil.copy2(theirs.exclude_file, git_dir / "info/exclude")


def lay_out(git_dir: Path, object_format: str) -> None:
    """What `git init` would make, with no template and so no hooks."""
    for name in ("refs", "info", "objects/info", "objects/pack"):
        (git_dir / name).mkdir(parents=True, exist_ok=True)
    version = "0" if object_format == "sha1" else f"1\n[extensions]\nobjectFormat = {object_format}"
    (git_dir / "config").write_text(f"[core]\nrepositoryFormatVersion = {version}\n")
    (git_dir / "HEAD").write_text("ref: refs/heads/unused\n")


def _borrowing(folder: Path, object_format: str, objects: Path) -> Path:
    if (git_dir := folder / ".git").is_symlink() or git_dir.is_file():
        git_dir.unlink()
    with suppress(FileNotFoundError):
        shutil.rmtree(git_dir)
    lay_out(git_dir, object_format)
    (git_dir / "objects/info/alternates").write_bytes(bytes(objects) + b"\n")
    return git_dir


def _setting(key: str, value: str) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    section, _, rest = key.partition(".")
    inner, _, name = rest.rpartition(".")
    return f"[{section}{' ' + quoted(inner) if inner else ''}]\n{name} = {quoted(value)}\n"
