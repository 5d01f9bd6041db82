"""Whether a batch's results have somewhere to go: its remote, and the branch of `--into`."""

import shlex
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.text.git_words import PREFIX
from pi_dogged.domain.text.remotes import without_credentials
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import FilesError, RefusedError
from pi_dogged.infra.git.repositories import LocalRepository, git_in


def remote_url(folder: Path, given: str) -> str:
    """`given` is an address, a path, or the name of a remote of the repository in `folder`."""
    url = git_in(folder).run("config", "--get", "--", f"remote.{given}.url", may_find_nothing=True).strip() or given
    return str((folder / url).resolve()) if (folder / url).exists() else url


def remote_with(source: Source, given: str) -> str:
    """The remote's address, if workers can fetch the start commit from it."""
    git = git_in(Path(source.checkout))
    url = remote_url(Path(source.checkout) if given.isidentifier() else Path.cwd(), given)
    shown = without_credentials(url)
    try:
        tips = [line.split()[0] for line in git.run("ls-remote", "--heads", "--tags", "--", url).splitlines()]
        looked_up = git.run("cat-file", "--batch-check", stdin="\n".join(tips)).splitlines()
        unknown = [line.split()[0] for line in looked_up if line.endswith("missing")]
        if unknown and not _leads_to(source, tips):  # Someone has pushed since. This changes no ref of the user's.
            git.run("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--", url, *unknown[:500])
    except FilesError as error:
        raise RefusedError(f"The remote {shown} cannot be reached: {without_credentials(str(error))}") from None
    if not _leads_to(source, tips):
        branch = git.run("branch", "--show-current").strip() or "dogged-start"
        push = shlex.join(["git", "push", without_credentials(given), f"HEAD:refs/heads/{branch}"])
        raise RefusedError(f"Workers start from the commit {source.commit[:10]}, which {shown} lacks. Push it: {push}")
    return shown


def require_target(home: Home, source: Source, branch: str) -> None:
    local = LocalRepository(home, Path(source.checkout))
    try:
        is_valid = local.git.run("check-ref-format", "--branch", branch).strip() == branch
    except FilesError:
        is_valid = False
    if not is_valid or branch == PREFIX:
        raise RefusedError(f'--into: "{branch}" cannot be the name of a branch here.')
    if where := local.checkout_of(branch):
        raise RefusedError(f"--into: the branch {branch} is checked out in {where}. Name another, such as tonight.")
    if clash := next((n for n in local.branches() if n.startswith(f"{branch}/") or branch.startswith(f"{n}/")), None):
        raise RefusedError(f"--into: the branch {clash} is in the way of one named {branch}.")


def _leads_to(source: Source, tips: list[str]) -> bool:
    """Whether one of the tips, of those that we have, holds the start commit."""
    revisions = "".join(f"^{tip}\n" for tip in tips)
    git = git_in(Path(source.checkout))
    return not git.run("rev-list", "--ignore-missing", "--max-count=1", source.commit, "--stdin", stdin=revisions)
