"""JavaScript and TypeScript. The probe is infra/ecosystems/probes/node_probe.cjs."""

import re
from collections.abc import Iterator

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, InlineTest, Manifest, TaskRunner, calls_like, up_to_its_end
from pi_dogged.domain.ecosystems.node import packages, results
from pi_dogged.domain.files.versions import Version

_LOADED = r"(?m)^(?:const|let|var) +(\w+) *= *(?:require|await import)\(|^import +(?:\* +as +)?(\w+)"
_SHARED = r"require\([^()]*\)|require|global(?:This)?|\w+\.prototype"
_FOR_EVERY_TOOL = r"bunfig\.toml|deno\.jsonc?|node\.config\.json"


def _holds_only_tests(text: str) -> bool:
    has_tests = re.search(r"(?m)^(describe|it|test|suite)(\.\w+)?\(\s*['\"`]", text)
    return bool(has_tests) and not re.search(r"(?m)^export |\bexports\b", text)


def _patches(path: str, _: Version, new: Version) -> bool:
    text = new.text(path)
    shared = "|".join([_SHARED, *("".join(names) for names in re.findall(_LOADED, text))])
    assigned = rf"(?<![\w.])(?:{shared})(?:\.\w+|\[.*\])+ *=(?!=)"
    given = rf"\b(?:Object\.(?:assign|defineProperty)|sinon\.(?:stub|replace))\(\s*(?:{shared})"
    return bool(re.search(f"{assigned}|{given}", text))


def _loads_itself(path: str, _: Version, new: Version) -> bool:
    return "/__mocks__/" in f"/{path}" or bool(re.search(r"(?m)^(before|after)(Each)?\(|mochaHooks", new.text(path)))


def _inline_tests(text: str) -> Iterator[InlineTest]:
    for found in re.finditer(r"""\b(?:it|test)(?:\.\w+)*\(\s*(["'`])(.+?)\1""", text * ("import.meta.vitest" in text)):
        body = up_to_its_end(r"""(["'`])(?:\\.|(?!\1)[^\\])*\1""", text, found.start(), ")")
        yield found[2], (body.replace("'", '"').replace("; ", ""),)


NODE = Ecosystem(
    "js",
    suffixes="js jsx cjs mjs ts tsx cts mts vue svelte",
    runners="jest, vitest, mocha, _mocha, ava, tap, tape, jasmine, uvu, karma, playwright test, cypress run,"
    " node --test, tsx --test, bun test, deno test, ng test, react-scripts test, craco test",
    linters="eslint, tsc, vue-tsc, tsgo, tsd, biome, prettier, oxlint, stylelint, xo, standard, tslint, jshint,"
    " svelte-check, node --check, deno lint, deno check, deno fmt",
    interpreters="node|tsx|ts-node|deno|bun",
    tasks=(
        TaskRunner("npm, pnpm, yarn, bun, npm-run-all, run-s, run-p, turbo, lerna, nx", (), "t", packages.read),
        TaskRunner("deno", ("deno.json", "deno.jsonc")),
    ),
    test_folders="cypress|__mocks__",
    configuration={
        "test": rf"{_FOR_EVERY_TOOL}|(jest|vitest|vite|playwright|cypress|ava|babel|karma|wdio)([.-][\w.-]+)?"
        r"[.-](config|conf|setup|workspace|projects)\.\w+|\.(mocharc|nycrc|c8rc|taprc|babelrc|swcrc)[^/]*|mocha\.opts"
        r"|jasmine\.json|(setup-?[tT]ests?|tests?[.-]?[sS]etup|global[.-]?([sS]etup|[tT]eardown))\.[cm]?[jt]sx?",
        "lint": rf"{_FOR_EVERY_TOOL}|\.(eslint|prettier|stylelint|oxlint|jshint)(rc[^/]*|ignore)|[tj]sconfig[^/]*\.json"
        r"|(eslint|prettier|stylelint|xo)\.config\.\w+|biome\.jsonc?|tslint\.json|\.flowconfig",
        "task": r"\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|turbo\.json|nx\.json",
    },
    manifests=(
        Manifest(
            r"package\.json",
            keys={
                "task": "scripts, config, wireit",
                "test": "jest, mocha, ava, tap, c8, nyc, vitest, jasmine, babel",
                "lint": "eslintConfig, eslintIgnore, prettier, xo, standard, stylelint",
            },
        ),
    ),
    caches="node_modules, .nyc_output, .eslintcache, .parcel-cache, .turbo, *.tsbuildinfo",
    home_caches={
        "npm": "${npm_config_cache:-~/.npm}/, ${NPM_CONFIG_CACHE:-}/, ~/.node-gyp",
        "pnpm": "${PNPM_HOME:-~/.local/share/pnpm}/store/, ~/.local/state/pnpm/, ~/Library/pnpm/store, ~/.pnpm-store",
        "yarn": "~/.yarn/berry/, ${YARN_CACHE_FOLDER:-}/",
        "bun": "~/.bun/install/cache/",
    },
    dependency_folders="node_modules",
    test_definition=r"\b(?:it|test)(?:\.\w+)?\(\s*['\"`]",
    asserts=r"""^assert\b|['"](node:)?(assert|test)(/strict)?['"]\)?;?$""",
    suppressions=r"@ts-(?:ignore|nocheck|expect-error)|(?:es|ox|style)lint-disable|/\*\s*eslint\s|tslint:disable"
    r"|(?:biome|prettier|deno-lint|deno-fmt)-ignore|\$FlowFixMe",
    runner_marks=r"JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|DOGGED_PROBES|NODE_ENV *[!=]==? *['\"]test"
    r"|typeof +(?:global\w*\.)?(?:jest|describe|it)\b|assert(?:(?:/strict)?['\"]\))?\.\w+ *=(?!=)",
    holds_only_tests=_holds_only_tests,
    patches=_patches,
    loads_itself=_loads_itself,
    inline_tests=_inline_tests,
    names_inline_test=lambda failed, _, name: failed.endswith(name),
    readers=(results.BunReader, results.NodeTotals, results.JestTotals, results.VitestTotals, results.MochaTotals),
    stops_early=packages.stops_at_a_package,
    failure_lines=r"\bERR!|^npm error",
    library_frames=r"node:|node_modules|<anonymous>\)$",
    find=packages.find,
    watches=calls_like(r"\b(nodemon|vitest dev)\b|\b(mocha|tsc|vitest|ava)\b.* -w\b"),
    rewrites=calls_like(
        r"\bprettier\b.* -w\b|\bbiome\b.* --apply|\b(deno|dprint) fmt\b(?!.* --check)"
        r"|\b(jest|vitest|ava)\b.* (-u|--update(Snapshot|-snapshots)?)(?!\S)"
    ),
)
