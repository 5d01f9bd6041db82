"""Adding to a session's story while no Pi has it open."""

import os
import time

from msgspec.structs import replace

from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Fact, Place
from pi_dogged.domain.state import State
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter


def carry_on_from(journal: Journal, place: Place, state: State) -> StreamWriter:
    """A new stream that stands where `place` does."""
    writer, now = StreamWriter(journal, f"{state.session}/{os.urandom(4).hex()}"), time.time()
    writer.write(replace(state.host, mode="cli", can_ask=False, pid=os.getpid()), now)
    writer.write(f.SettingsLoaded(state.settings), now)
    writer.write(f.BranchEntered("cli", state.branch, place, leaf=state.run.leaf, model=state.run.model), now)
    return writer


def record_offline(journal: Journal, place: Place, state: State, fact: Fact) -> None:
    writer = carry_on_from(journal, place, state)
    writer.observe(fact, time.time())
    writer.commit()
