"""The files at one moment, as the rules see them."""

from pi_dogged.domain.files.versions import Version

__all__ = ["Version"]
