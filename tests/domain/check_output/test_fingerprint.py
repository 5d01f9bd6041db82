import re

import pytest


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("===== 1 failed in 9.12s =====", "== 1 failed in 65.20s (0:01:05) =="),
        ("✖ pays (2.18ms)", "✖ pays (1.2s)"),
        ("✓ pays", "✓ pays (12 ms)"),
        ("  duration_ms: 3.5", "  duration_ms: 112.25"),
        ("Finished in 59 seconds", "Finished in 1 minute 2.5 seconds"),
        ("real\t0m1.002s", "real\t1m11.950s"),
        ("Time:        1.5 s", "Time:        12.25 s"),
        ("2026-01-05T10:00:00.123Z down", "2026-02-11T23:59:01.9Z down"),
        ("[9:59:59 AM] down", "[12:00:01 PM] down"),
        ("Mon Jan  5 10:00:00 UTC 2026", "Tue Feb 10 11:30:00 UTC 2026"),
        ("Mon, 05 Jan 2026 10:00:00 GMT", "Tue, 10 Feb 2026 11:30:00 GMT"),
        ("[00:03<00:00, 31.5it/s] 2 MB/s", "[01:10<00:00, 1.2it/s] 950 kB/s"),
        ("<Cart object at 0x7fba519a2d40>", "<Cart object at 0x7f0011aa22bb>"),
        ("thread 'pay' (9706) panicked", "thread 'pay' (10233) panicked"),
        ("(node:12) pid=12 ==12==ERROR", "(node:345) pid=345 ==345==ERROR"),
        ("/tmp/pytest-of-me/pytest-9/test_a0/x", "/tmp/pytest-of-me/pytest-10/test_a0/x"),
        ("/tmp/tmpa1b2c3_d/x /tmp/ccAb12Cd.o", "/tmp/tmpzz99yy88/x /tmp/ccZZ9y8x.o"),
        ("/tmp/tmp.Ab3dE6gH9j /tmp/shop-Xy12Zq/a", "/tmp/tmp.zzzzzzzzzz /tmp/shop-00aaBB/a"),
        ("\x1b[31mred\x1b[0m\r\n", "5%\rred\n"),
    ],
)
def test_run_to_run_noise_makes_no_difference(digest, first, second):
    assert digest(first).fingerprint == digest(second).fingerprint


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("3 failed in 0.1s", "2 failed in 0.1s"),
        ("3 skipped", "4 skipped"),
        ("assert 1.5 == 2", "assert 1.25 == 2"),
        ("expected 0xdeadbeef", "expected 0xfeedface"),
        ("shop.c:12:34:56 bad", "shop.c:13:34:56 bad"),
        ("KeyError: 'a'", "KeyError: 'b'"),
        ("no user 12", "no user 13"),
        ("/tmp/config.json is missing", "/tmp/prices.json is missing"),
        ("/tmp/tmpa1b2c3_d/a.txt", "/tmp/tmpa1b2c3_d/b.txt"),
        ("", "x"),
    ],
)
def test_counts_values_and_messages_make_a_difference(digest, first, second):
    assert digest(first).fingerprint != digest(second).fingerprint


def long_run(took="1ms", middle="error: 1 is not 2", end="1 failed"):
    half = "".join(f"step {number} of the nightly batch is over ({took})\n" for number in range(25_000))
    return f"{half}{middle}\n{half}{end}\n"


def test_a_long_output_is_judged_by_its_errors_and_its_end_but_not_its_timings(digest):
    usual = digest(long_run()).fingerprint

    assert digest(long_run(took="1234.567ms")).fingerprint == usual
    assert digest(long_run(middle="error: 1 is not 3")).fingerprint != usual
    assert digest(long_run(end="2 failed")).fingerprint != usual


def test_it_is_twelve_hex_digits(digest):
    assert re.fullmatch("[0-9a-f]{12}", digest("").fingerprint)
