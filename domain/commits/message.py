"""A commit's message as a maintainer would write it, from what the model has said already."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.text.units import paragraphs

TRAILER = "Dogged-Session"
_WIDTH = 72
_LONGEST_BODY = 3000
_TELLING = 30  # Last words that are shorter say no more than "Done".
_CONVENTIONAL = re.compile(r"(?P<type>feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]*\))?!?: ")
_IDLE_SUBJECT = re.compile(r"(?i)(wip|tmp|temp|checkpoint|save|fixup!|squash!|merge)\b|\S*\Z")
_OPENING = re.compile(r"(?i)\A(\W*(done|summary)\W*\n)+")
_TYPES = {
    "fix": r"(fix|mend|repair|correct|handle|prevent|stop|avoid)\b|.*\b(bug|crash)",
    "test": r"(test|cover)\b|(add|write)( \S+){0,2} tests?\b",
    "docs": r"(document|describe|explain)\b|.*\b(readme|docs|changelog)\b",
    "refactor": r"(refactor|rename|move|split|simplify|tidy|extract|clean)\b",
    "perf": r"(speed|optimi[sz]e)\b",
    "chore": r"(bump|upgrade|update|remove|delete|drop)\b",
}


def message(
    title: str, goal: str, *, own: Sequence[str], last_words: str, evidence: str, session: str, history: Sequence[str]
) -> str:
    """`own` are the messages of the model's commits, oldest first, and `history` the repository's last subjects."""
    telling = [each.strip() for each in own if not _IDLE_SUBJECT.match(each.strip().partition("\n")[0])]
    subject, _, body = telling[0].partition("\n") if len(telling) == 1 else (title, "", paragraphs(*telling))
    words = _OPENING.sub("", last_words.strip()) if len(last_words.strip()) >= _TELLING else ""
    told = paragraphs(body.strip(), words) or goal.strip().removeprefix(title).strip()
    heading, rest = _subject(mask(plain(subject)), history)
    parts = (rest, textwrap.shorten(told, _LONGEST_BODY, placeholder=" …") if len(told) > _LONGEST_BODY else told)
    text = _wrapped(mask(plain(paragraphs(*parts, f"Evidence: {evidence or 'exit codes alone'}"))))
    return paragraphs(heading, text, f"{TRAILER}: {session}") + "\n"


def told_in(text: str, *, with_subject: bool) -> str:
    """The part of a message that is the model's, with its lines unwrapped."""
    subject, _, rest = text.partition("\n\nEvidence: ")[0].strip().partition("\n")
    rest = re.sub(r"(?m)(?<=^.{45})(.*\S)\n {0,3}(?![\s|`]|[-*] |\d+\. )", r"\1 ", rest.strip())
    return paragraphs(subject, rest) if with_subject or not rest else rest


def evidence_in(text: str) -> str:
    return " ".join(text.partition("\n\nEvidence: ")[2].partition("\n\n")[0].split())


def _subject(text: str, history: Sequence[str]) -> tuple[str, str]:
    """In the style of most of the history. Also the whole of it, if it had to be cut."""
    styles = Counter(
        (bool(_CONVENTIONAL.match(each)), _CONVENTIONAL.sub("", each, 1)[:1].islower()) for each in history
    )
    has_type, is_lower = max(styles, key=styles.__getitem__, default=(False, False))
    text = " ".join(text.split())
    prefix = found[0] if (found := _CONVENTIONAL.match(text)) else ""
    words = re.sub(r"(?i)^please,? ", "", text.removeprefix(prefix)).rstrip(".")
    if re.match(r"[A-Za-z][a-z]*( |\Z)", words):  # Not a name from the code.
        words = (words[0].lower() if is_lower else words[0].upper()) + words[1:]
    kind = next((name for name, pattern in _TYPES.items() if re.match(pattern, words, re.IGNORECASE)), "feat")
    subject = f"{prefix or f'{kind}: '}{words}" if has_type else words
    if len(subject) <= _WIDTH:
        return subject, ""
    return (textwrap.wrap(subject, _WIDTH - 1) or [""])[0] + "…", text


def _wrapped(text: str) -> str:
    """Code keeps its lines. A heading loses its mark, which git takes for a comment when the message is edited."""
    lines, is_code = [], False
    for line in text.split("\n"):
        is_code ^= line.lstrip().startswith("```")
        if is_code or line.startswith(("    ", "\t", "|")):
            lines.append(line)
            continue
        line = re.sub(r"^#+ |^(?:---+|\*\*\*+)\s*$|\*\*(?=\S)(.+?)\*\*", r"\1", line)
        indent = " " * len(bullet[0]) if (bullet := re.match(r"\s*([-*]|\d+\.) ", line)) else ""
        lines += textwrap.wrap(
            line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        ) or [""]
    return "\n".join(lines)
