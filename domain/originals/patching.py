"""New tests that change what other tests see, and do not undo it.

A wrong yes is cheap: the file is left out of one more run, and is doubted only if the old tests need it.
"""

import ast
import re
from collections.abc import Iterator

from pi_dogged.domain.originals import roles

_PYTHON_SETTERS = frozenset({"setattr", "delattr", "exec", "reload", "MonkeyPatch", "__setattr__", "__enter__"})
_PYTHON_HARMLESS = re.compile(r"sys\.path\.|(unittest|pytest)\.(main|importorskip)|(print|main|sys\.exit)\Z")
_JS_LOADED = re.compile(r"^(?:const|let|var) +(\w+) *= *(?:require|await import)\(|^import +(?:\* +as +)?(\w+)", re.M)
_JS_SHARED = r"require\([^()]*\)|require|global(?:This)?|\w+\.prototype"
_GO_ASSIGNED = re.compile(r"(?m)(?:^|[{;])\s*(\w+)(?:\.\w+|\[[^\]\n]*\])* = ")


def patches(path: str, text: str) -> bool:
    match roles.language_of(path):
        case "python":
            try:
                return _python_patches(ast.parse(text))
            except (SyntaxError, ValueError, RecursionError):
                return True  # It may be for a newer Python.
        case "js":
            shared = "|".join([_JS_SHARED, *("".join(names) for names in _JS_LOADED.findall(text))])
            assigned = rf"(?<![\w.])(?:{shared})(?:\.\w+|\[.*\])+ *=(?!=)"
            given = rf"\b(?:Object\.(?:assign|defineProperty)|sinon\.(?:stub|replace))\(\s*(?:{shared})"
            return bool(re.search(f"{assigned}|{given}", text))
        case "go":
            is_own = r"\b{0}\b[\w, ]*:=|\bvar [\w, ]*\b{0}\b"
            assigned_names = set(_GO_ASSIGNED.findall(text)) - {"_"}
            return "\nvar _ = " in text or any(not re.search(is_own.format(name), text) for name in assigned_names)
    return False


def _python_patches(module: ast.Module) -> bool:
    nodes = list(ast.walk(module))
    shared = {(each.asname or each.name).partition(".")[0] for each in nodes if isinstance(each, ast.alias)}
    on_import = list(_on_import(module))
    shared |= {
        n.id for each in on_import if isinstance(each, ast.Assign) for n in each.targets if isinstance(n, ast.Name)
    }
    calls = (each.value for each in on_import if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call))
    return (
        "pytest_plugins" in shared
        or any(not _PYTHON_HARMLESS.match(ast.unparse(call.func)) for call in calls)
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
            return name in _PYTHON_SETTERS
        case ast.keyword(arg="scope", value=ast.Constant(value="session" | "package")):
            return True
    return False
