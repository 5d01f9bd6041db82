"""The files at one moment, as the rules see them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Version:
    paths: Collection[str]
    text: Callable[[str], str]  # Empty for a file that is absent or binary. It has no BOM and no CR.
    links: Mapping[str, str] = field(default_factory=dict)  # A symlink → the path that it leads to.
