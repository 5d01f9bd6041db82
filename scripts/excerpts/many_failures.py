"""Stores what real tools print for a project with many faults, in each of their usual formats.

Usage: python scripts/excerpts/many_failures.py
Needs pytest, mypy, ruff, tsc, eslint, gcc and cargo on PATH.
"""

from cases import MANY_FAILURES, Case, store_cases
from generate import output_of
from projects import Project

_NAMES = [f"{thing}_{part}" for thing in ("cart", "tax", "order") for part in "abcdefghijklmnopqr"]


def _files(pattern: str, faults: tuple[str, ...], prelude: str = "") -> dict[str, str]:
    """Three files, in which the faults take turns. `NAME` in a fault becomes a name of its own."""
    parts = [faults[index % len(faults)].replace("NAME", name) for index, name in enumerate(_NAMES)]
    return {pattern.format(index): prelude + "\n".join(parts[index * 18 : index * 18 + 18]) for index in range(3)}


_LINT = _files(
    "shop/part{}.py",
    (
        "def NAME():\n    return missing_NAME\n\n",
        "def NAME():\n    unused_NAME = 1\n\n",
        "def NAME():\n    return f'a'\n\n",
    ),
)
_TYPES = _files(
    "shop/part{}.py",
    ("def NAME() -> int:\n    return 'free'\n", "NAME = len(1, 2)[0:0] if False else 'a'.NAME\n", "NAME = int([1])\n"),
)
_TESTS = _files(
    "test_part{}.py",
    (
        "def test_NAME():\n    total = sum([1, 2])\n    assert total == 4\n",
        "def test_NAME():\n    assert price('NAME') == 1\n",
        "def test_NAME():\n    assert {'sku': 'NAME', 'tax': 19} == {'sku': 'NAME', 'tax': 20}\n",
    ),
    "def price(sku):\n    return {}[sku]\n\n",
)
_TYPESCRIPT = _files(
    "src/part{}.ts",
    (
        "export const NAME: number = 'free';",
        "export const NAME = missing_NAME;",
        "export const NAME: (a: number) => void = (a: string) => {};",
    ),
) | {"tsconfig.json": '{"compilerOptions": {"strict": true}}'}
_JAVASCRIPT = _files("src/part{}.js", ("const NAME = 1;", "missing_NAME();", "export const NAME = Math.PI == 3;")) | {
    "eslint.config.mjs": "export default [{ rules: { 'no-unused-vars': 2, 'no-undef': 2, eqeqeq: 2 } }];"
}
_RUST = _files(
    "src/part{}.rs",
    (
        'pub fn NAME() -> u32 {\n    "free"\n}\n',
        "pub fn NAME() -> u32 {\n    missing_NAME\n}\n",
        "pub fn NAME(a: String) -> String {\n    drop(a);\n    a\n}\n",
    ),
) | {
    "src/lib.rs": "pub mod part0;\npub mod part1;\npub mod part2;\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
}
_C = _files("part{}.c", ("int NAME(void) {\n  return missing_NAME;\n}\n", "int NAME(int a) {\n  return a.size;\n}\n"))

COMMANDS = {
    "ruff check --select F .": _LINT,
    "ruff check --select F --output-format concise .": _LINT,
    "ruff check --select F --output-format grouped .": _LINT,
    "mypy shop": _TYPES,
    "mypy --pretty shop": _TYPES,
    "pytest": _TESTS,
    "pytest -q --tb=short": _TESTS,
    "tsc": _TYPESCRIPT,
    "tsc --pretty": _TYPESCRIPT,
    "eslint src": _JAVASCRIPT,
    "cargo build --offline": _RUST,
    "cargo build --offline --message-format short": _RUST,
    "gcc -c *.c": _C,
}

if __name__ == "__main__":
    outputs = {command: output_of(Project(command, files), colour=False)[1] for command, files in COMMANDS.items()}
    store_cases(
        [Case(command.split()[0], "many", command, "", False, output) for command, output in outputs.items()],
        MANY_FAILURES,
    )
