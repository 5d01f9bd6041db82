"""`replace` for Structs, with field names and types that mypy checks."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dataclasses import replace  # mypy knows this one's rules, and takes a Struct for a dataclass.
else:
    from msgspec.structs import replace  # noqa: TID251

__all__ = ["replace"]
