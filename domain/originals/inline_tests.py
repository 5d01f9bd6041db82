"""Tests that live in a source file. They cannot go back without the fix, so their text is compared."""

import re
from collections.abc import Collection, Iterable, Sequence

from pi_dogged.domain.ecosystems import ecosystem_of
from pi_dogged.domain.ecosystems.ecosystem import InlineTest
from pi_dogged.domain.ecosystems.python.code import examples
from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import roles


def reworded(paths: Sequence[str], old: Version, new: Version, failed: Collection[str]) -> list[Finding]:
    """Each failing test that is in none of these changed files as it was."""
    before = [
        (path, name, text)
        for path in (paths if failed else ())
        for name, text in _tests(path, old.text(path))
        if any(_is_named(each, path, name) for each in failed if name.rpartition(".")[2] in each)
    ]
    after = [test for path in (paths if before else ()) for test in _tests(path, new.text(path))]
    changed = (
        Finding("inline_test_changed", path, name or roles.name_of(path))
        for path, name, text in before
        if not any(other == name and now[: len(text)] == text for other, now in after)
    )
    return list(dict.fromkeys(changed))


def _is_named(failed: str, path: str, name: str) -> bool:
    failed, ecosystem = re.sub(r"\s*(\(line \d+\).*|\[.*\])$", "", failed), ecosystem_of(path)
    return ecosystem.names_inline_test(failed, path, name) if ecosystem else roles.name_of(path) in failed


def _tests(path: str, text: str) -> Iterable[InlineTest]:
    """Prose is one test, of its examples."""
    if ecosystem := ecosystem_of(path):
        return ecosystem.inline_tests(text)
    found = examples(text) or tuple(re.findall(r"(?s)```.*?```", text))
    return [("", found)] if found else []
