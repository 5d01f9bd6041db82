"""What the checks themselves write, learnt from the baseline: reports, coverage, build output."""

from collections.abc import Collection, Iterable

from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.files.versions import folders_of
from pi_dogged.domain.originals import roles


def learn(written: Iterable[Change], before: Collection[str], ignored: Collection[str]) -> set[str]:
    """Files, and new folders. Code and test data that a formatter or an update rewrote are still watched."""
    files = {
        change.path
        for change in written
        if not roles.decides_a_run(change.path)
        and not roles.shadows_a_tool(change.path)
        and (change.how == "added" or change.path in ignored or not _is_written_by_hand(change.path))
    }
    return files | (folders_of(files) - folders_of(before))


def includes(by_products: Collection[str], path: str) -> bool:
    """Reports may be named by the time, so a folder that the baseline made stands for all its data."""
    if path in by_products:
        return True
    in_folder = any(folder in by_products for folder in folders_of([path]))
    return in_folder and not roles.language_of(path) and not roles.decides_a_run(path)


def _is_written_by_hand(path: str) -> bool:
    is_report = path.endswith((".log", ".xml")) and not roles.in_data_folder(path)
    is_formatted = "." not in roles.name_of(path) or path.endswith((".md", ".rst", ".css", ".yml", ".yaml", ".toml"))
    return bool(roles.language_of(path)) or is_formatted or (roles.is_test(path) and not is_report)
