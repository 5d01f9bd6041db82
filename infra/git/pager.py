"""Showing a diff on a terminal as the user's git would."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from pi_dogged.infra.git.command import Git

_PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}  # As git sets them.


def colour_settings(folder: Path) -> list[str]:
    git = Git(folder)
    if os.environ.get("NO_COLOR") or git.run("config", "--get-colorbool", "color.diff", "true").strip() != "true":
        return []
    slots = git.run("config", "-z", "--get-regexp", r"^color\.diff\.", may_find_nothing=True).split("\0")[:-1]
    return ["color.diff=always", *(slot.replace("\n", "=", 1) for slot in slots)]


def page(folder: Path, text: str) -> None:
    git = Git(folder)
    own = git.run("config", "--type=bool-or-str", "pager.diff", may_find_nothing=True).strip()
    pager = os.environ.get("GIT_PAGER", git.run("var", "GIT_PAGER").strip() if own in ("", "true") else own)
    if own == "false" or pager in ("", "cat"):
        sys.stdout.write(text)
        return
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is the pager's.
    done = subprocess.run(pager, shell=True, input=text.encode(), env=_PAGER_DEFAULTS | os.environ)
    if done.returncode == 127:  # The shell has said that it is missing.
        sys.stdout.write(text)
