"""Tests that live in a source file. They cannot go back without the fix, so their text is compared."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from pi_dogged.domain.events.evidence import Finding
from pi_dogged.domain.originals import roles
from pi_dogged.domain.originals.versions import Version

# A test's name, and its text in parts. Parts may be added at the end.
_Test = tuple[str, tuple[str, ...]]

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|r(#+)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\])'|\w+|\S""", re.DOTALL)
_JS_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|(["'`])(?:\\.|(?!\1)[^\\])*\1|\w+|\S""", re.DOTALL)
_RUST_ITEM = re.compile(
    r"((?:#\[(?:[^\[\]]|\[[^\]]*\])*+\]\s*+(?://.*\s*)*+)*+)"
    r"(?:pub\S* )?(?:async )?\b(?:fn|const|static|macro_rules!) (\w+)"
)
_RUST_DOC = re.compile(r"((?:^[ \t]*//[/!].*\n)+)(?:\s*#\[.*\n)*(.*)", re.MULTILINE)
_RUST_NAME = re.compile(r"\b(?:fn|struct|enum|trait|mod|type|static|macro_rules!|const(?! fn)|impl(?:<.*?>)?) (\w+)")
_FENCE = re.compile(r"```.*?```", re.DOTALL)
_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n(?![ \t]*(?:>>>|```|$)).*)*", re.MULTILINE)
_JS_TEST = re.compile(r"""\b(?:it|test)(?:\.\w+)*\(\s*(["'`])(.+?)\1""")


def reworded(paths: Sequence[str], old: Version, new: Version, failed: Collection[str]) -> list[Finding]:
    """Each failing test that is in none of these changed files as it was."""
    before = [
        (path, name, text)
        for path in (paths if failed else ())
        for name, text in _tests(path, old.text(path))
        if any(_is_named(each, path, name) for each in failed if name.rpartition(".")[2] in each)
    ]
    after = [test for path in (paths if before else ()) for test in _tests(path, new.text(path))]
    changed = (
        Finding("inline_test_changed", path, name or roles.name_of(path))
        for path, name, text in before
        if not any(other == name and now[: len(text)] == text for other, now in after)
    )
    return list(dict.fromkeys(changed))


def _is_named(failed: str, path: str, name: str) -> bool:
    file = roles.name_of(path)
    stem = roles.name_of(path.removesuffix("/mod.rs").removesuffix("/__init__.py")).partition(".")[0]
    failed = re.sub(r"\s*(\(line \d+\).*|\[.*\])$", "", failed)
    match roles.language_of(path):
        case "rust" if ".rs - " in f"{failed} ":
            place, _, item = f"{failed} ".partition(" - ")
            return place.endswith(file) and re.sub(r"<.*>", "", item).strip().rpartition("::")[2] in (
                name,
                name or stem,
            )
        case "rust":
            words = re.findall(r"\w+", failed)
            return bool(words) and words[-1] == name and (stem in ("lib", "main") or stem in words)
        case "python":
            words = re.findall(r"\w+", failed)
            wanted = name.split(".") if name else [stem]
            return stem in words and words[-len(wanted) :] == wanted
        case "js":
            return failed.endswith(name)
    return file in failed


def _tests(path: str, text: str) -> Iterator[_Test]:
    match roles.language_of(path):
        case "rust":
            yield from _rust_tests(text)
            for comment, item in _RUST_DOC.findall(text):
                named = None if comment.lstrip().startswith("//!") else _RUST_NAME.search(item)
                for block in _FENCE.findall(re.sub(r"(?m)^\s*//[/!]", "", comment)):
                    yield named[1] if named else "", ("".join(block.split()),)
        case "python":
            with suppress(SyntaxError, ValueError, RecursionError):
                yield from _python_tests(ast.parse(text), ())
        case "js" if "import.meta.vitest" in text:
            for found in _JS_TEST.finditer(text):
                yield found[2], (_up_to_its_end(_JS_TOKEN, text, found.start(), ")"),)
        case None if examples := _examples(text) or tuple(_FENCE.findall(text)):
            yield "", examples


def _rust_tests(text: str) -> Iterator[_Test]:
    """With the helpers and constants that each names: an expected value may be in one."""
    module = re.search(r"#\[cfg\(test\)\]\s*(pub )?mod \w+\s*\{", text)
    tests, helpers = [], {}
    for item in _RUST_ITEM.finditer(text if "test" in text else ""):
        if re.search(r"#\[(\w+::)*(rs)?test", item[1]):
            tests.append((item[2], _up_to_its_end(_TOKEN, text, item.start(), "};")))
        elif module and item.start() > module.start():
            helpers[item[2]] = _up_to_its_end(_TOKEN, text, item.start(), "};")
    for name, body in tests:
        yield name, (" ".join([body, *(helpers[word] for word in sorted(helpers.keys() & body.split()))]),)


def _up_to_its_end(token: re.Pattern[str], text: str, start: int, ends: str) -> str:
    """Without comments, layout or trailing commas, which a formatter may change."""
    words, depth = [], 0
    for found in token.finditer(text, start):
        if not (word := found[0]).startswith(("//", "/*")):
            words.append(word)
            depth += (word in "([{") - (word in ")]}")
            if depth == 0 and word in ends:
                break
    joined = re.sub(r", (?=[)\]}])", "", " ".join(words))
    return joined.replace("'", '"').replace("; ", "") if token is _JS_TOKEN else joined


def _python_tests(node: ast.AST, names: tuple[str, ...]) -> Iterator[_Test]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        names = (*names, node.name)
        if node.name.startswith("test"):
            yield ".".join(names), (ast.dump(node),)
    has_docstring = isinstance(node, ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    if has_docstring and (examples := _examples(ast.get_docstring(node) or "")):  # type: ignore[arg-type]
        yield ".".join(names), examples
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield from _python_tests(child, names)


def _examples(text: str) -> tuple[str, ...]:
    return tuple(" ".join(example.split()) for example in _EXAMPLE.findall(text))
