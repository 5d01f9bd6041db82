"""Pi's session files, read a line at a time, and on from where the last reading ended."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO

from msgspec import Struct

from pi_dogged.domain.pi_session.damaged_lines import Damage, read_line
from pi_dogged.domain.pi_session.entries import SESSION_ID, Entry, Header
from pi_dogged.domain.structs import replace
from pi_dogged.infra.errors import DoggedError

MAX_LINE_BYTES = 64 * 1024 * 1024
_CHUNK = 1024 * 1024
_LANDMARK_BYTES = 1024
_HEADER_WITHIN = 100  # Lines that are not blank.
_PI_KINDS = ("user", "assistant", "toolResult", "model_change", "thinking_level_change", "compaction")
_PI_FILE_NAME = re.compile(rf"\d{{4}}-[\dTZ-]+_({SESSION_ID})\.jsonl")
_ID_IN_HEADER = re.compile(rf'"type": ?"session",[^\n{{]*?"id": ?"({SESSION_ID})"'.encode())


class NoSessionError(DoggedError):
    pass


class Found(Struct, frozen=True):
    line: int
    item: Header | Entry | Damage


def session_id_of(path: Path) -> str:
    return header_of(path).session


def header_of(path: Path) -> Header:
    """Where it is lost, the id comes from what is left of it, the file's name, or the first entry."""
    if not path.is_file():
        raise NoSessionError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
    header = Header("")
    for found in islice(SessionFile(path).read(), _HEADER_WITHIN):
        match found.item:
            case Header(session=session) if session:
                return found.item
            case Header():
                header = found.item
            case Entry(kind=kind, time=time) if kind in _PI_KINDS and (time or header.time):
                session = _id_without_header(path) or f"unnamed-{found.item.id}{found.item.digest}"
                return replace(header, session=re.sub(r"[^\w.-]", "-", session))
    why = "no line at its start is a JSON object that Pi would write" if path.stat().st_size else "it is empty"
    raise NoSessionError(f"{path} is not a Pi session file: {why}.")


def parent_of(path: Path, parent_file: str | None) -> str | None:
    """The session that this one was forked from. Its file may have moved along with this one, or be gone."""
    if not parent_file:
        return None
    name = PureWindowsPath(parent_file).name  # It takes either kind of slash.
    for candidate in (Path(parent_file), path.parent / name):
        try:
            return session_id_of(candidate)
        except (NoSessionError, OSError):
            continue
    return name.removesuffix(".jsonl").split("_", 1)[-1]


def _id_without_header(path: Path) -> str | None:
    with _as_utf8(path) as file:
        if remains := _ID_IN_HEADER.search(file.readline(_LANDMARK_BYTES)):
            return remains[1].decode()
    return named[1] if (named := _PI_FILE_NAME.fullmatch(path.name)) else None


class SessionFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self._line = 1
        self._landmarks = (b"", b"")

    def size(self) -> int:
        with _as_utf8(self.path) as file:
            return file.seek(0, io.SEEK_END)

    def was_rewritten(self) -> bool:
        """Whether it did more than grow since the last reading."""
        with _as_utf8(self.path) as file:
            return self._landmarks != self._read_landmarks(file)

    def read(self, upto: int = 2**63, *, whole_lines_only: bool = False) -> Iterator[Found]:
        """Up to that offset. A `whole_lines_only` reader leaves a torn last line for the next time."""
        with _as_utf8(self.path) as file:
            file.seek(self.offset)
            while self.offset < upto and (line := _next_line(file, upto)):
                items = line.items()
                if whole_lines_only and not line.is_whole:
                    items = iter(peeked := list(items))
                    if any(isinstance(item, Damage) for item in peeked):
                        break
                yield from (Found(self._line, item) for item in items)
                self.offset, self._line = file.tell(), self._line + line.is_whole
                del line, items  # Before the next one takes as much memory.
            self._landmarks = self._read_landmarks(file)

    def _read_landmarks(self, file: IO[bytes]) -> tuple[bytes, bytes]:
        length = min(self.offset, _LANDMARK_BYTES)
        file.seek(0)
        first = file.read(length)
        file.seek(self.offset - length)
        return first, file.read(length)


class _Line(Struct):
    text: bytearray | None  # None if it is too long.
    is_whole: bool = False
    had_zeros: bool = False

    def items(self) -> Iterator[Header | Entry | Damage]:
        if self.text is None:
            return iter([Damage(f"it is longer than {MAX_LINE_BYTES // 2**20} MB")])
        if self.had_zeros and (not self.text or self.text.isspace()):
            return iter([Damage("it holds only NUL bytes")])
        return read_line(self.text)


def _next_line(file: IO[bytes], upto: int) -> _Line | None:
    line, start = _Line(bytearray()), file.tell()
    while not line.is_whole and (chunk := file.readline(min(_CHUNK, upto - file.tell()))):
        line.is_whole = chunk.endswith(b"\n")
        if b"\0" in chunk:  # What a power cut leaves, at any length.
            chunk, line.had_zeros = chunk.replace(b"\0", b""), True
        if line.text is None or len(line.text) + len(chunk) > MAX_LINE_BYTES:
            line.text = None
        else:
            line.text += chunk
    return line if file.tell() > start else None


def _as_utf8(path: Path) -> IO[bytes]:
    """Pi writes UTF-8, which is read in place. A copy that was saved as UTF-16 is decoded whole."""
    with path.open("rb") as file:
        start = file.read(4)
    encoding = json.detect_encoding(start if any(start) else b"")  # A power cut's NULs are no UTF-32.
    if encoding.startswith("utf-8"):
        return path.open("rb")
    return io.BytesIO(path.read_bytes().decode(encoding, "replace").encode())
