"""The little that dogged shows of a conversation. It is read from Pi's session each time, and never journaled."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct, field

from pi_dogged.domain.sandbox import REFUSAL
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import spelled
from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.domain.text.units import shorten

_MOST_CHARACTERS = 20_000
_MOST_REPLIES = 20


class _Part(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: dict[str, object] = {}


class _Message(Struct):
    role: str = ""
    content: str | list[_Part] = ""
    timestamp: float = 0
    answers: str = field(default="", name="toolCallId")
    is_error: bool = field(default=False, name="isError")

    def parts(self, kind: str) -> list[_Part]:
        return [part for part in self.content if part.type == kind] if isinstance(self.content, list) else []


class _Entry(Struct):
    id: str = ""
    parent: str | None = field(default=None, name="parentId")
    message: _Message | None = None


class Command(Struct, frozen=True):
    time: float
    text: str
    outcome: Literal["ran", "failed", "refused", "unfinished"]


def commands(lines: Iterable[bytes]) -> list[Command]:
    """In order: the model's shell commands, and any other call that the sandbox refused."""
    found, results = list[Command](), dict[str, _Message]()
    for message in _messages(lines, None):
        results[message.answers] = message
        for part in reversed(message.parts("toolCall")):
            outcome = _outcome(part, results.pop(part.id, None))
            if part.name == "bash" or outcome == "refused":
                text = mask(str(part.arguments.get("command", "")))[:_MOST_CHARACTERS] or _call(part)
                found.append(Command(message.timestamp / 1000, spelled(text), outcome))
    return found[::-1]


def _outcome(call: _Part, result: _Message | None) -> Literal["ran", "failed", "refused", "unfinished"]:
    if not result:
        return "unfinished"
    if (result.is_error or call.name == "bash") and any(REFUSAL in part.text for part in result.parts("text")):
        return "refused"
    return "failed" if result.is_error else "ran"


def last_words(lines: Iterable[bytes], leaf: str | None, since: float) -> str:
    """`lines` are the session file's, from its end."""
    replies = (message for message in _messages(lines, leaf) if message.role == "assistant")
    for _, reply in zip(range(_MOST_REPLIES), replies, strict=False):
        if reply.timestamp / 1000 < since:
            break
        if text := "".join(part.text for part in reply.parts("text")).strip():
            return shown(text[-_MOST_CHARACTERS:])
    return ""


def running_calls(lines: Iterable[bytes]) -> list[str]:
    """The last reply's tool calls that have no result yet, each with its command or file."""
    answered = set()
    for message in _messages(lines, None):
        if message.role == "assistant":
            return [_call(part) for part in message.parts("toolCall") if part.id not in answered]
        answered.add(message.answers)
    return []


def _call(part: _Part) -> str:
    subject = next((part.arguments[key] for key in ("command", "path", "action") if part.arguments.get(key)), "")
    return f"{part.name}: {shorten(str(subject), 200)}" if subject else shown(part.name)


def _messages(lines: Iterable[bytes], leaf: str | None) -> Iterator[_Message]:
    """From `leaf`, or the last entry, to the root. A file holds each parent before its children."""
    for line in lines:
        with suppress(msgspec.MsgspecError, UnicodeDecodeError):
            entry = msgspec.json.decode(line, type=_Entry)
            if leaf not in (None, entry.id):
                continue
            if entry.message:
                yield entry.message
            if not (leaf := entry.parent):
                return
