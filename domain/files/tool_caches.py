"""The by-products of tools, which never count as a change."""

# fmt: off
_TOOL_CACHES = frozenset({
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv",
    "site-packages", ".ipynb_checkpoints", ".coverage", "node_modules", ".nyc_output", ".eslintcache",
    ".parcel-cache", ".turbo", ".gradle", ".DS_Store", ".git", ".hg", ".svn", ".jj",
})
# fmt: on
_TOOL_CACHE_SUFFIXES = (".pyc", ".pyo", ".egg-info", ".tsbuildinfo")


VIRTUALENV_MARK = "pyvenv.cfg"


# Only these are skipped beside the mark, so that dropping one into tests/ does not hide the folder.
VIRTUALENV_PARTS = frozenset(
    {VIRTUALENV_MARK, "bin", "etc", "include", "lib", "lib64", "share", ".gitignore", ".lock", "CACHEDIR.TAG"}
)


def is_tool_cache(name: str) -> bool:
    """Whether a file or folder of this name is a tool's by-product, which never counts."""
    return name in _TOOL_CACHES or name.endswith(_TOOL_CACHE_SUFFIXES)
