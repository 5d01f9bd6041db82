"""The JSON lines between the extension and the feeder. `extension/protocol.ts` is the other side.

After its `Hello`, each line of the extension's is a list of messages. It numbers them, and keeps each
until it is answered. Each line of ours answers some and says how far the journal has come. So a
replacement feeder can be told exactly what got lost with the one before, and nothing happens twice.
"""

from msgspec import Struct

from pi_dogged.domain import facts as f
from pi_dogged.domain.adoption import Mark
from pi_dogged.domain.answers import Answer
from pi_dogged.domain.checkpoint import Checkpoint
from pi_dogged.domain.effects import Effect
from pi_dogged.domain.view import View
from pi_dogged.infra.journal.restore import SpendSinceMark

ORDER_VARIABLE = "DOGGED_RUN"


class Order(Struct, frozen=True):
    """From `dogged run`, through the environment. It names the session, as subagents inherit it."""

    session: str
    flags: dict[str, str] = {}
    own_checks: bool = False  # They replace the seed's.
    restart: bool = False


class _Body(Struct, frozen=True, tag_field="type"):
    pass


class Entering(_Body, frozen=True, tag="entering"):
    reason: str
    leaf: str | None
    model: str
    answered: bool
    marks: tuple[Mark, ...]
    since_last_mark: SpendSinceMark
    trusted: bool
    vouched: bool


class Typed(_Body, frozen=True, tag="typed"):
    command: str
    arguments: str


class Called(_Body, frozen=True, tag="called"):
    parameters: dict[str, object]


Body = (
    Entering
    | Typed
    | Called
    | f.CommandReceived
    | f.SessionOpened
    | f.SessionClosed
    | f.CheckpointSaved
    | f.QuestionAnswered
    | f.PromptReceived
    | f.AgentStarted
    | f.TurnStarted
    | f.ToolStarted
    | f.ToolFinished
    | f.TurnEnded
    | f.AgentEnded
    | f.AgentStopped
    | f.AgentAborted
    | f.AgentSettled
    | f.AgentCompacted
    | f.UsageNoted
    | f.CompactionFailed
    | f.ModelChanged
    | f.ModelRefused
)


class Message(Struct, frozen=True):
    seq: int
    time: float
    body: Body
    entries: tuple[str, ...] = ()
    environment: dict[str, str] | None = None  # Pi's, when it has changed. It is never journaled.


class Hello(Struct, frozen=True):
    stream: str
    seen: int  # The version in the last line that the extension got.
    unanswered: tuple[Message, ...]


class Line(Struct, frozen=True, omit_defaults=True):
    """The extension takes the fields in this order."""

    version: int
    seq: int
    view: View | None = None
    checkpoint: Checkpoint | None = None
    effects: tuple[Effect, ...] = ()
    answers: dict[int, Answer] = {}
    fatal: str | None = None
