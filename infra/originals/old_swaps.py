"""Finishes what a killed process of an earlier release left undone.

That release ran the original tests by swapping them into the user's folder, with a plan and the model's versions
in `runs/swaps`.
"""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from pi_dogged.infra.config.home import Home, folder_key
from pi_dogged.infra.errors import failures_explained, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.locks import LockedError, locked

_DRAFT = ".dogged-swap"


def recover(cwd: Path, home: Home) -> str | None:
    """What to tell the user, if a swap in this folder was interrupted."""
    if not (swaps := home.root / "runs" / "swaps").exists():
        return None
    sentences = []
    for top in (cwd.resolve(), *cwd.resolve().parents):
        if (place := swaps / folder_key(top)).exists():
            with failures_explained(), suppress(LockedError), locked(place / "lock", timeout_s=0):
                sentences += _put_back(place) if (place / "plan.json").exists() else []
                sentences += filter(None, [disk.text_or_nothing(place / "notice.txt")])
                (place / "notice.txt").unlink(missing_ok=True)
    return printable(" ".join(sentences)) or None


def _put_back(place: Path) -> list[str]:
    """It looks at each file, and not at how far the swap got."""
    plan, kept = json.loads((place / "plan.json").read_text()), place / f"kept-{os.urandom(4).hex()}"
    sentences = ["A run with the original tests was interrupted, and the model's files are now back in place."]
    for number, (name, left, placed) in sorted(enumerate(plan["steps"]), key=lambda step: bool(step[1][1])):
        file, saved = Path(name), place / "saved" / str(number)
        if left and name in plan["made"] and not any(each.is_file() for each in file.rglob("*")):
            shutil.rmtree(file, ignore_errors=True)
        is_blocked = disk.obstacle(Path("/"), name[1:])
        if (now := None if is_blocked else _state(file)) == left:
            continue
        if is_blocked or now not in (placed, None):
            where = f"The model's version is {kept / saved.name}." if left else "The model had deleted it."
            sentences.append(f"{file} was edited meanwhile, and stays as it is. {where}")
            continue
        disk.delete(file.with_name(_DRAFT))
        disk.delete(file)
        if left == "folder":
            shutil.copytree(saved, file, symlinks=True, copy_function=shutil.copy)
        elif left:
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(saved, file, follow_symlinks=False)  # With a new time, so that build caches notice.
    for folder in plan["made"]:
        with suppress(OSError):
            Path(folder).rmdir()
    (place / "plan.json").unlink()
    (place / "saved").rename(kept)
    return sentences


def _state(file: Path) -> str | None:
    if file.is_symlink():
        return f"link:{os.readlink(file)}"  # noqa: PTH115 (a Path would tidy the target)
    if not file.is_file():
        return "folder" if file.exists() else None
    data = file.read_bytes()
    return f"{file.stat().st_mode:o}:{hashlib.sha1(b'blob %d%c' % (len(data), 0) + data).hexdigest()}"
