"""Adding to a session's story while no Pi has it open."""

import os
import time

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Fact, Place
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import StreamWriter


def continue_stream(journal: Journal, place: Place, state: State, *, can_ask: bool = False) -> StreamWriter:
    """A new stream that stands where `place` does. As on any opening, the rules pause a loop that was live."""
    writer = _open_stream(journal, state, can_ask)
    writer.observe(_entering(place, state), time.time())
    return writer


def record_offline(journal: Journal, place: Place, state: State, fact: Fact) -> None:
    """`fact` meets the state just as it was."""
    writer = _open_stream(journal, state)
    writer.write(_entering(place, state), time.time())
    writer.observe(fact, time.time())
    if writer.state.live_goal:  # Or this process would count as a Pi at work.
        writer.write(f.SessionClosed("quit", will_restart=True), time.time())
    writer.commit()


def _open_stream(journal: Journal, state: State, can_ask: bool = False) -> StreamWriter:
    writer, now = StreamWriter(journal, f"{state.session}/{os.urandom(4).hex()}"), time.time()
    writer.write(replace(state.host, mode="cli", can_ask=can_ask, pid=os.getpid()), now)
    writer.write(f.SettingsLoaded(state.settings), now)
    return writer


def _entering(place: Place, state: State) -> f.BranchEntered:
    return f.BranchEntered("cli", state.branch, place, leaf=state.agent.leaf, model=state.agent.model)
