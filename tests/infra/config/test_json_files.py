import os

import pytest

from pi_dogged.infra.config.json_files import BadFileError, read_object, set_switch

CLEAN = '{\n  "a": "é // no comment",\n  "b": [1, 2]\n}\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.json"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("2]", "2,], /* C:\\dir's */").replace("{", '// "top\n{').encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF and blank lines", "comments and trailing commas"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(file, data):
    file.write_bytes(data)
    assert read_object(file) == {"a": "é // no comment", "b": [1, 2]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{\n"a": 1\n"b": 2}', "line 3"),
        (b'{"a": 1, "a": 2}', 'the key "a" appears twice'),
        (b'{\n"t": "grep \\d"}', "line 2: \\d is no escape"),
        (b'{\n"a": "\xe9"}', "line 2 is not UTF-8"),
        (b'{"a": "\\ud83d"}', "surrogate"),
        (b"[1]", "must hold a JSON object"),
        (b"[" * 100_000, "not valid JSON"),
        (b" " * 300_000, "over the limit of 256 KB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_the_cause_and_never_overwritten(file, data, cause):
    file.write_bytes(data)
    with pytest.raises(BadFileError) as raised:
        set_switch(file, "enabled", False)
    assert str(file) in str(raised.value)
    assert cause in str(raised.value)
    assert file.read_bytes() == data


def test_a_pipe_in_the_files_place_does_not_hang(file):
    os.mkfifo(file)
    with pytest.raises(BadFileError, match="not a regular file"):
        read_object(file)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "enabled": false\n}\n'),
        ('{"enabled":true /* mine */}', '{"enabled":false /* mine */}'),
        ('{"x": {"enabled": true}}', '{\n  "enabled": false,"x": {"enabled": true}}'),
    ],
)
def test_a_switch_changes_only_its_own_key_even_through_a_link(file, before, after):
    real = file.with_name("dotfiles.json")
    real.write_text(before)
    file.symlink_to(real)
    set_switch(file, "enabled", False)
    assert (file.is_symlink(), real.read_text()) == (True, after)
