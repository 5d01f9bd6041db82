"""The stored test set: real outputs of failing tools, each with the text that names its cause."""

import lzma
from pathlib import Path

import msgspec

STORE = Path(__file__).resolve().parents[2] / "tests/fixtures/outputs/cases.jsonl.xz"


class Case(msgspec.Struct, frozen=True):
    tool: str
    name: str
    command: str
    cause: str
    held_out: bool
    output: str


def load_cases() -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines(lzma.decompress(STORE.read_bytes()))


def store_cases(cases: list[Case]) -> None:
    STORE.write_bytes(lzma.compress(msgspec.json.Encoder().encode_lines(cases)))
