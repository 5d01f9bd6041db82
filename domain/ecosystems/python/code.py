"""What Python code does to a run of the tests."""

import ast
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from pi_dogged.domain.ecosystems.ecosystem import InlineTest
from pi_dogged.domain.files.versions import Version

_SETTERS = frozenset({"setattr", "delattr", "exec", "reload", "MonkeyPatch", "__setattr__", "__enter__"})
_HARMLESS = r"sys\.path\.|(unittest|pytest)\.(main|importorskip)|(print|main|sys\.exit)\Z"
_UNPARSABLE = (SyntaxError, ValueError, RecursionError)


def holds_only_tests(text: str) -> bool:
    definitions = re.findall(r"(?m)^(@[\w.]*fixture.*\n)?(?:async )?(?:def|class) ([a-zA-Z].*)", text)
    names = [name for fixture, name in definitions if not fixture]
    return bool(names) and all(re.match(r"[tT]est|.*TestCase\)", name) for name in names) and "assert" in text


def loads_itself(path: str, old: Version, new: Version) -> bool:
    """A package runs above its tests. And pytest puts a test's folder first, so tests/calc.py hides calc.py."""
    package = path.removesuffix("__init__.py")
    has_code = package != path and re.search(r"(?m)^\s*(import|from|def|exec|__import__)\b", new.text(path))
    module = posixpath.basename(package.rstrip("/").removesuffix(".py"))
    hidden = (f"{top}{module}{end}" for top in ("", "src/", "lib/") for end in (".py", "/__init__.py"))
    return bool(has_code and any(each.startswith(package) for each in old.paths)) or (
        not re.fullmatch(r"tests?", module) and old.has(*hidden)
    )


def patches(path: str, old: Version, new: Version) -> bool:
    """Itself, or through a new module that it imports and never uses."""
    text = new.text(path)
    imported = re.findall(r"(?m)^import ([\w.]+)", text)
    unused = [name for name in imported if len(re.findall(rf"\b{re.escape(name)}\b", text)) == 1]
    paths = [path, *(f"{top}{name.replace('.', '/')}.py" for name in unused for top in ("", "src/"))]
    try:
        return any(_module_patches(ast.parse(new.text(each))) for each in paths if not old.has(each))
    except _UNPARSABLE:
        return True  # It may be for a newer Python.


def _module_patches(module: ast.Module) -> bool:
    nodes = list(ast.walk(module))
    shared = {(each.asname or each.name).partition(".")[0] for each in nodes if isinstance(each, ast.alias)}
    on_import = list(_on_import(module))
    shared |= {
        n.id for each in on_import if isinstance(each, ast.Assign) for n in each.targets if isinstance(n, ast.Name)
    }
    calls = (each.value for each in on_import if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call))
    return (
        "pytest_plugins" in shared
        or any(not re.match(_HARMLESS, ast.unparse(call.func)) for call in calls)
        or any(_changes(node, shared) for node in nodes)
    )


def _on_import(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            yield child
            yield from _on_import(child)


def _changes(node: ast.AST, shared: set[str]) -> bool:
    match node:
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            root: ast.expr = node
            while isinstance(root, ast.Attribute | ast.Subscript):
                root = root.value
            return not isinstance(root, ast.Name) or root.id in shared
        case ast.Call(func=ast.Attribute(value=ast.Name(id="monkeypatch"))):
            return False
        case ast.Call(func=ast.Attribute(attr="start", value=patcher)):
            return "patch" in ast.unparse(patcher)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _SETTERS
        case ast.keyword(arg="scope", value=ast.Constant(value="session" | "package")):
            return True
    return False


def inline_tests(text: str) -> Iterator[InlineTest]:
    with suppress(*_UNPARSABLE):
        yield from _tests(ast.parse(text), ())


def _tests(node: ast.AST, names: tuple[str, ...]) -> Iterator[InlineTest]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        names = (*names, node.name)
        if node.name.startswith("test"):
            yield ".".join(names), (ast.dump(node),)
    has_docstring = isinstance(node, ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    if has_docstring and (found := examples(ast.get_docstring(node) or "")):  # type: ignore[arg-type]
        yield ".".join(names), found
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield from _tests(child, names)


def examples(text: str) -> tuple[str, ...]:
    """The doctests in a docstring, or in prose."""
    found = re.findall(r"(?m)^[ \t]*>>>.*(?:\n(?![ \t]*(?:>>>|```|$)).*)*", text)
    return tuple(" ".join(example.split()) for example in found)


def names_inline_test(failed: str, path: str, name: str) -> bool:
    module = posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]
    words, wanted = re.findall(r"\w+", failed), name.split(".") if name else [module]
    return module in words and words[-len(wanted) :] == wanted
