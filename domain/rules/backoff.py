"""How long to wait."""

from zlib import crc32

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.provider_errors import ErrorKind
from pi_dogged.domain.state.model import State

PROBE_S = 3600  # Long limits are often lifted early.
SHORTEST_STATED_S = 1  # A provider that keeps saying "in 20 ms" is not asked fifty times a second.
_GOLDEN = 0.618  # Its multiples spread evenly over the unit interval, however many there are.


def jitter(state: State) -> float:
    """In [0, 1), different for each session and moment, and the same on replay."""
    return crc32(f"{state.session} {state.time}".encode()) / 2**32


def ceiling_s(kind: ErrorKind, settings: Settings, *, costly: bool = False) -> float:
    passes_soon = kind in ("transient", "rate_limit") and not costly
    return (settings.max_delay_ms if passes_soon else settings.slow_delay_ms) / 1000


def backoff_s(ceiling: float, attempt: int, settings: Settings, roll: float) -> float:
    doubled = settings.base_delay_ms / 1000 * 2.0 ** min(attempt - 1, 60) * (1 + 0.2 * roll)
    return doubled if doubled <= ceiling else ceiling * (1 - 0.1 * roll)


def margin_s(stated_s: float, waiters: int, roll: float) -> float:
    """A place in the 2 s + 1% after a stated wait. Each Pi that waits for one limit gets its own."""
    return (2 + stated_s / 100) * (0.05 + 0.7 * (waiters * _GOLDEN % 1) + 0.05 * roll)
