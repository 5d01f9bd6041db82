"""New files that would be loaded in a tool's place."""

from pi_dogged.domain.originals.roles import shadows_a_tool

__all__ = ["shadows_a_tool"]
