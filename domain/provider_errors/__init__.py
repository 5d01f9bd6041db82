"""Reading a provider's error: its kind, and the wait that it states."""

from typing import Literal

ErrorKind = Literal["transient", "rate_limit", "usage_limit", "auth", "billing", "context_overflow", "invalid_request"]
