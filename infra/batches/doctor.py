"""What `dogged doctor --remote` looks at: whether this machine can be a worker."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from pi_dogged.domain.events.batch import PROTOCOL
from pi_dogged.domain.text.remotes import remote_key, without_credentials
from pi_dogged.domain.text.units import count
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.doctor import Diagnosis
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.git.commits import commit_tree
from pi_dogged.infra.git.repositories import git_in, init_like
from pi_dogged.infra.git.targets import remote_url
from pi_dogged.infra.team.access import find_team
from pi_dogged.infra.team.errors import VARIABLE


def diagnose_worker(home: Home, remotes: Sequence[str]) -> Iterator[Diagnosis]:
    urls = [remote_url(Path.cwd(), remote) for remote in remotes]
    yield _queue(home, urls)
    yield from map(_remote, urls)
    if urls:
        yield _models()


def _queue(home: Home, urls: Sequence[str]) -> Diagnosis:
    try:
        address = find_team(home).address
        from pi_dogged.infra.team.server import Server
        from pi_dogged.infra.team.workers import alive, may_create

        with Server(address) as server:
            workers, has_rights = alive(server), may_create(server)
    except DoggedError as error:
        return Diagnosis("Workers", str(error), f"Mend {VARIABLE}, or start the database.")
    if urls and not has_rights:
        return Diagnosis(
            "Workers", "This user cannot create the queue's tables.", "GRANT CREATE on the database to it."
        )
    near = [worker for worker in workers if not urls or set(worker.remotes) & set(map(remote_key, urls))]
    if other := next((worker for worker in near if worker.protocol != PROTOCOL), None):
        return Diagnosis(
            "Workers",
            f"{other.id} runs pi-dogged {other.version}, which is incompatible.",
            "Install one release everywhere.",
        )
    return Diagnosis("Workers", f"the database answers, and {count(len(near), 'worker')} alive")


def _remote(url: str) -> Diagnosis:
    """A dry run of a push signs in as a real one does."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            init_like(git_in(Path(scratch)).run("ls-remote", "--", url), git_in(Path(scratch)))
            git = git_in(Path(scratch))
            commit = commit_tree(git, git.run("mktree").strip(), (), "A trial")
            git.run("push", "--quiet", "--dry-run", "--", url, f"{commit}:refs/dogged/trial")
        except FilesError as error:
            problem = without_credentials(f"{url} takes no push: {error}")
            return Diagnosis("Remote", problem, "Give this user a key that can fetch and push, with no prompt.")
    return Diagnosis("Remote", f"{without_credentials(url)} can be pushed to")


def _models() -> Diagnosis:
    try:
        listed = subprocess.run(
            ["pi", "--list-models"], capture_output=True, stdin=subprocess.DEVNULL, text=True, timeout=60
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        listed = ""
    if not listed.startswith("provider"):
        return Diagnosis("Models", "Pi has no model with credentials.", "Run pi as this user, and use /login.")
    return Diagnosis("Models", f"Pi has credentials for {count(len(listed.splitlines()) - 1, 'model')}")
