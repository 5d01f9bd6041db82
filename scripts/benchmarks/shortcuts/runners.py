"""The test runners, installed into the scripts' cache if they are missing."""

import os
import shutil
import subprocess
from pathlib import Path

_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "pi-dogged"
_NPM = ("jest@29", "vitest@3", "mocha@11")
_CONDA = {"go": "go-nocgo", "cargo": "rust", "make": "make"}
_DEBIAN = {"rspec": "ruby-rspec", "phpunit": "phpunit", "ctest": "cmake", "cc": "build-essential"}


def node_modules() -> Path:
    modules = _CACHE / "runners/node_modules"
    if not (modules / ".package-lock.json").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", modules.parent, *_NPM], check=True)
    return modules


def environment() -> dict[str, str]:
    """What a scratch home needs in order to find them."""
    modules, path = node_modules(), os.environ["PATH"]
    for program, package in _CONDA.items():
        path += f"{os.pathsep}{_CACHE / package / 'bin'}"
        if not shutil.which(program, path=path):
            subprocess.run(
                ["micromamba", "create", "-qy", "-p", _CACHE / package, "-c", "conda-forge", package], check=True
            )
    if missing := [package for program, package in _DEBIAN.items() if not shutil.which(program)]:
        setup = Path(__file__).parents[2] / "setup.sh"
        subprocess.run(["bash", "-c", 'source "$0" && apt_install "$@"', setup, *missing], check=True)
    return {
        "PATH": path,
        "RUNNERS": str(modules),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "GOCACHE": str(_CACHE / "go-build"),
        "CGO_ENABLED": "0",
    }
