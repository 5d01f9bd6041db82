"""The files that were last rejected in each folder, so that a new goal on them does not start clean."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from pi_dogged.domain.events.evidence import Inherited
from pi_dogged.domain.state.model import State
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.originals import api as originals


def remember(home: Home, state: State) -> None:
    goal, path = state.branch.goal, _path(home, Path(state.host.cwd))
    if not (goal and (evidence := goal.evidence) and evidence.assessment and evidence.originals):
        return
    with suppress(OSError):
        if evidence.assessment.rejection:
            own = [Inherited(rejection, goal.id, evidence.originals) for rejection in evidence.rejections]
            write_atomically(path, msgspec.json.encode([*filter(None, [evidence.inherited]), *own]).decode())
        elif evidence.assessment.review:
            path.unlink(missing_ok=True)


def inherited(home: Home, cwd: Path) -> Inherited | None:
    """The rejection of the very files that are there now."""
    with suppress(OSError, msgspec.MsgspecError):
        known = msgspec.json.decode(_path(home, cwd).read_bytes(), type=list[Inherited])
        for store, base in dict.fromkeys((each.store, each.originals) for each in known):
            with suppress(DoggedError):  # That goal's store was pruned.
                files = originals.find_edits(cwd, home, home.store(store), base, (), (), ()).files
                if found := next((e for e in known if (e.store, e.rejection.files) == (store, files)), None):
                    return found
    return None


def _path(home: Home, cwd: Path) -> Path:
    return home.root / "runs" / f"rejected-{sha256(bytes(cwd.resolve())).hexdigest()[:16]}.json"
