"""Damaged files: all that can be read is kept, and the rest is named."""

import codecs
import json

import pytest

from pi_dogged.infra.importer import session_files
from rig.session_text import SessionText


def lines():
    return SessionText().user().reply(tokens=1).reply("error", tokens=10, error="Overloaded").reply(tokens=100).lines()


def edit(number, old, new):
    def change(given):
        assert old in given[number]
        return [line.replace(old, new) if at == number else line for at, line in enumerate(given)]

    return change


def encoded(encoding, mark=b""):
    return lambda given: [mark, b"".join(given).decode().encode(encoding)]


HARMLESS = {
    "BOM": encoded("utf-8-sig"),
    "UTF-16": encoded("utf-16"),
    "UTF-16 without a BOM": encoded("utf-16-le"),
    "UTF-16 big-endian": encoded("utf-16-be", codecs.BOM_UTF16_BE),
    "CRLF": lambda given: [line.replace(b"\n", b"\r\n") for line in given],
    "CR": lambda given: [line.replace(b"\n", b"\r") for line in given],
    "blank lines": lambda given: [b"\n \t\n" + line for line in given],
    "no last newline": edit(4, b"\n", b""),
    "trailing commas": lambda given: [line.replace(b"\n", b",\n") for line in given],
    "two on a line": edit(2, b"\n", b""),
    "NULs before an entry": edit(2, b'{"type":"message"', b"\0" * 3_000_000 + b'{"type":"message"'),
    "invalid UTF-8": edit(3, b"Overloaded", b"Over\xff\xc3loaded"),
    "lone surrogates": edit(3, b"Overloaded", rb"\ud83d \\ud83d \ude00 \ud83d\ude00"),
    "a raw tab": edit(2, b"was said", b"was\tsaid"),
    "NaN": edit(2, b"0.001", b"NaN"),
    "an absurd number": edit(2, b"0.001", b"1e999"),
    "an absurd time": edit(2, b'"2026-01-01', b'"9999-01-01'),
    "no time": edit(1, b'"2026-01-01T00:00:10Z"', b"[]"),
    "wrong types": edit(2, b'"provider":"acme","model":"m"', b'"provider":7,"model":{}'),
    "a dangling parent": edit(3, b'"parentId":"s1e2"', b'"parentId":"gone"'),
    "a circle": edit(1, b'"parentId":null', b'"parentId":"s1e4"'),
    "its own parent": edit(2, b'"parentId":"s1e1"', b'"parentId":"s1e2"'),
    "one id for two entries": edit(3, b'"id":"s1e3"', b'"id":"s1e2"'),
    "an entry without an id": edit(3, b'"id":"s1e3",', b""),
    "the header twice": lambda given: [*given, given[0]],
}

LOSSES = {
    "it is cut short": b'{"type":"message","id":"x","message":{"content":[{"type":"text","text":"hi"}\n',
    "it is not valid JSON": b"<<<<<<< HEAD\n",
    "it is no object with a type": b"[1, 2]\n",
    "it holds only NUL bytes": b"\0" * 500 + b"\n",
    "it is nested too deeply": b'{"type":"custom","data":' + b"[" * 200_000 + b"]" * 200_000 + b"}\n",
    "it repeats entry s1e1": lines()[1],
    "its start is cut short or damaged; the entry at its end is kept": b'{"type":"message","id":"x","mess',
}


@pytest.mark.parametrize("flaw", HARMLESS)
def test_a_flaw_that_hides_nothing_loses_nothing(dogged, file, flaw):
    file.write_bytes(b"".join(HARMLESS[flaw](lines())))

    told = dogged.one("import", file)

    assert [told[key] for key in ("session", "entries", "error_stops", "skipped", "added")] == ["s1", 4, 1, 0, 4]
    assert dogged.one("import", file)["added"] == 0
    (session,) = dogged.json("sessions")
    assert (session["tokens"], session["updated"]) == (111, "2026-01-01T00:00:40.000Z")
    assert dogged("replay").stdout.splitlines()[-1].split()[:4] == ["s1e1", "…", "s1e4", "4"]


@pytest.mark.parametrize("cause", LOSSES)
def test_a_line_that_is_skipped_is_named_and_the_rest_is_kept(dogged, file, cause):
    file.write_bytes(b"".join([*lines()[:2], LOSSES[cause], *lines()[2:]]))

    done = dogged("import", file, "--json")

    assert (done.exit_code, done.stderr) == (0, f"{file}:3: skipped: {cause}\n")
    assert (json.loads(done.stdout)["entries"], json.loads(done.stdout)["skipped"], dogged.tokens()) == (4, 1, 111)


def test_a_line_past_the_limit_is_passed_over(dogged, file, monkeypatch):
    monkeypatch.setattr(session_files, "MAX_LINE_BYTES", 2**20)
    SessionText().reply().add("custom", data="x" * 3_000_000).reply().save(file)

    assert dogged("import", file).stderr == f"{file}:3: skipped: it is longer than 1 MB\n"
    assert dogged.tokens() == 200


def test_a_torn_last_line_is_picked_up_once_it_is_whole(dogged, file):
    file.write_bytes(b"".join(lines())[:-30])
    assert (dogged.one("import", file)["skipped"], dogged.tokens()) == (1, 11)

    file.write_bytes(b"".join(lines()))
    assert (dogged.one("import", file)["added"], dogged.tokens()) == (1, 111)


def test_a_mended_line_is_added_and_the_session_stays_at_its_end(dogged, file):
    file.write_bytes(b"".join(edit(2, b"}}\n", b"\n")(lines())))
    dogged("import", file)
    file.write_bytes(b"".join(lines()))

    assert dogged.one("import", file)["added"] == 1
    assert (dogged.one("replay")["entry"], dogged.tokens()) == ("s1e4", 111)


def test_state_that_cannot_be_read_is_named_and_passes_nothing(dogged, file):
    SessionText().gauntlet(active=True).add("custom", customType="gauntlet-state", data={"checks": 3}).save(file)

    assert 'the state in its "gauntlet-state" entry cannot be read' in dogged("import", file).stderr
    assert dogged.one("replay")["status"] == "paused"


@pytest.mark.parametrize(
    ("name", "header", "session"),
    [
        ("a.jsonl", lines()[0][:40] + b"\n", "s1"),
        ("2026-01-01T00-00-00-000Z_0199-abc.jsonl", b"", "0199-abc"),
        ("a.jsonl", b'{"type":"session","id":"../a/b"}\n', "unnamed-s1e1"),
    ],
)
def test_a_session_without_its_header_still_gets_a_name(dogged, tmp_path, name, header, session):
    (tmp_path / name).write_bytes(b"".join([header, *lines()[1:]]))

    told = dogged.one("import", tmp_path / name)

    assert (told["session"][: len(session)], told["entries"]) == (session, 4)
    assert session_files.session_id_of(tmp_path / name) == told["session"]


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b'{"type":"user","message":{"role":"user"}}\n', b"\x89PNG\0"])
def test_what_is_no_session_fails_after_the_other_files_are_done(dogged, file, tmp_path, content):
    (tmp_path / "other").write_bytes(content)

    done = dogged("import", tmp_path / "other", tmp_path / "gone", SessionText().reply().save(file))

    assert done.exit_code == 2
    assert f"{tmp_path / 'other'} is not a Pi session file" in done.stderr
    assert f"{tmp_path / 'gone'} does not exist" in done.stderr
    assert [session["tokens"] for session in dogged.json("sessions")] == [100]
