"""Puts other files in the place of the model's, and the model's back. The caller holds the place's lock.

Putting back looks at each file, not at how far the swap got, so it can be cut short and repeated at any point.
"""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.originals import moving
from pi_dogged.infra.originals.finding import DRAFT
from pi_dogged.infra.originals.place import Place
from pi_dogged.infra.worktree.disk import text_or_nothing
from pi_dogged.infra.worktree.errors import printable

Content = tuple[str, bytes]  # A mode, as in a record, and the data.


class _Step(NamedTuple):
    file: str
    left: str | None  # The state that the model left it in.
    placed: str | None


def swap(place: Place, wanted: Mapping[Path, Content | None]) -> None:
    moving.delete(place.saved)
    place.saved.mkdir(mode=0o700)
    placed = [file for file, content in wanted.items() if content]
    obstacles = {found for file in placed if (found := moving.obstacle(file))}
    # What lies in a folder that gives way to a file goes with the folder.
    files = sorted(obstacles.union(file for file in wanted if not any(wanted.get(above) for above in file.parents)))
    made = {str(above) for file in placed for above in file.parents if moving.state(above) != moving.FOLDER}
    steps = []
    for number, file in enumerate(files):
        if left := moving.state(file):
            moving.copy(file, place.saved / str(number))
        if content := wanted.get(file):
            moving.write(place.saved / f"{number}.placed", *content)
        steps.append(_Step(str(file), left, moving.state(place.saved.resolve() / f"{number}.placed")))
    moving.flush(place.saved)
    write_atomically(place.plan, json.dumps({"steps": steps, "made": sorted(made, reverse=True)}))
    moving.flush(place.folder)
    for number, step in enumerate(steps):
        if step.placed or step.left:
            moving.replace(Path(step.file), place.saved.resolve() / f"{number}.placed" if step.placed else None)


def put_back(place: Place, set_aside: Path | None = None) -> list[tuple[Path, Path | None]]:
    """With `set_aside`, a file that changed during the swap is copied there and replaced all the same.

    Without, it stays. Returns those files, each with the place of the version that is not in the project.
    """
    plan = json.loads(place.plan.read_text())
    steps, edited = [_Step(*step) for step in plan["steps"]], []
    for number, step in enumerate(steps):
        if not step.left:
            edited += _put_back(place, number, step, set_aside)
    for folder in map(Path, plan["made"]):
        moving.remove_if_empty(folder)
    for number, step in enumerate(steps):
        if step.left:
            edited += _put_back(place, number, step, set_aside)
    place.plan.unlink()
    moving.delete(place.saved)
    return edited


def finish_interrupted(place: Place) -> None:
    if not place.plan.exists():
        return
    sentences = ["A run with the original tests was interrupted, and the model's files are now back in place."]
    for file, other in put_back(place):
        where = f"The model's version is {other}." if other else "The model had deleted it."
        sentences.append(f"{file} was edited meanwhile, and stays as it is. {where}")
    tell(place, " ".join(sentences))


def tell_of_set_aside(place: Place, files: list[Path], folder: Path) -> None:
    if files:
        names = listing([file.name for file in files])
        tell(place, f"Changes to {names} during a run with the original tests were undone. Copies are in {folder}.")


def tell(place: Place, sentence: str) -> None:
    write_atomically(place.notice, f"{text_or_nothing(place.notice)} {printable(sentence)}".strip())


def keep_copy(source: Path, name: str, folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = Path(tempfile.mkdtemp(dir=folder, prefix="")) / name
    moving.copy(source, kept)
    return kept


def _put_back(place: Place, number: int, step: _Step, set_aside: Path | None) -> list[tuple[Path, Path | None]]:
    file, saved = Path(step.file), place.saved.resolve() / str(number) if step.left else None
    if not (is_blocked := moving.obstacle(file)):
        moving.delete(file.with_name(DRAFT))
    if (now := moving.state(file)) == step.left:
        return []
    is_edited = now != step.placed and not (now is None and step.left == moving.FOLDER)
    if is_blocked or (is_edited and not set_aside):
        return [(file, saved and keep_copy(saved, file.name, place.folder / "kept"))]
    kept = keep_copy(file, file.name, set_aside) if is_edited and set_aside and os.path.lexists(file) else None
    moving.replace(file, saved)
    return [(file, kept)] if kept else []
