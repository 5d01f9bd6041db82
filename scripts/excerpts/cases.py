"""The stored test set: real outputs of failing tools, each with the text that names its cause."""

import lzma
from pathlib import Path

import msgspec

STORE = Path(__file__).resolve().parents[2] / "tests/fixtures/outputs/cases.jsonl.xz"
MANY_FAILURES = STORE.with_name("many-failures.jsonl.xz")


class Case(msgspec.Struct, frozen=True):
    tool: str
    name: str
    command: str
    cause: str
    held_out: bool
    output: str


def load_cases(store: Path = STORE) -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines(lzma.decompress(store.read_bytes()))


def store_cases(cases: list[Case], store: Path = STORE) -> None:
    store.write_bytes(lzma.compress(msgspec.json.Encoder().encode_lines(cases)))
