"""What must not reach the user's repository: their secrets, new keys, and files that a forge would refuse.

Each fault is a sentence for the model, and holds no secret.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from pi_dogged.domain.originals import roles
from pi_dogged.domain.sanitize.masking import keys_in, mask
from pi_dogged.domain.text.units import listing

_SHORTEST_SECRET = 8
_WORD = re.compile(r"""[^\s"'`,;=]+""")
_MADE_UP = re.compile(r"(?i)example|dummy|fake|placeholder|sample|your|x{4}|(\w)\1{5}|123456|abcdef")


class Fault(NamedTuple):
    text: str
    is_insistent: bool = True  # Or else the model is told once, and may know better.


def standing(faults: Iterable[Fault], told: Collection[str]) -> tuple[list[Fault], list[str]]:
    """Those that go to the model, and notes for the user on the ones that it has heard and let be."""
    found = list(dict.fromkeys(faults))
    waived = [fault for fault in found if not fault.is_insistent and fault.text in told]
    notes = [f"{fault.text.partition('. ')[0]}. The model was told so, and has kept it." for fault in waived]
    return [fault for fault in found if fault not in waived], notes


def secrets_of(private_files: Mapping[str, str]) -> dict[str, str]:
    """Each secret in these files of the user's, with the file's name."""
    found = dict[str, str]()
    for name, text in private_files.items():
        for line in text.splitlines():
            masked = mask(line)
            words = [*keys_in(line), *(word for word in _WORD.findall(line) if word not in masked)]
            words += re.findall(r"://[^\s:/@]*:([^\s/@]+)@", line) + re.findall(r"^[A-Za-z0-9+/]{40,}$", line)
            found |= {word: name for word in words if len(word) >= _SHORTEST_SECRET}
    return found


def leaks(path: str, text: str, secrets: Mapping[str, str]) -> Iterator[tuple[str, Fault]]:
    """Each with the string that it is about, which is no news if the repository has it already."""
    for secret, source in secrets.items():
        if secret in text:
            advice = "Delete the file, or read the value from the environment."
            yield secret, Fault(f"{path} holds a secret from the user's {source}. {advice}")
    for key in keys_in(text):
        if not _MADE_UP.search(key[:200]) and not any(secret in key for secret in secrets):
            advice = 'Take it out. If it is made up, let it say so, with "dummy" or "example" in it.'
            yield key, Fault(f"{path} holds what looks like a real key. {advice}", not roles.is_test(path))


def refused_by_forges(new: Iterable[str], paths: Collection[str], too_large: Collection[str]) -> Iterator[Fault]:
    """`paths` are all those of the commit."""
    if too_large:
        advice = "Delete them, or have git ignore them."
        yield Fault(
            f"These are over 100 MB or unreadable, so they cannot be pushed: {listing(sorted(too_large))}. {advice}"
        )
    spellings = Counter(path.casefold() for path in paths)
    if doubled := sorted(path for path in new if spellings[path.casefold()] > 1):
        yield Fault(f"These differ from another file only in case, which breaks a clone on macOS: {listing(doubled)}.")
