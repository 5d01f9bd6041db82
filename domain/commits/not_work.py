"""Which new files of a worktree are no part of the work, though git does not ignore them."""

from collections.abc import Collection, Mapping

from pi_dogged.domain.ecosystems import is_tool_cache
from pi_dogged.domain.ecosystems.python import VIRTUALENV_MARK, VIRTUALENV_PARTS


def by_products(
    new: Collection[str],
    start: Mapping[str, str],
    end: Mapping[str, str],
    copied: Collection[str],
    from_setup: Collection[str],
) -> set[str]:
    """Copies of the user's ignored files, dependencies and caches, and what `setup` wrote and the model left alone.

    `start` and `end` are checkpoints, by path. The last two may name folders.
    """
    venvs = [
        f"{path.removesuffix(VIRTUALENV_MARK)}{part}"
        for path in new
        if path.endswith(f"/{VIRTUALENV_MARK}")
        for part in VIRTUALENV_PARTS
    ]
    always, untouched = (tuple(f"{name.rstrip('/')}/" for name in names) for names in ([*copied, *venvs], from_setup))
    return {
        path
        for path in new
        if f"{path}/".startswith(always)
        or any(map(is_tool_cache, path.split("/")))
        or (f"{path}/".startswith(untouched) and start.get(path) == end[path])
    }
