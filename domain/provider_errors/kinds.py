"""The kinds of provider error."""

from typing import Literal

ErrorKind = Literal["transient", "rate_limit", "usage_limit", "auth", "billing", "context_overflow", "invalid_request"]
