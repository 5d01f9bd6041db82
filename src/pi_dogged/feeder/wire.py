"""The JSON lines between the extension and the feeder. `scripts/protocol` generates the TypeScript side.

After its `Hello`, each line of the extension's is a list of messages. It numbers them, and keeps each
until it is answered. Each line of ours answers some and says how far the journal has come. So a
replacement feeder can be told exactly what got lost with the one before, and nothing happens twice.
"""

from msgspec import Struct

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.inputs.seed import Trust
from pi_dogged.domain.outputs.effects import AnyEffect
from pi_dogged.domain.outputs.replies import Reply
from pi_dogged.domain.outputs.reviewing import ToolCall
from pi_dogged.domain.outputs.view import View
from pi_dogged.domain.pi_session.live_entries import LiveEntry
from pi_dogged.domain.pi_session.state_entry import StateEntry


class _Body(Struct, frozen=True, tag_field="type"):
    pass


class Entering(_Body, frozen=True, tag="entering"):
    reason: str
    leaf: str | None
    model: str
    entries: tuple[LiveEntry, ...]  # Those of the branch that hold state or usage.
    trust: Trust
    priced: bool = True


class Stopping(_Body, frozen=True, tag="stopping"):
    queued: bool
    context: tuple[LiveEntry, ...] = ()  # After an error: what the model would see.
    windows: dict[str, int] = {}  # Of every model that Pi can use.
    thinking: str = ""


class UserMessage(Struct, frozen=True):
    time: float
    text: str


class Reviewing(_Body, frozen=True, tag="reviewing"):
    """Asks for the reviewer's prompt. What it holds of the conversation is never journaled."""

    id: str
    user_said: tuple[UserMessage, ...]
    last_words: str
    window: int


class Reviewed(_Body, frozen=True, tag="reviewed"):
    answer: f.ReviewAnswered
    calls: tuple[ToolCall, ...] = ()
    offered: tuple[str, ...] = ()  # The tools of its request.
    window: int = 0
    estimated_tokens: int = 0  # Of its conversation so far.


class Typed(_Body, frozen=True, tag="typed"):
    command: str
    arguments: str


class Called(_Body, frozen=True, tag="called"):
    parameters: dict[str, object]


Body = (
    Entering
    | Stopping
    | Reviewing
    | Reviewed
    | Typed
    | Called
    | f.CommandReceived
    | f.SessionOpened
    | f.SessionClosed
    | f.StateEntrySaved
    | f.QuestionAnswered
    | f.MessageDelivered
    | f.PromptReceived
    | f.AgentStarted
    | f.RetryStarted
    | f.TurnStarted
    | f.ToolStarted
    | f.ToolFinished
    | f.TurnEnded
    | f.AgentEnded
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
    environment: dict[str, str] | None = None  # Pi's own, for the checks that a replaced feeder takes up.


class Line(Struct, frozen=True, omit_defaults=True):
    """The extension takes the fields in this order."""

    version: int
    seq: int
    view: View | None = None
    state_entry: StateEntry | None = None
    effects: tuple[AnyEffect, ...] = ()
    replies: dict[int, Reply] = {}
    fatal: str | None = None
