"""The arguments that the user passes on to Pi, as far as dogged has to understand them."""

from collections.abc import Sequence
from itertools import pairwise

AGENT_DIR_OPTION = "--agent-dir"
SECRET_OPTION = "--api-key"
_TRUST_FLAGS = {"--approve": True, "-a": True, "--no-approve": False, "-na": False}


def split_off(option: str, arguments: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The other arguments, and those that give this option."""
    marked = [(each, option in (before, each.partition("=")[0])) for before, each in pairwise(("", *arguments))]
    return tuple(each for each, is_it in marked if not is_it), tuple(each for each, is_it in marked if is_it)


def variables(arguments: Sequence[str]) -> dict[str, str]:
    """What it takes to follow Pi into another agent folder, where the journal then is."""
    folders = [value for option, value in pairwise(arguments) if option == AGENT_DIR_OPTION]
    return {"PI_CODING_AGENT_DIR": folders[-1]} if folders else {}


def trust_in(arguments: Sequence[str]) -> bool | None:
    """Whether they say that the project is trusted. None if they leave that to Pi."""
    return next((_TRUST_FLAGS[each] for each in reversed(arguments) if each in _TRUST_FLAGS), None)


def with_trust(arguments: Sequence[str], trusted: bool | None) -> tuple[str, ...]:
    if trusted is None:
        return tuple(arguments)
    return *(each for each in arguments if each not in _TRUST_FLAGS), "--approve" if trusted else "--no-approve"


def on_resume(earlier: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    """New ones replace the old. The key, which is never stored, and the trust are each a matter of their own."""
    others, secret = split_off(SECRET_OPTION, given)
    chosen = others if set(others) - _TRUST_FLAGS.keys() else earlier
    return with_trust((*chosen, *secret), trust_in((*earlier, *given)))
