"""What a Pi session file says, less the conversation. A value of a wrong type or an absurd size is left out."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b

import msgspec
from msgspec import Raw, Struct

from pi_dogged.domain.pi_session.stored_state import ENTRY_TYPES, CustomEntry

SESSION_ID = r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}"
_TOOL_CALL = re.compile(rb'"type"\s*:\s*"toolCall"')
_EARLIEST, _LATEST = 946_684_800, 4_102_444_800  # The years 2000 and 2100.
_MAX_NAME = 200
_MAX_ERROR = 1_000_000
_MAX_CUSTOM_BYTES = 4 * 1024 * 1024
_MAX_TOKENS = 1e10
_MAX_COST = 1e6
_MAX_DURATION_MS = 1e10
_NULL = Raw(b"null")


class Header(Struct, frozen=True):
    session: str
    time: float | None = None
    cwd: str = ""
    parent_file: str = ""
    has_ids: bool = True  # Version 1 has none.


class Entry(Struct, frozen=True):
    kind: str  # Its type, or for a message its role.
    id: str = ""
    parent: str = ""
    is_root: bool = False
    time: float | None = None
    digest: str = ""  # Of what stays the same when Pi rewrites a file with fresh ids.
    started: float | None = None  # When the request went out.
    model: str = ""
    stop_reason: str = ""
    error: str = ""
    tool: str = ""
    tool_calls: int = 0
    failed: bool = False
    duration_ms: int = 0
    tokens: int = 0
    cost: float = 0
    custom: CustomEntry | None = None


class _Line(Struct, rename="camel"):
    """Fields that may hold the conversation are `Raw` or not named, so they take no memory."""

    type: str
    id: object = None
    parent_id: object = ""
    timestamp: object = None
    message: Raw = _NULL
    usage: object = None
    provider: object = None
    model_id: object = None
    custom_type: object = None
    data: Raw = _NULL
    cwd: object = None
    parent_session: object = None
    version: object = None


class _Message(Struct, rename="camel"):
    role: object = None
    content: Raw = _NULL
    timestamp: object = None
    provider: object = None
    model: object = None
    stop_reason: object = None
    error_message: Raw = _NULL
    tool_name: object = None
    is_error: object = None
    duration_ms: object = None
    usage: object = None


# Without the hook, a number such as 1e999 would cost the whole entry.
_LINE = msgspec.json.Decoder(_Line, float_hook=float)
_MESSAGE = msgspec.json.Decoder(_Message, float_hook=float)
_DATA = msgspec.json.Decoder(float_hook=float)


def parse(text: bytes | bytearray | memoryview) -> Header | Entry:
    """Raises what msgspec does, unless `text` is one JSON object with a type."""
    line = _LINE.decode(text)
    if line.type == "session":
        session = _id(line.id) if re.fullmatch(SESSION_ID, _id(line.id)) else ""
        cwd, parent = _text(line.cwd, 4096), _text(line.parent_session, 4096)
        return Header(session, _time(line.timestamp), cwd, parent, has_ids=line.version not in (None, 1))
    is_message = line.type == "message" and memoryview(line.message)[0] == ord("{")
    message = _MESSAGE.decode(line.message) if is_message else _Message()
    kind, stop_reason, tool = _text(message.role or line.type), _text(message.stop_reason), _text(message.tool_name)
    time, started = _time(line.timestamp), _time(message.timestamp)
    tokens, cost = _spend(message.usage or line.usage)
    model = _text(message.provider or line.provider), _text(message.model or line.model_id)
    essence = (_text(line.type), time, started, stop_reason, tool, tokens)
    return Entry(
        kind,
        _id(line.id),
        _id(line.parent_id),
        is_root=line.parent_id is None and bool(_id(line.id)),
        time=time or started,
        digest=blake2b(repr(essence).encode(), digest_size=6).hexdigest(),
        started=started,
        model="/".join(model) if any(model) else "",
        stop_reason=stop_reason,
        error=_error(message.error_message),
        tool=tool,
        tool_calls=len(_TOOL_CALL.findall(message.content)) if kind == "assistant" else 0,
        failed=message.is_error is True,
        duration_ms=round(_number(message.duration_ms, _MAX_DURATION_MS)),
        tokens=tokens,
        cost=cost,
        custom=_custom(line),
    )


def _custom(line: _Line) -> CustomEntry | None:
    if line.type != "custom" or line.custom_type not in ENTRY_TYPES:
        return None
    return CustomEntry(str(line.custom_type), _DATA.decode(line.data) if len(line.data) <= _MAX_CUSTOM_BYTES else None)


def _error(raw: Raw) -> str:
    if len(raw) > _MAX_ERROR:
        return str(memoryview(raw)[1:_MAX_ERROR], "utf-8", "ignore")
    return _text(_DATA.decode(raw), _MAX_ERROR)


def _spend(usage: object) -> tuple[int, float]:
    if not isinstance(usage, dict):
        return 0, 0
    parts = (_number(usage.get(part), _MAX_TOKENS) for part in ("input", "output", "cacheRead", "cacheWrite"))
    tokens = _number(usage.get("totalTokens"), _MAX_TOKENS) or sum(parts)  # Early files have no total.
    cost = usage.get("cost")
    return round(tokens), _number(cost.get("total") if isinstance(cost, dict) else cost, _MAX_COST)


def _text(value: object, most: int = _MAX_NAME) -> str:
    return value[:most] if isinstance(value, str) else ""


def _id(value: object) -> str:
    text = str(value) if type(value) is int else value
    return text if isinstance(text, str) and len(text) <= _MAX_NAME and text.isprintable() else ""


def _number(value: object, most: float) -> float:
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return number if 0 <= (number := float(value)) <= most else 0
    return 0


def _time(value: object) -> float | None:
    """From an ISO time, or epoch seconds or milliseconds."""
    if isinstance(value, str):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(value.strip())
            value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            return value if _EARLIEST <= value <= _LATEST else None
    number = _number(value, _LATEST * 1000)
    return next((time for time in (number, number / 1000) if _EARLIEST <= time <= _LATEST), None)
