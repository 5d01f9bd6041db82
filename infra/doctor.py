"""What `dogged doctor` looks at, and how each thing is mended."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from pi_dogged.domain.sandbox import OFF_SWITCH
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import BadFileError, read_object
from pi_dogged.infra.config.settings_files import SettingsFiles, load_seed
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git.command import OLDEST as OLDEST_GIT
from pi_dogged.infra.journal.codec import FORMAT
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi import installation
from pi_dogged.infra.pi.rpc import INSTALL_PI
from pi_dogged.infra.sandbox import confining
from pi_dogged.infra.team import access
from pi_dogged.infra.team.errors import VARIABLE

OLDEST_PI = (1, 0, 3)
OLDEST_NODE = (22, 19, 0)
_REPLACED = re.compile(r"(?:^|[/:])(?:pi-)?(gauntlet|error-watchdog)(?:$|[/@.])")


class Diagnosis(Struct, frozen=True):
    subject: str
    detail: str
    mend: str | None = None  # None if all is well.


def diagnose(home: Home, project: Path) -> Iterator[Diagnosis]:
    yield _program("Node", "node", OLDEST_NODE, "Install Node 22.19 or newer.")
    yield _program("Pi", "pi", OLDEST_PI, f"Run: {INSTALL_PI}")
    yield _program("bash", "bash", (3, 0, 0), "Install bash: checks run in it.")
    yield _program("git", "git", OLDEST_GIT, "Install git 2.38 or newer.")
    yield _extension(home)
    yield _journal(home)
    yield from _settings(home, project)
    yield _sandbox(home)
    if os.environ.get(VARIABLE):
        yield _team(home)
    yield from list(clashes(home, project)) or [Diagnosis("Clashes", "none")]


def _program(subject: str, name: str, oldest: tuple[int, ...], mend: str) -> Diagnosis:
    if not (path := shutil.which(name)):
        return Diagnosis(subject, f"{name} is not on PATH.", mend)
    works, said = _run(path, "--version")
    if not works or not (version := re.search(r"(\d+)\.(\d+)\.(\d+)", said)):
        return Diagnosis(subject, f"{path} does not run: {said[-200:]}", mend)
    if tuple(map(int, version.groups())) < oldest:
        return Diagnosis(subject, f"{version[0]} is older than {'.'.join(map(str, oldest))}.", mend)
    return Diagnosis(subject, f"{version[0]} at {path}")


def _extension(home: Home) -> Diagnosis:
    python, packages = installation.bound_python(home), own_packages(home)
    if python and not _run(str(python), "-E", "-P", "-c", "import pi_dogged.feeder.session")[0]:
        return Diagnosis("Extension", f"It is bound to {python}, which cannot run pi-dogged.", "Run: dogged install")
    ways = [*([f"bound to {python}"] if python else []), *(f"as the Pi package {source}" for source in packages)]
    if not ways:
        return Diagnosis("Extension", "It is not installed in Pi; only `dogged run` works.", "Run: dogged install")
    return Diagnosis("Extension", "installed, " + " and ".join(ways))


def _journal(home: Home) -> Diagnosis:
    try:
        with Journal(home.journal) as journal:
            events = journal.last_position()
    except DoggedError as error:
        cause, _, advice = str(error).rpartition(". ")
        return Diagnosis("Journal", f"{cause}.", advice)
    if not os.access(home.journal, os.W_OK):
        return Diagnosis("Journal", f"{home.journal} cannot be written.", "Change its permissions, or set DOGGED_HOME.")
    return Diagnosis("Journal", f"{home.journal}, format {FORMAT}, {events:,} events")


def _settings(home: Home, project: Path) -> list[Diagnosis]:
    loaded, seed = SettingsFiles(home).load(), load_seed(project, home, vouched=False)
    problems = (*loaded.problems, *(seed.problems if seed else ()))
    well = Diagnosis("Settings", f"readable; the watchdog is {'on' if loaded.settings.enabled else 'off'}")
    return [Diagnosis("Settings", problem, "Correct or remove it.") for problem in problems] or [well]


def _sandbox(home: Home) -> Diagnosis:
    settings = SettingsFiles(home).load().settings
    try:
        if not (found := confining.try_out(home, settings)):
            return Diagnosis("Sandbox", "off, by the setting sandbox")
    except confining.NoSandboxError as error:
        return Diagnosis("Sandbox", str(error).removesuffix(f" {OFF_SWITCH}"), OFF_SWITCH)
    where = "for every goal" if settings.sandbox else "for run, batch and worker"
    opened = {"writable": settings.writable, "readable": settings.readable, "withheld": found.withheld}
    more = [f"{label}: {', '.join(names)}" for label, names in opened.items() if names]
    return Diagnosis("Sandbox", "; ".join([f"{found.engine}, {where}", *more, *(f"gap: {gap}" for gap in found.gaps)]))


def _team(home: Home) -> Diagnosis:
    try:
        name = access.find_team(home).name
    except DoggedError as error:
        return Diagnosis("Team", str(error), f"Mend that, or unset {VARIABLE}.")
    if home.sync_complaints.exists() and (said := home.sync_complaints.read_text(errors="replace").strip()):
        return Diagnosis("Team", f"The last sync in the background failed. {said[-300:]}", "Run: dogged sync")
    return Diagnosis("Team", name)


def clashes(home: Home, project: Path | None = None) -> Iterator[Diagnosis]:
    """pi-gauntlet and pi-error-watchdog, which would answer every stop a second time."""
    for folder, scope in ((home.agent, ""), *([(project / ".pi", " -l")] if project else [])):
        for key, mend in (("packages", f"Run: pi remove{scope} {{}}"), ("extensions", "Take it out of settings.json.")):
            for source in _sources(folder, key):
                if _REPLACED.search(source):
                    yield Diagnosis("Clashes", f"{source} does the same job.", mend.format(source))
        for path in sorted((folder / "extensions").glob("*")):
            if _REPLACED.search(path.name):
                yield Diagnosis("Clashes", f"{path} does the same job.", "Delete it.")


def own_packages(home: Home) -> list[str]:
    """The Pi packages that are pi-dogged, by name or by what their folder holds."""
    manifest = "src/pi_dogged/extension/index.ts"
    sources = _sources(home.agent, "packages")
    cloned = {path.parents[3].name for path in home.agent.glob(f"git/**/{manifest}")}
    return [
        source
        for source in sources
        if (home.agent / Path(source).expanduser() / manifest).exists() or any(name in source for name in cloned)
    ]


def _sources(folder: Path, key: str) -> list[str]:
    with suppress(BadFileError):
        if isinstance(listed := (read_object(folder / "settings.json") or {}).get(key), list):
            return [str(item.get("source") if isinstance(item, dict) else item) for item in listed]
    return []


def _run(*command: str) -> tuple[bool, str]:
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace").strip()
