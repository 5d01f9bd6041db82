"""Fuzzing."""

import copy
import itertools
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pi_dogged.domain.pi_session.entries import Entry
from pi_dogged.infra.importer.session_files import SessionFile
from rig.session_text import SessionText

SAMPLE = SessionText().user().gauntlet(active=True, code=1).reply("error", error="429").tool().reply()
WHOLE = b"".join(SAMPLE.lines())
SCRAPS = st.binary(max_size=8) | st.sampled_from(
    [b"\0", b"\n", b'"', b"\\", b"}{", rb"\ud83d", b'{"type":', b"9" * 5000]
)
CUTS = st.lists(st.tuples(st.integers(0, len(WHOLE)), st.integers(0, 200), SCRAPS), max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
    | st.sampled_from([10**30, -(2**63), "s1e1", "s1e4", "session", "0001-01-01T00:00+14:00"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["total", "role", "code"]), inner),
    max_leaves=3,
)  # fmt: skip
NUMBERS = itertools.count()


def fuzzed(examples):
    return settings(max_examples=examples, suppress_health_check=list(HealthCheck))


def ids_in(file):
    return [found.item.id for found in SessionFile(file).read() if isinstance(found.item, Entry)]


def fields_of(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield value, key
            yield from fields_of(inner)


@fuzzed(200)
@given(CUTS)
def test_no_damage_costs_a_later_entry(file, cuts):
    damaged = WHOLE
    for at, length, scrap in cuts:
        damaged = damaged[:at] + scrap + damaged[at + length :]
    file.write_bytes(b"\n\n\n\n" + damaged + b"\n" + SessionText("later").user().lines()[1])

    assert ids_in(file)[-1] == "latere1"


def test_an_entry_cut_anywhere_spares_its_neighbours_on_the_line(file):
    before, cut, after = (line.rstrip() for line in SAMPLE.lines()[2:5])
    for length in range(len(cut)):
        file.write_bytes(before + cut[:length] + after)
        assert ids_in(file) == ["s1e2", "s1e4"], cut[:length]


@fuzzed(150)
@given(st.lists(st.integers(0, len(WHOLE)), max_size=6))
def test_a_file_that_grows_in_any_steps_gives_each_entry_once(file, lengths):
    reader, found = SessionFile(file), []
    for length in [*sorted(lengths), len(WHOLE)]:
        file.write_bytes(WHOLE[:length])
        assert not reader.was_rewritten()
        found += reader.read(whole_lines_only=True)

    assert found == list(SessionFile(file).read())


@fuzzed(40)
@given(st.lists(st.tuples(st.integers(0, 1000), VALUES), min_size=1, max_size=8))
def test_any_values_import_once_and_can_be_read_back(dogged, file, changes):
    text = copy.deepcopy(SAMPLE)
    session = text.header["id"] = f"fuzz{next(NUMBERS)}"
    fields = [field for entry in text.entries for field in fields_of(entry)]
    for number, value in changes:
        holder, key = fields[number % len(fields)]
        holder[key] = value

    told = json.loads(dogged("import", text.save(file), "--json").stdout)

    assert told["added"] == told["entries"]
    assert dogged.one("import", file)["added"] == 0
    assert dogged("audit", session, "-v").exit_code == dogged("replay", session).exit_code == 0
