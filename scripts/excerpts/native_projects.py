"""Broken projects for gcc, make and cargo."""

from projects import Fault, Plan, Project, Tool, passing_names


def _gcc(plan: Plan) -> Project:
    noise = [f"int {name}(int error) {{ int failed; return 0; }}" for name in passing_names(50)]
    later = [f"int later_{index}(void) {{ return missing_{index}; }}" for index in range(8)]
    source = "\n".join([*plan.among(noise, plan.fault.code, later), "int main(void) { return 0; }\n"])
    colour = "always" if plan.colour else "never"
    return Project(f"gcc -Wall -Wextra -fdiagnostics-color={colour} shop.c", {"shop.c": source})


def _make(plan: Plan) -> Project:
    noise = [
        f"\techo 'int {name}(void) {{ int error; return 0; }}' | gcc -Wall -fsyntax-only -xc -"
        if index % 5
        else f"\t@echo '10:00:00 ERROR mirror {index} failed, trying the next'\n\t-@false"
        for index, name in enumerate(passing_names(60))
    ]
    recipes = plan.among(noise, plan.fault.code, ["\ttest -f report.txt"] * 3)
    rules = [f"step{index}:\n{recipe}\n" for index, recipe in enumerate(recipes)]
    goals = " ".join(f"step{index}" for index in range(len(rules)))
    return Project("make --keep-going", {"Makefile": f"all: {goals}\n" + "".join(rules)})


def _cargo(plan: Plan) -> Project:
    noise = [
        f'{name}() {{ {"let error = 1;" * (index % 5 == 0)} eprintln!("10:00:00 ERROR retry {index} failed"); }}'
        for index, name in enumerate(passing_names(120))
    ]
    later = [f"later_{index}() {{ assert_eq!(3, 10{index}); }}" for index in range(6)]
    tests = plan.among(noise, f"checkout() {{ {plan.fault.code} }}", later)
    colour = "always" if plan.colour else "never"
    capture = "--nocapture" if plan.position == "middle" else ""
    return Project(
        f"RUST_BACKTRACE={int(plan.colour)} cargo test --offline --color {colour} -- --test-threads 1 {capture}",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "".join(f"#[test]\nfn t{index:03}_{test}\n" for index, test in enumerate(tests)),
        },
    )


_GCC_FAULTS = (
    Fault("undeclared", "int pay(void) { return basket; }", "'basket' undeclared"),
    Fault(
        "undefined-reference",
        "int fee(void); int pay(void) { return fee(); }",
        "undefined reference to `fee'",
    ),
    Fault("semicolon", "int pay(void) { return 1 }", "expected ';' before"),
    Fault("missing-header", '#include "payments.h"', "payments.h: No such file"),
    Fault("argument-count", "int fee(int); int pay(void) { return fee(); }", "too few arguments to function"),
    Fault("no-member", "struct item { int a; } it; int pay(void) { return it.sku; }", "no member named 'sku'"),
    Fault("conflicting-types", "int pay(int); char pay(char c) { return c; }", "conflicting types for 'pay'"),
    Fault("static-assertion", '_Static_assert(sizeof(int) == 3, "odd int");', "static assertion failed"),
    Fault("unknown-type", "money_t balance;", "unknown type name 'money_t'"),
)
_MAKE_FAULTS = (
    Fault("missing-command", "\t@protoc-shop shop.proto", "protoc-shop: No such file"),
    Fault("compile", "\techo 'int a = basket;' | gcc -fsyntax-only -xc -", "'basket' undeclared"),
    Fault("no-rule", "\t@$(MAKE) prices.h", "No rule to make target 'prices.h'"),
    Fault("missing-file", "\tcp prices.csv out.csv", "cannot stat 'prices.csv'"),
    Fault("script-raises", "\t@python -c 'int(\"ten\")'", "invalid literal for int()"),
    Fault("script-complains", "\t@echo 'schema version 7 is newer than 6' >&2; exit 3", "schema version 7"),
    Fault("not-executable", "\t@touch deploy.sh; ./deploy.sh", "Permission denied"),
    Fault("link", "\t@echo 'int main(){}' | gcc -xc - -lpayments", "cannot find -lpayments"),
    Fault("shell-syntax", "\t@if true; then echo", "Syntax error"),
)
_CARGO_FAULTS = (
    Fault("wrong-sum", "assert_eq!(7 + 9, 21);", "left: 16"),
    Fault("mismatched-types", 'let _price: u32 = "free";', "mismatched types"),
    Fault("unwrap", '"ten".parse::<u32>().unwrap();', "called `Result::unwrap()` on an `Err` value"),
    Fault("moved-value", "let a = String::new(); drop(a); drop(a);", "use of moved value: `a`"),
    Fault("index", "let a = vec![1]; let _ = a[4];", "index out of bounds"),
    Fault("undefined-name", "basket.push(1);", "cannot find value `basket`"),
    Fault("panic", 'panic!("basket is {}", "too heavy");', "basket is too heavy"),
    Fault("missing-crate", "use payments::pay;", "unresolved import `payments`"),
    Fault("expect", 'None::<u8>.expect("a price for tea");', "a price for tea"),
)

TOOLS = (
    Tool("gcc", _gcc, _GCC_FAULTS),
    Tool("make", _make, _MAKE_FAULTS),
    Tool("cargo", _cargo, _CARGO_FAULTS),
)
