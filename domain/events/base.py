"""What the journal stores. An event is either a fact or a decision.

A *fact* is something observed: Pi's lifecycle, a command, a check's exit, the clock reaching a
deadline. A *decision* is what the rules made of it. Decisions follow from facts alone, which is why
`replay --set` can ask what other settings would have decided.

Tags and field names are the stored format: add fields with defaults, and never rename or remove one.
`audit --json` shows what a release stored even where no rule reads it any more.
"""

from typing import Literal

from msgspec import Struct

Actor = Literal["user", "model", "runner"]


class Event(Struct, frozen=True, tag_field="type"):
    @classmethod
    def tag(cls) -> str:
        return str(cls.__struct_config__.tag)


class Fact(Event, frozen=True):
    pass


class Decision(Event, frozen=True):
    pass


class Unknown(Event, frozen=True, tag="unknown"):
    """Stands for an event that a newer release wrote. Folds pass over it."""

    stored_tag: str


class Place(Struct, frozen=True, array_like=True):
    """A point in the journal. A stream is what one process journals of one session: `SESSION/TOKEN`."""

    stream: str
    version: int


class Record(Struct, frozen=True):
    """An event, with where and when it happened."""

    stream: str
    version: int
    time: float
    event: Event
    entries: tuple[str, ...] = ()  # The Pi entries that joined the branch since the record before.
    seq: int = 0  # How many of the extension's messages had been taken in.
    position: int = 0  # In the whole journal; known once the record is read back.

    @property
    def session(self) -> str:
        return session_of(self.stream)

    @property
    def place(self) -> Place:
        return Place(self.stream, self.version)


def session_of(stream: str) -> str:
    return stream.rpartition("/")[0]
