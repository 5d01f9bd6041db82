"""Showing a diff on a terminal as the user's git would."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from pi_dogged.infra.config.home import Home
from pi_dogged.infra.git import distrust
from pi_dogged.infra.git.command import Git

_PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}  # As git sets them.


def colour_settings(folder: Path) -> list[str]:
    git = Git(folder)
    if os.environ.get("NO_COLOR") or git.run("config", "--get-colorbool", "color.diff", "true").strip() != "true":
        return []
    slots = git.run("config", "-z", "--get-regexp", r"^color\.diff\.", may_find_nothing=True).split("\0")[:-1]
    return ["color.diff=always", *(slot.replace("\n", "=", 1) for slot in slots)]


def page(folder: Path, text: str) -> None:
    """The folder's own pager is passed over if a model may have set it."""
    home = Home.find()
    is_models = folder.resolve().is_relative_to(home.worktrees.resolve()) or distrust.objection(home, folder)
    git = Git(Path("/") if is_models else folder)
    own = git.run("config", "--type=bool-or-str", "pager.diff", may_find_nothing=True).strip()
    pager = os.environ.get("GIT_PAGER", git.run("var", "GIT_PAGER").strip() if own in ("", "true") else own)
    if own == "false" or pager in ("", "cat"):
        sys.stdout.write(text)
        return
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is the pager's.
    done = subprocess.run(pager, shell=True, input=text.encode(), env=_PAGER_DEFAULTS | os.environ)
    if done.returncode == 127:  # The shell has said that it is missing.
        sys.stdout.write(text)
