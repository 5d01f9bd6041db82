"""From the reviewer's reply to a verdict, or to looks at the files. Anything else is unusable."""

from collections.abc import Sequence

from msgspec import Struct

from pi_dogged.domain.config.limits import MAX_REASON
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain


class ToolCall(Struct, frozen=True):
    name: str
    arguments: object = None

    def text(self, key: str) -> str:
        return str(self.arguments.get(key) or "") if isinstance(self.arguments, dict) else ""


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
