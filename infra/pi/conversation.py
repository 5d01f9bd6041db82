"""Reading the end of a Pi session's file. With no file, there is simply less to show."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.pi_session import conversation
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.status import present_activity


def last_words(state: State) -> str:
    if not (goal := state.branch.goal):
        return ""
    # Pi may have died before it wrote the entry that the journal knows as the last.
    at_leaf = conversation.last_words(_lines_from_end(state.host.file), state.agent.leaf, goal.started)
    return at_leaf or conversation.last_words(_lines_from_end(state.host.file), None, goal.started)


def commands(state: State) -> list[conversation.Command]:
    return conversation.commands(_lines_from_end(state.host.file))


def activity(state: State, now: float) -> str:
    calls = conversation.running_calls(_lines_from_end(state.host.file)) if state.agent.tools else []
    return present_activity(state, now, calls)


def _lines_from_end(file: str | None) -> Iterator[bytes]:
    with (
        suppress(OSError, ValueError),  # It is gone, or empty.
        Path(file or "").open("rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        end = len(content)
        while end > 0:
            start = content.rfind(b"\n", 0, end - 1) + 1
            yield content[start:end]
            end = start
