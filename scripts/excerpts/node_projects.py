"""Broken projects for node --test and tsc."""

from projects import Fault, Plan, Project, Tool, numbered, passing_names

_PRELUDE = """\
const { test } = require('node:test');
const assert = require('node:assert/strict');
const through = (layers, action) => (layers ? through(layers - 1, action) : action());
function chatter(number) {
  console.error(`2026-01-05T10:00:00Z ERROR connection ${number} failed, retrying`);
  if (number % 40 === 0) console.error(new Error(`attempt ${number} timed out`));
  if (number % 50 === 0) process.emitWarning(`errorMode ${number} is deprecated`);
}
"""


def _node_test(plan: Plan) -> Project:
    names = [name.replace("_", " ") for name in passing_names(150)]
    noise = [f"test('{name}', () => chatter({index}));" for index, name in enumerate(names)]
    later = [f"test('later {index}', () => assert.equal('a', 'b{index}'));" for index in range(6)]
    faulty = f"test('checkout', {{ timeout: 300 }}, async () => {{ {plan.fault.code} }});"
    return Project(
        f"node --test --test-reporter={'tap' if plan.position == 'middle' else 'spec'}",
        {"shop.test.js": _PRELUDE + "\n".join(plan.among(noise, faulty, later))},
    )


def _tsc(plan: Plan) -> Project:
    noise = [f"export const {name} = 1;\n" for name in passing_names(80)]
    later = [f"export const later{index}: symbol = {index};\n" for index in range(25)]
    files = numbered("src/error_handler_{}.ts", plan.among(noise, f"{plan.fault.code}\nexport {{}};\n", later))
    flags = {"early": "--listFiles", "middle": "--explainFiles", "late": "--listEmittedFiles"}[plan.position]
    return Project(
        f"tsc {flags} --pretty {str(plan.colour).lower()}",
        files | {"tsconfig.json": '{"compilerOptions": {"strict": true}}'},
    )


_NODE_FAULTS = (
    Fault("wrong-sum", "assert.equal(7 + 9, 21)", "16 !== 21"),
    Fault("deep-undefined", "through(20, () => undefined.price)", "Cannot read properties of undefined"),
    Fault("rejection", "await Promise.reject(new RangeError('basket is too heavy'))", "basket is too heavy"),
    Fault("objects-differ", "assert.deepEqual({ a: 1, tax: 19 }, { a: 1, tax: 20 })", "tax: 19"),
    Fault("missing-module", "require('./payments')", "Cannot find module './payments'"),
    Fault("undefined-name", "basket.add(1)", "basket is not defined"),
    Fault("timeout", "await new Promise((done) => setTimeout(done, 900))", "test timed out after 300ms"),
    Fault("syntax", "const total = ;", "SyntaxError: Unexpected token"),
    Fault("did-not-throw", "assert.throws(() => 1)", "Missing expected exception"),
)
_TSC_FAULTS = (
    Fault("assignment", "const price: number = 'free';", "Type 'string' is not assignable to type 'number'"),
    Fault("undefined-name", "basket.add(1);", "Cannot find name 'basket'"),
    Fault("missing-module", "import { pay } from './payments';", "Cannot find module './payments'"),
    Fault("argument-count", "function pay(cents: number) {}\npay();", "Expected 1 arguments, but got 0"),
    Fault("property", "'text'.push(1);", "Property 'push' does not exist"),
    Fault("undefined-value", "function size(text?: string) { return text.length; }", "possibly 'undefined'"),
    Fault("syntax", "const total = ;", "Expression expected"),
    Fault("implicit-any", "function pay(cents) {}", "implicitly has an 'any' type"),
    Fault("missing-field", "const item: { sku: string } = {};", "Property 'sku' is missing"),
)

TOOLS = (Tool("node --test", _node_test, _NODE_FAULTS), Tool("tsc", _tsc, _TSC_FAULTS))
