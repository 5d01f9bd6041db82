"""Keeping the user's Python environments apart from a folder of ours, which is a worktree or a copy.

An editable install points at the user's folder, so PYTHONPATH puts our folder's code in front of it. An install
would change the user's environment, so our folder gets a venv of its own, which reads the user's packages.
"""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from pi_dogged.domain.ecosystems.python import VIRTUALENV_MARK
from pi_dogged.infra.confined import output_of
from pi_dogged.infra.files import disk

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_KEEPERS = {"poetry.lock": ("poetry", "env", "info", "--executable"), "Pipfile": ("pipenv", "--py")}
NO_SYNC = {"UV_NO_SYNC": "1"}  # Or `uv run` would install everything again in a venv that only reads the user's.
_QUERY = """
import glob, json, site, sys, sysconfig, urllib.parse
sites = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
urls = [json.load(open(f)) for s in sites for f in glob.glob(glob.escape(s) + "/*.dist-info/direct_url.json")]
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
print(json.dumps({
    "executable": sys.executable, "prefix": sys.prefix, "is_venv": sys.prefix != sys.base_prefix, "sites": sites,
    "scripts": sysconfig.get_path("scripts"), "paths": [path for path in sys.path if path.startswith("/")],
    "packages": {name: path for finder in finders for name, path in getattr(finder, "MAPPING", {}).items()},
    "projects": [urllib.parse.unquote(u["url"][7:]) for u in urls if u.get("dir_info", {}).get("editable")],
}))
"""


class Python(msgspec.Struct, frozen=True):
    executable: str
    prefix: str
    is_venv: bool
    sites: list[str]
    scripts: str
    paths: list[str]
    packages: dict[str, str]  # Found by an import hook, and not on the path.
    projects: list[str]  # Installed as editable.

    def pointers_into(self, folder: Path) -> list[Path]:
        places = (Path(each).resolve() for each in (*self.paths, *self.packages.values(), *self.projects))
        return [p for p in places if p.is_relative_to(folder) and not p.is_relative_to(Path(self.prefix).resolve())]

    def import_roots(self, folder: Path) -> list[Path]:
        """Those of its places for imports that lie in `folder`."""
        packages = {name: Path(path).resolve() for name, path in self.packages.items()}
        roots = [path.parent for name, path in packages.items() if path.stem == name and path.is_relative_to(folder)]
        pointers = self.pointers_into(folder)
        return [*(path for each in self.paths if (path := Path(each).resolve()) in pointers), *roots]

    def unredirectable(self, folder: Path) -> list[Path]:
        roots, projects = self.import_roots(folder), [Path(each).resolve() for each in self.projects]
        return [p for p in projects if p.is_relative_to(folder) and not any(root.is_relative_to(p) for root in roots)]

    @property
    def changed(self) -> list[int]:
        return [Path(site).stat().st_mtime_ns for site in self.sites if Path(site).exists()]


def describe(executable: str | Path, cwd: Path) -> Python | None:
    with suppress(OSError, msgspec.MsgspecError):
        # `-E`, and no folder of the project on its path: we want what the environment itself holds.
        command = [str(executable), "-B", "-E", "-c", f"import sys; del sys.path[0]\n{_QUERY}"]
        return msgspec.json.decode(output_of(command, cwd), type=Python)
    return None


def default_python(cwd: Path) -> Python | None:
    found = shutil.which("python") or shutil.which("python3")
    return describe(found, cwd) if found else None


def kept_python(cwd: Path) -> Python | None:
    """That of a tool which finds its venv by the project's path, and so would not find it from another."""
    for command in (command for name, command in _KEEPERS.items() if (cwd / name).exists()):
        with suppress(OSError):
            return describe(os.fsdecode(output_of(command, cwd)).strip(), cwd)
    return None


def other_pythons(folders: Iterable[Path], commands: Sequence[str]) -> Iterator[Python]:
    """The venvs in these folders, and those that a command names."""
    named = (
        Path(folder).expanduser() for command in commands for folder in re.findall(r"([~/][^\s'\"=]*)/bin/", command)
    )
    own = (mark.parent for folder in folders for mark in sorted(folder.glob(f"*/{VIRTUALENV_MARK}")))
    for venv in dict.fromkeys((*own, *named)):
        if (venv / VIRTUALENV_MARK).exists() and (python := describe(venv / "bin" / "python", venv.parent)):
            yield python


def needs_own_venv(python: Python, cwd: Path) -> bool:
    return python.is_venv or any((cwd / name).exists() for name in _MARKERS)


def make_venv(python: Python, folder: Path, without: Collection[str] = ()) -> bool:
    """On top of `python`, whose commands it has too, but `without` these of its start-up files.

    False if that Python cannot make one.
    """
    done, made_from = folder / "complete", ascii((python.executable, python.changed, sorted(without)))
    if disk.text_or_nothing(done) == made_from:
        return True
    for pattern in ("bin", "lib", "lib/*", "lib/*/site-packages"):  # We write there from outside the sandbox.
        for link in filter(Path.is_symlink, list(folder.glob(pattern))):
            link.unlink()
    try:
        output_of([python.executable, "-I", "-m", "venv", "--without-pip", str(folder)], Path("/"))
    except OSError:
        return False
    for site in folder.glob("lib/*/site-packages"):
        lines = [f"{each}\n" for each in python.sites]
        for file in (file for each in python.sites for file in sorted(Path(each).glob("*.pth"))):
            if file.name not in without:
                lines.append(f"import site; site.addpackage({str(file.parent)!a}, {file.name!a}, None)\n")
        # Its name sorts last, so what is installed here comes first.
        disk.write(site / "zz_dogged.pth", "644", os.fsencode("".join(lines)))
        for name in (name for name in without if name.endswith(".py")):
            disk.write(site / name, "644", b"")
    for script in Path(python.scripts).glob("*"):
        if os.path.lexists(own := folder / "bin" / script.name):
            continue
        if _is_python_script(script):
            own.write_text(f'#!/bin/sh\nexec {shlex.join([str(folder / "bin/python"), str(script)])} "$@"\n')
            own.chmod(0o755)
        elif python.is_venv:
            own.symlink_to(script)
    disk.write(done, "644", made_from.encode())
    return True


def _is_python_script(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return os.access(path, os.X_OK) and bool(re.match(rb"#!(/bin/sh\n'{3}exec')?.*/python", file.read(1000)))
    return False
