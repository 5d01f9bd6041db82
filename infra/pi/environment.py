"""The Python environment that `pi install` needs. It holds the dependencies; our own code stays where Pi keeps it.

`pi update` changes that code under an environment, so each one is named for the source and the pyproject.toml
that it was built for. The extension runs this file as a script, before anything is installed: it imports only
the standard library.
"""

import fcntl
import hashlib
import importlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

_OUR_PYTHON = re.compile(r".*/python/[0-9a-f]{12}/bin/python[\d.]*")


def switch_if_outdated(source: Path) -> None:
    """In an environment that was built for an earlier release, starts this command anew in the present one."""
    if not _OUR_PYTHON.fullmatch(sys.executable) or not _project(source).exists():
        return
    running = Path(sys.executable).parents[1]
    present = running.with_name(_key(source))
    if present == running:
        return
    python = present / "bin/python"
    if not python.exists():
        print("pi-dogged was updated, and is setting up its Python environment. This happens once.", file=sys.stderr)
        try:
            build(source, present)
        except (subprocess.CalledProcessError, OSError) as error:
            sys.exit(f"Error: pi-dogged's Python environment could not be built: {_cause(error)}")
    os.execv(python, [str(python), *sys.orig_argv[1:]])


def build(source: Path, folder: Path) -> None:
    """All or nothing, with uv if there is one."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=folder.parent))
    python = draft / "bin/python"

    def run(*command: str | Path) -> str:
        return subprocess.run(command, cwd=folder.parent, input="", capture_output=True, text=True, check=True).stdout

    try:
        deferred = {name for names in _metadata(source)["tool"]["dogged"]["deferred"].values() for name in names}
        dependencies = [each for name, each in _requirements(source).items() if name not in deferred]
        if shutil.which("uv"):
            run("uv", "venv", "--quiet", "--no-project", "--python", sys.executable, draft)
        else:
            run(sys.executable, "-m", "venv", draft)
        run(*_install_command(python), *dependencies)
        packages = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
        Path(packages, "pi_dogged.pth").write_text(f"{source}\n", "utf-8")
        command = draft / "bin/dogged"
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(f"{folder}/bin/python")} -P -m pi_dogged.cli "$@"\n', "utf-8")
        command.chmod(0o755)
        # Another process may have finished first. A folder whose Python is gone is of no use to anyone.
        if not (folder / "bin/python").exists():
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def require(group: str) -> None:
    """Installs packages that `build` left out, so that the first use of dogged need not wait for them."""
    source, folder = Path(__file__).absolute().parents[3], Path(sys.executable).parents[1]
    if not _OUR_PYTHON.fullmatch(sys.executable) or (done := folder / f"has-{group}").exists():
        return
    wanted = [_requirements(source)[name] for name in _metadata(source)["tool"]["dogged"]["deferred"][group]]
    print("pi-dogged is installing what this command needs. This happens once.", file=sys.stderr)
    with (folder / "installing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            subprocess.run(
                [*_install_command(sys.executable), *wanted],
                cwd=folder,
                input="",
                capture_output=True,
                text=True,
                check=True,
            )
        except (subprocess.CalledProcessError, OSError) as error:
            sys.exit(f"Error: {', '.join(wanted)} could not be installed: {_cause(error)}")
    importlib.invalidate_caches()
    done.touch()


def _install_command(python: str | Path) -> list[str | Path]:
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    return [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def _metadata(source: Path) -> dict[str, Any]:
    return tomllib.loads(_project(source).read_text("utf-8"))


def _requirements(source: Path) -> dict[str, str]:
    """By name, the extras' too."""
    project = _metadata(source)["project"]
    listed = [
        *project["dependencies"],
        *(each for extra in project["optional-dependencies"].values() for each in extra),
    ]
    return {re.split(r"[^\w.-]", each)[0]: each for each in listed}


def _key(source: Path) -> str:
    """The same as in extension/python.ts."""
    return hashlib.sha256(bytes(source) + _project(source).read_bytes()).hexdigest()[:12]


def _project(source: Path) -> Path:
    return source.parent / "pyproject.toml"


def _cause(error: subprocess.CalledProcessError | OSError) -> str:
    said = f"{error.stdout}\n{error.stderr}".strip() if isinstance(error, subprocess.CalledProcessError) else ""
    return " ".join(re.split(r"\s*\n\s*", said)[-8:]) or str(error)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("it was stopped"))  # So that the draft is removed.
    try:
        build(Path(sys.argv[1]), Path(sys.argv[2]))
    except (subprocess.CalledProcessError, OSError) as failure:
        sys.exit(_cause(failure))
