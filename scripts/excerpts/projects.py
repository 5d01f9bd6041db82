"""What a broken project is, and the plan that every tool's projects follow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

POSITIONS = ("early", "middle", "late")
_TOPICS = ("parses_input", "reports_error", "does_not_fail", "retries_on_failure", "sorts", "wraps_exception")


@dataclass(frozen=True)
class Fault:
    name: str
    code: str
    cause: str
    """Part of the line that names this fault, written down with the fault and not from any excerpt."""


@dataclass(frozen=True)
class Plan:
    fault: Fault
    position: str
    colour: bool
    more_failures: bool
    held_out: bool

    def among(self, noise: Sequence[str], faulty: str, later_failures: Sequence[str] = ()) -> list[str]:
        """The noise with the faulty part put in its place, and any further failures at the end."""
        at = {"early": 1, "middle": len(noise) // 2, "late": len(noise) - 1}[self.position]
        return [*noise[:at], faulty, *noise[at:], *(later_failures if self.more_failures else ())]


@dataclass(frozen=True)
class Project:
    command: str
    files: dict[str, str]


@dataclass(frozen=True)
class Tool:
    name: str
    build: Callable[[Plan], Project]
    faults: Sequence[Fault]

    def plans(self) -> Iterator[Plan]:
        for index, fault in enumerate(self.faults):
            yield Plan(
                fault,
                position=POSITIONS[(index + index // 3) % 3],
                colour=index % 4 in (1, 2),
                more_failures=index % 2 == 0,
                held_out=index % 3 == 2,
            )


def passing_names(count: int) -> list[str]:
    """Names for things that work, many of which sound as if they did not."""
    return [f"{_TOPICS[index % len(_TOPICS)]}_{index}" for index in range(count)]


def numbered(pattern: str, contents: Sequence[str]) -> dict[str, str]:
    """Files whose names sort in the order given."""
    return {pattern.format(f"{index:03}"): content for index, content in enumerate(contents)}
