"""Broken projects for pytest, unittest, mypy and ruff."""

from projects import Fault, Plan, Project, Tool, numbered, passing_names

_SHOP = """\
import json, logging, warnings

class OutOfStock(Exception):
    pass

def total(prices):
    return sum(prices[1:])

def reserve(item):
    raise OutOfStock(f"no {item} left")

def through(layers, action):
    return action() if layers == 0 else through_again(layers - 1, action)

def through_again(layers, action):
    return through(layers, action)

def load(text):
    try:
        return json.loads(text)
    except ValueError as error:
        raise RuntimeError("settings are unreadable") from error

def chatter(number):
    warnings.warn(f"error_mode {number} is deprecated", DeprecationWarning)
    logging.error("connection %d failed, retrying", number)
    if number % 40 == 0:
        try:
            raise TimeoutError(f"attempt {number} timed out")
        except TimeoutError:
            logging.exception("recovered")
"""


def _bodies(plan: Plan, later_failure: str) -> list[tuple[str, str]]:
    noise = [f"{name}:shop.chatter({index})" for index, name in enumerate(passing_names(150))]
    later = [f"later_{index}:{later_failure.format(index)}" for index in range(6)]
    parts = [part.partition(":") for part in plan.among(noise, f"checkout:{plan.fault.code}", later)]
    return [(f"test_{index:03}_{name}", body) for index, (name, _, body) in enumerate(parts)]


def _pytest(plan: Plan) -> Project:
    bodies = _bodies(plan, "assert len('abc') == 1{}")
    tests = "".join(f"def {name}():\n    {body}\n\n" for name, body in bodies)
    flags = {"early": "-v", "middle": "-v -o log_cli=true", "late": "-rA"}[plan.position]
    return Project(
        f"pytest {flags} --color={'yes' if plan.colour else 'no'}",
        {"shop.py": _SHOP, "test_shop.py": f"import pytest, shop\n\n{tests}"},
    )


def _unittest(plan: Plan) -> Project:
    bodies = _bodies(plan, "self.assertEqual(len('abc'), 1{})")
    tests = "".join(f"    def {name}(self):\n        {body}\n\n" for name, body in bodies)
    return Project(
        f"python -m unittest {'' if plan.position == 'late' else '-v'}",
        {
            "shop.py": _SHOP,
            "test_shop.py": f"import shop, unittest\n\nclass Shop(unittest.TestCase):\n{tests}",
        },
    )


def _mypy(plan: Plan) -> Project:
    noise = [f"def {name}(error: int) -> None:\n    reveal_type(error)\n" for name in passing_names(90)]
    later = [f"later_{index}: bytes = {index}\n" for index in range(25)]
    flags = "--pretty --show-error-context" if plan.position == "middle" else ""
    source = "\n".join(plan.among(noise, plan.fault.code, later))
    return Project(f"mypy --strict {flags} shop.py", {"shop.py": source})


def _ruff(plan: Plan) -> Project:
    noise = [f"def {name}():\n    return 1\n" for name in passing_names(60)]
    later = [f"later_{index} = f'text'\n" for index in range(20)]
    style = {"early": "full", "middle": "concise", "late": "grouped"}[plan.position]
    return Project(
        f"ruff check --verbose --no-cache --select E,F,B --output-format {style}",
        numbered("module_{}.py", plan.among(noise, plan.fault.code + "\n", later)),
    )


_PYTEST_FAULTS = (
    Fault("wrong-sum", "assert shop.total([5, 7, 9]) == 21", "assert 16 == 21"),
    Fault("deep-key-error", "shop.through(12, lambda: {}['currency'])", "KeyError: 'currency'"),
    Fault("own-exception", "shop.through(5, lambda: shop.reserve('tea'))", "OutOfStock: no tea left"),
    Fault("chained", "shop.load('{oops')", "JSONDecodeError: Expecting property name"),
    Fault("missing-module", "import payments", "No module named 'payments'"),
    Fault("did-not-raise", "with pytest.raises(KeyError): shop.total([])", "DID NOT RAISE"),
    Fault("syntax", "total = (1 +", "SyntaxError"),
    Fault("dict-differs", "assert dict(a=1, tax=19) == dict(a=1, tax=20)", "{'tax': 19} != {'tax': 20}"),
    Fault("recursion", "shop.through(-1, print)", "RecursionError: maximum recursion depth"),
)
_UNITTEST_FAULTS = (
    Fault("wrong-sum", "self.assertEqual(shop.total([5, 7, 9]), 21)", "16 != 21"),
    Fault("deep-division", "shop.through(25, lambda: 1 / 0)", "ZeroDivisionError"),
    Fault("missing-attribute", "shop.through(8, lambda: shop.discount)", "has no attribute 'discount'"),
    Fault("own-exception", "shop.reserve('tea')", "OutOfStock: no tea left"),
    Fault("chained", "shop.load('{oops')", "JSONDecodeError: Expecting property name"),
    Fault("lists-differ", "self.assertEqual(list(range(80)), list(range(1, 81)))", "Lists differ"),
    Fault("not-raised", "self.assertRaises(KeyError, shop.total, [])", "KeyError not raised"),
    Fault("syntax", "total = (1 +", "SyntaxError"),
    Fault("missing-file", "open('prices.csv')", "No such file or directory: 'prices.csv'"),
)
_MYPY_FAULTS = (
    Fault("return-type", "def price() -> int:\n    return 'free'", "Incompatible return value type"),
    Fault("undefined-name", "print(basket)", 'Name "basket" is not defined'),
    Fault("argument-type", "def pay(cents: int) -> None: ...\npay('ten')", 'Argument 1 to "pay"'),
    Fault("missing-module", "import payments", "Cannot find implementation"),
    Fault("optional", "def name(text: str | None) -> str:\n    return text.upper()", 'Item "None" of'),
    Fault("no-annotation", "def pay(cents):\n    pass", "Function is missing a type annotation"),
    Fault("attribute", "'text'.push(1)", '"str" has no attribute "push"'),
    Fault("operand", "print(1 + 'one')", "Unsupported operand types for +"),
    Fault("overload", "range('ten')", 'No overload variant of "range"'),
)
_RUFF_FAULTS = (
    Fault("undefined-name", "print(basket)", "Undefined name `basket`"),
    Fault("unused-import", "import decimal", "`decimal` imported but unused"),
    Fault("mutable-default", "def add(items=[]):\n    return items", "Do not use mutable data structures"),
    Fault("bare-except", "try:\n    print()\nexcept:\n    pass", "Do not use bare `except`"),
    Fault("syntax", "def pay(:\n    pass", "Expected a parameter"),
    Fault("unused-variable", "def pay():\n    fee = 1", "Local variable `fee` is assigned"),
    Fault("long-line", f"words = '{'word ' * 200}'", "Line too long"),
    Fault("none-comparison", "print(len == None)", "Comparison to `None`"),
    Fault("repeated-key", "rates = {'vat': 1, 'vat': 2}", "repeated"),
)

TOOLS = (
    Tool("pytest", _pytest, _PYTEST_FAULTS),
    Tool("unittest", _unittest, _UNITTEST_FAULTS),
    Tool("mypy", _mypy, _MYPY_FAULTS),
    Tool("ruff", _ruff, _RUFF_FAULTS),
)
