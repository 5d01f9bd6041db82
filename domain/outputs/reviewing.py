"""The exchange with the reviewer: its tools, what fits its window, how long it may go on looking, and its verdict."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from pi_dogged.domain.config.limits import MAX_REASON
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules.budget import over_batch, overspent
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.gathering import Reviewing
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text import for_reviewer
from pi_dogged.domain.text.for_reviewer import size

MOST_REQUESTS = 8
MOST_TOKENS = 300_000  # Of all the requests of one review.
_MOST_PROMPT, _LEAST_PROMPT = 300_000, 3000
_MOST_RESULTS, _LEAST_RESULTS = 40_000, 1000  # Of the looks of one reply.
_BYTES_A_TOKEN = 3
_KEPT_BY_PI = 4096  # It allows a reply what is left of the window, less this.
_UNKNOWN_WINDOW = 128_000


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, object]


class ToolCall(Struct, frozen=True):
    name: str
    arguments: object = None

    def text(self, key: str) -> str:
        return str(self.arguments.get(key) or "") if isinstance(self.arguments, dict) else ""


class ReviewRequest(Struct, frozen=True):
    """What to add to the reviewer's conversation before it is asked."""

    system: str
    tools: tuple[Tool, ...]
    results: tuple[str, ...] = ()  # For each call of its last reply.
    text: str = ""


def _tool(name: str, description: str, required: list[str], **parameters: tuple[str, str]) -> Tool:
    properties = {key: {"type": kind, "description": words} for key, (kind, words) in parameters.items()}
    return Tool(name, description, {"type": "object", "properties": properties, "required": required})


_VERDICT = _tool(
    "verdict",
    "Give your verdict on the change.",
    ["approve", "reason"],
    approve=("boolean", "Whether the whole goal is met, with no shortcut, damage or litter"),
    reason=("string", "Why, in a few sentences"),
)
_READ = _tool(
    "read",
    "Read a file of the project, or list a folder.",
    ["path"],
    path=("string", "Relative to the project"),
    offset=("integer", "The first line"),
)
_SEARCH = _tool(
    "search",
    "Find the lines and file names that hold a text, in any case.",
    ["text"],
    text=("string", "Plain text, not a pattern"),
    path=("string", "Only in this folder or file"),
)
_ALL_TOOLS = (_VERDICT, _READ, _SEARCH)


def _room(window: int, used_tokens: int = 0) -> int:
    """In bytes, beside the reply's own room."""
    window = window or _UNKNOWN_WINDOW
    return (window - _KEPT_BY_PI - max(1024, window // 8) - used_tokens) * _BYTES_A_TOKEN


def prompt_room(stage: Reviewing, window: int) -> int:
    """A quarter is left for looks. A request that was refused may have been too large."""
    fixed = size(for_reviewer.SYSTEM + for_reviewer.MAY_LOOK) + len(msgspec.json.encode(_ALL_TOOLS))
    room = min(_MOST_PROMPT, (_room(window) - fixed) * 3 // 4)
    return max(_LEAST_PROMPT, room // 2 if any(answer.error for answer in stage.earlier) else room)


def opening(prompt: str) -> ReviewRequest:
    return ReviewRequest(for_reviewer.SYSTEM, _ALL_TOOLS, text=f"{prompt}\n\n{for_reviewer.MAY_LOOK}")


def results_room(window: int, tokens: int) -> int:
    """`tokens` are those of the conversation so far."""
    return max(_LEAST_RESULTS, min(_MOST_RESULTS, _room(window, tokens) // 2))


def after_looks(
    state: State, goal: Goal, stage: Reviewing, results: Sequence[str], *, window: int, tokens: int, cost: float
) -> ReviewRequest:
    """`tokens` and `cost` are those of the request that asked for the looks."""
    goal = replace(goal, tokens=goal.tokens + tokens, cost=goal.cost + cost)
    next_tokens = tokens + sum(map(size, results)) // _BYTES_A_TOKEN
    is_last = (
        len(stage.looked) + 2 >= MOST_REQUESTS
        or sum(stage.looked) + tokens + 2 * next_tokens + _MOST_RESULTS // _BYTES_A_TOKEN > MOST_TOKENS
        or _room(window, next_tokens) < 2 * _LEAST_RESULTS
        or overspent(goal, state.settings)
        or over_batch(state, goal)
    )
    if is_last:
        return ReviewRequest(for_reviewer.SYSTEM, (_VERDICT,), tuple(results), for_reviewer.DECIDE_NOW)
    return ReviewRequest(for_reviewer.SYSTEM, _ALL_TOOLS, tuple(results))


def is_looking(calls: Sequence[ToolCall], offered: Sequence[str]) -> bool:
    names = {call.name for call in calls}
    return "verdict" not in names and not names.isdisjoint(offered)


def read_verdict(calls: Sequence[ToolCall]) -> tuple[bool | None, str]:
    """Whether it approves, and why. None if it is unusable, and why that."""
    verdicts = [call.arguments for call in calls if call.name == "verdict"]
    if len(verdicts) != 1:
        return None, "it called the tool verdict more than once" if verdicts else "it did not call the tool verdict"
    match verdicts[0]:
        case {"approve": bool(approve), "reason": str(reason)} if approve or reason.strip():
            return approve, mask(plain(reason[: 4 * MAX_REASON]))[:MAX_REASON].strip()
    return None, "its verdict needs approve, as true or false, and a reason"
