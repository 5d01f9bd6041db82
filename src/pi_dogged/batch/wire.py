"""The JSON lines from a task's process to its carrier. The other way goes one line, the order."""

from msgspec import Struct

from pi_dogged.domain.events.batch import TaskResult, Usage


class TaskLine(Struct, frozen=True, omit_defaults=True):
    usage: Usage | None = None
    warning: str | None = None
    result: TaskResult | None = None
