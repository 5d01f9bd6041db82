import random
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_dogged.domain.check_output.reader import BLOCK_BYTES, OutputReader
from pi_dogged.domain.sanitize.plain import plain

CUT = re.compile(r"\[… ([\d,]+) lines? cut …\]")


def steps(count, start=0):
    return "".join(f"step {number} is over\n" for number in range(start, start + count))


@pytest.mark.parametrize(
    ("output", "excerpt"),
    [
        (b"", ""),
        (b"\x1b[31mone\x1b[0m\r\n\r\n  two\r\n", "one\n\n  two"),
        (b"bad \xff\0byte", "bad \ufffdbyte"),
        (b"x" * 2_000, "x" * 2_000),
        (b"\r 45% [==>  ]" * 50_000 + b"\rdone\nbye\n", "done\nbye"),
    ],
    ids=["empty", "colour and CRLF", "invalid UTF-8", "exactly full", "long progress bar"],
)
def test_output_that_fits_once_clean_is_given_whole(digest, output, excerpt):
    assert digest(output).excerpt == excerpt


@pytest.mark.parametrize("count", [300, 5_000, 60_000])
def test_marks_account_for_every_line_that_was_cut(digest, count):
    excerpt = digest(steps(count) + "error: no basket\n" + steps(count, start=count + 1)).excerpt

    position = 0
    for row in excerpt.split("\n"):
        if cut := CUT.fullmatch(row):
            position += int(cut[1].replace(",", ""))
        else:
            assert row == ("error: no basket" if position == count else f"step {position} is over")
            position += 1
    assert position == 2 * count + 1
    assert "error: no basket" in excerpt


def test_with_no_error_in_sight_both_ends_are_shown(digest):
    head, _, tail = CUT.split(digest(steps(50_000)).excerpt)

    assert head.startswith(steps(40))
    assert tail.endswith(steps(40, start=49_960).rstrip())


@pytest.mark.parametrize("shift", [-30, -20, 0, 10])
def test_context_is_kept_across_a_block_boundary(digest, shift):
    filler = ".......\n" * ((2 * BLOCK_BYTES + shift) // 8)
    error = "in checkout:\nerror: no basket\n  at pay()\n"

    assert error in digest(filler + error + filler * 2).excerpt


@pytest.mark.parametrize("words", [200, 20_000, 300_000])
def test_a_long_line_keeps_the_part_that_names_the_error(digest, words):
    filler = "lorem ipsum " * words

    assert "TypeError: basket is null" in digest(f"{filler}TypeError: basket is null {filler}").excerpt


def test_a_long_line_deep_in_the_output_keeps_its_error(digest):
    filler = "lorem ipsum " * 900
    output = f"{steps(30_000)}{filler}TypeError: basket is null {filler}\n{steps(30_000)}"

    assert "TypeError: basket is null" in digest(output).excerpt


@pytest.mark.parametrize("separator", [" ", '","'])
def test_tokens_are_shown_whole_or_not_at_all(digest, separator):
    token = "key-" + "A1b2" * 10
    excerpt = digest("error: rejected " + separator.join([token] * 200)).excerpt

    assert token in excerpt
    assert not re.search("key|A|b", excerpt.replace(token, ""))


def test_a_lone_long_line_has_the_page_to_itself(digest):
    excerpt = digest("first " + "word " * 1_000 + "last").excerpt

    assert re.fullmatch("first( word){200,} …( word){50,} last", excerpt)


def test_one_endless_token_still_shows_its_start(digest):
    assert digest("x" * 1_000_000).excerpt.startswith("x" * 100)


@pytest.mark.parametrize(
    "unit",
    [
        b"y\n",
        b"x",
        b"error\n",
        b"error: retrying\n",
        b"\x1b[32mok\x1b[0m\n",
        random.Random(1).randbytes(250_000),
    ],
    ids=["yes", "one line", "error", "error with a message", "colour", "random"],
)
def test_an_error_buried_in_a_flood_is_found_in_bounded_memory(unit):
    chunk = unit * (256_000 // len(unit))
    reader = OutputReader()

    tracemalloc.start()
    for piece in [chunk] * 50 + [b"\nshop.c:3:1: error: no basket\n"] + [chunk] * 50:
        reader.feed(piece)
    excerpt = reader.finish().excerpt
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert "shop.c:3:1: error: no basket" in excerpt
    assert peak < 10_000_000


PIECES = [b"\n", b"\r", b"\b", b"\x1b[31m", b"\xff", b" ", b"x", b"error: ", b"FAIL a\n", "é✖😀".encode()]
runs = st.tuples(st.sampled_from(PIECES) | st.binary(max_size=6), st.sampled_from([1, 3, 400, 30_000]))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(runs, max_size=10), st.integers(50, 300_000))
def test_any_bytes_give_one_clean_bounded_digest_however_they_are_chunked(digest, runs, chunk_size):
    output = b"".join(piece * count for piece, count in runs)
    result = digest(output)

    assert len(result.excerpt.encode()) <= 2_000
    assert plain(result.excerpt) == result.excerpt
    assert digest(output, chunk_size) == result


def test_characters_and_escapes_survive_being_fed_a_byte_at_a_time(digest):
    assert digest("\x1b[31m日本\x1b[0m\r\n語", chunk_size=1).excerpt == "日本\n語"
