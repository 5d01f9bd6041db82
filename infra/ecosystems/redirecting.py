"""The environment in which tools work on a folder of ours, and leave the user's folder and caches alone."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pi_dogged.infra.ecosystems.python_environment import Python

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")
_NAMING_A_FOLDER_TO_WRITE = (
    *("UV_PROJECT_ENVIRONMENT", "PIP_PYTHON", "PIP_TARGET", "PIP_PREFIX", "PIP_USER"),
    *("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
)


def redirected(theirs: Path, ours: Path, cwd: Path, pythons: Sequence[Python], venv: Path | None) -> dict[str, str]:
    """This process's, for work in `cwd` under `ours`. `venv` is to stand in for the user's default Python."""
    environment = {name: value for name, value in os.environ.items() if name not in _NAMING_A_FOLDER_TO_WRITE}
    fronts = {name: _moved(environment.get(name, "").split(os.pathsep), theirs, ours) for name in _SEARCH_PATHS}
    fronts["PYTHONPATH"] += _moved((str(root) for each in pythons for root in each.import_roots(theirs)), theirs, ours)
    if venv:
        fronts["PATH"].append(str(venv / "bin"))
        environment["VIRTUAL_ENV"] = str(venv)
    for name, front in fronts.items():
        if front:
            environment[name] = os.pathsep.join(dict.fromkeys([*front, *filter(None, [environment.get(name)])]))
    # Cargo takes two folders that share a target folder for one, and goes by their files' times.
    if crates := [each for each in (cwd, *cwd.parents) if each.is_relative_to(ours) and (each / "Cargo.toml").exists()]:
        environment["CARGO_TARGET_DIR"] = str(crates[-1] / "target")
    return environment


def _moved(paths: Iterable[str], old: Path, new: Path) -> list[str]:
    resolved = (Path(path).resolve() for path in paths if path.startswith("/"))
    return [
        str(new / path.relative_to(old))
        for path in resolved
        if path.is_relative_to(old) and not path.is_relative_to(new)
    ]
