"""JSON files as people save them: with a BOM, CRLF, comments or trailing commas."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from pi_dogged.domain.config.limits import MAX_SETTINGS_BYTES
from pi_dogged.infra.errors import DoggedError


class BadFileError(DoggedError):
    """Its text names the file and the cause."""


def read_object(path: Path) -> dict[str, object] | None:
    """None if there is no such file."""
    text = _read_text(path)
    return None if text is None else _parse(path, text)


def set_switch(path: Path, key: str, value: bool) -> None:
    """Change one top-level key, atomically. Other keys stay, and so do comments."""
    text = _read_text(path) or ""
    wanted = _parse(path, text) | {key: value}
    word = json.dumps(value)
    edits = (
        re.sub(rf'("{key}"\s*:\s*)(?:true|false)', rf"\g<1>{word}", text),
        text.replace("{", f'{{\n  "{key}": {word},', 1) if len(wanted) > 1 else "",
    )
    kept = next((edit for edit in edits if _reads_as(path, edit, wanted)), None)
    try:
        write_atomically(path.resolve(), kept or json.dumps(wanted, indent=2) + "\n")
    except OSError as error:
        raise BadFileError(f"{path} cannot be written: {error.strerror}") from None


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def signature(path: Path) -> tuple[int, int, int] | None:
    """Changes when the file does, and does not open it."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _read_text(path: Path) -> str | None:
    try:
        if not path.exists():
            return None
        if not path.is_file():
            raise BadFileError(f"{path} is not a regular file")
        with path.open("rb") as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) > MAX_SETTINGS_BYTES:
            raise BadFileError(f"{path} is over the limit of {MAX_SETTINGS_BYTES // 1024} KB")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise BadFileError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFileError(f"{path}: line {line} is not UTF-8; save the file in that encoding") from None


def _parse(path: Path, text: str) -> dict[str, object]:
    try:
        value = _loads(text) if text.strip() else {}
        json.dumps(value, ensure_ascii=False).encode()  # Refuses half a surrogate pair.
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"^<string>:(\d+) ", r"line \1: ", str(error))
        raise BadFileError(f"{path} is not valid JSON: {cause}") from None
    if not isinstance(value, dict):
        raise BadFileError(f"{path} must hold a JSON object, in braces")
    return value


def _loads(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        import json5  # Slow, so only for the files that need it.

        _refuse_stray_backslashes(text)
        return json5.loads(text, object_pairs_hook=_without_repeats)


def _refuse_stray_backslashes(text: str) -> None:
    """JSON5 drops the backslash of an unknown escape, which would quietly change a command."""
    for token in re.finditer(r"""(?s)"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|//[^\n]*|/\*.*?(?:\*/|\Z)""", text):
        escapes = re.findall(r"\\(.)", token[0]) if token[0][0] != "/" else []
        if stray := next((each for each in escapes if each not in '\\/bfnrtu"' + token[0][0]), None):
            line = text.count("\n", 0, token.start()) + 1
            raise ValueError(f"line {line}: \\{stray} is no escape; write a backslash as \\\\")


def _without_repeats(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key[:60]}" appears twice')
        found[key] = value
    return found


def _reads_as(path: Path, text: str, wanted: dict[str, object]) -> bool:
    try:
        return _parse(path, text) == wanted
    except BadFileError:
        return False
