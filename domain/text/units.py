"""Numbers, times and lists as people write them."""

from collections.abc import Sequence

from pi_dogged.domain.sanitize.shown import shown

_LONGEST_KEY = 400
_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, fit to be shown."""
    line = " ".join(shown(text[: (most := width * 4 + _LONGEST_KEY)]).split())
    return line if len(line) <= width and len(text) <= most else line[: width - 1] + "…"


def ending_of(text: str, width: int) -> str:
    """As `shorten`, but keeps the end."""
    line = " ".join(shown(text[-(most := width * 4 + _LONGEST_KEY) :]).split())
    return line if len(line) <= width and len(text) <= most else "…" + line[1 - width :]


def duration(seconds: float) -> str:
    """The two largest units: 850ms, 4.2s, 3m 5s, 2d 4h."""
    if seconds < 0.9995:
        return f"{max(0, seconds) * 1000:.0f}ms" if seconds > 0 else "0s"
    if seconds < 10:
        return f"{seconds:.1f}".removesuffix(".0") + "s"
    whole = round(seconds)
    index = next(i for i, (_, size) in enumerate(_UNITS) if whole >= size)
    (unit, size), smaller = _UNITS[index], _UNITS[index + 1 : index + 2]
    rest = "".join(f" {whole % size // part}{name}" for name, part in smaller if whole % size >= part)
    return f"{whole // size}{unit}{rest}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount == 0 or amount >= 0.01 else f"${amount:.4f}"


def tools_named(tools: Sequence[str]) -> str:
    return f"the {' and '.join(dict.fromkeys(tools))} tool"


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)
