"""Tools outside the stored test set. These outputs imitate their formats and are not recordings."""

from itertools import islice, product

import pytest

# For each tool: a harmless line to repeat, the failure, and what the excerpt must show of it.
OUTPUTS = {
    "go test": (
        "=== RUN   TestError{0}\n    shop_test.go:9: opened {0} store\n--- PASS: TestError{0} (0.00s)",
        "=== RUN   TestTotal\n    shop_test.go:41: got 16, want 21\n--- FAIL: TestTotal (0.00s)",
        ["got 16, want 21", "--- FAIL: TestTotal"],
    ),
    "go build": (
        "go: downloading {0}/errors v1.0.0",
        "./shop.go:7:2: undefined: basket",
        ["undefined: basket"],
    ),
    "jest": (
        "PASS src/{0}.test.js\n  ✓ throws Error: {0} (2 ms)",
        "FAIL src/shop.test.js\n  ● shop › adds\n\n    expect(received).toBe(expected)\n\n"  # noqa: RUF001
        "    Expected: 21\n    Received: 16\n\n    > 4 |   expect(total()).toBe(21);",
        ["adds", "Expected: 21", "Received: 16"],
    ),
    "vitest": (
        " ✓ src/{0}-error.test.ts (3 tests) 2ms",
        " FAIL  src/shop.test.ts > adds\nAssertionError: expected 16 to be 21",
        ["shop.test.ts > adds", "expected 16 to be 21"],
    ),
    "eslint": (
        "/app/{0}.js\n  1:7  warning  'error' is never used  no-unused-vars\n",
        "/app/shop.js\n" + "  1:1  warning  Unexpected console  no-console\n" * 6 + "  9:3  error  'a' is not defined",
        ["/app/shop.js", "'a' is not defined"],
    ),
    "maven": (
        "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0 -- in shop.{0}Test",
        "[ERROR] shop.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\n"
        "org.opentest4j.AssertionFailedError: expected: <21> but was: <16>",
        ["CartTest.adds", "expected: <21> but was: <16>"],
    ),
    "rspec": (
        "  raises an error for {0}",
        "  1) Cart adds\n     Failure/Error: expect(total).to eq(21)\n\n       expected: 21\n            got: 16",
        ["1) Cart adds", "expected: 21", "got: 16"],
    ),
    "shell": ("+ cp {0} out/", "./ship.sh: line 9: rsync: command not found", ["rsync: command not found"]),
    "lone ERROR": ("copied {0}", "ERROR: disk is full", ["ERROR: disk is full"]),
    "lone FAIL": ("checked {0}", "FAIL", ["\nFAIL\n"]),
    "lone log line": ("10:00:00 INFO sent {0}", "10:00:01 ERROR queue is gone", ["queue is gone"]),
    "among logged errors": ("10:00:00 ERROR retry of {0} failed", "ERROR: disk is full", ["disk is full"]),
    "among printed errors": (
        "Error: {0} was refused\n✔ rejects {0}",
        "✖ adds\n  AssertionError: 16 is not 21",
        ["✖ adds", "16 is not 21"],
    ),
    "prose": ("copied {0}", "could not reach the database", ["could not reach the database"]),
}


@pytest.mark.parametrize("count", [100, 15_000])
@pytest.mark.parametrize("tool", OUTPUTS)
def test_a_failure_amid_harmless_lines_is_shown(digest, tool, count):
    harmless, failure, wanted = OUTPUTS[tool]
    names = islice(product("bcdghjkmpqvwxz", repeat=4), count)
    noise = "".join(harmless.format("".join(name)) + "\n" for name in names)

    excerpt = digest(f"{noise}{failure}\n{noise}closing words\n").excerpt

    assert [text for text in wanted if text not in excerpt] == []
    assert excerpt.endswith("closing words")
