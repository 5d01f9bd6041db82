"""The scripts of a package.json, and the checks among them: for npm, pnpm, yarn and bun."""

import posixpath
import re
import shlex
from fnmatch import fnmatchcase
from itertools import takewhile

from pi_dogged.domain.ecosystems.ecosystem import Project, Script, Toolchain
from pi_dogged.domain.files.versions import Version, parse

_MANIFEST = "package.json"
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_EXECUTE = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
_IN_WORKSPACES = r"-(ws?|r|F|-workspaces?|-recursive|-filter)(=.*)?|workspaces?|recursive|turbo|lerna|nx"
_IN_EACH_PACKAGE = (
    r"\bpnpm .*(?<!\S)(-r|(--)?recursive|(-F|--filter)[= ]\S*(\*|\.\.\.)\S*)(?!\S)"
    r"|\b(yarn workspaces|turbo|lerna run) "
)
_GOES_ON = r" --(no-bail|bail=false|continue(?!=(never|false)))"
_WATCHES_OUTSIDE_CI = r"\b(vitest(?! run)|(react-scripts|craco) test)\b"


def read(words: tuple[str, ...], folder: str, files: Version) -> tuple[list[str], list[Script]]:
    words = tuple(takewhile("--".__ne__, words))
    wanted = ["test" if word == "t" else word for word in words[1:] if not word.startswith("-")]
    paths = [path for up in ("", "../", "../../") if files.has(path := posixpath.normpath(f"{folder}/{up}{_MANIFEST}"))]
    if everywhere := any(re.fullmatch(_IN_WORKSPACES, word) for word in words):
        paths = list(dict.fromkeys([*paths, *(path for path in files.paths if path.endswith(f"/{_MANIFEST}"))]))
    found = []
    for path in paths if everywhere else paths[:1]:
        scripts, home = _scripts(path, files), posixpath.dirname(path) or "."
        for name in (name for pattern in wanted for name in scripts if fnmatchcase(name, pattern)):
            for each in filter(scripts.__contains__, (f"pre{name}", name, f"post{name}")):
                found.append(Script(scripts[each], home, each == name and not name.startswith("build"), everywhere))
    return paths, found


def stops_at_a_package(call: str, _: Version) -> bool:
    return bool(re.search(_IN_EACH_PACKAGE, call)) and not re.search(_GOES_ON, call)


def find(project: Project) -> Toolchain | None:
    if not project.has(_MANIFEST):
        return None
    if (manifest := parse(_MANIFEST, project.text(_MANIFEST))) is None:
        return Toolchain("node", notes=[f"{_MANIFEST} cannot be read: it is not a valid JSON object."])
    locked = (tool for lock, tool in _LOCKS.items() if project.has(lock))
    named = (str(manifest.get("packageManager")).partition("@")[0], *locked)
    manager, scripts = next((name for name in named if name in _EXECUTE), "npm"), _scripts(_MANIFEST, project)
    packages = project.table(_MANIFEST, "dependencies") | project.table(_MANIFEST, "devDependencies")
    found = Toolchain("node", file=_MANIFEST, checks_types_apart="typescript" in packages)
    for name, text in scripts.items():
        # `bun test` is bun's own runner, not the script.
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {shlex.quote(name)}"
        found.tasks[name] = f"CI=true {command}" if re.search(_WATCHES_OUTSIDE_CI, text) else command
    if once := _run_once(scripts.get("test", ""), manager):
        found.commands["tests"] = once
    elif manager == "bun" and any(re.fullmatch(r".*[._](test|spec)\.[jt]sx?", path) for path in project.paths):
        found.commands["tests"] = "bun test"
    if project.has("tsconfig.json") and "typescript" in packages:
        found.commands["types"] = f"{_EXECUTE[manager]} tsc --noEmit"
    if packages or manifest.get("workspaces") or project.has("pnpm-workspace.yaml"):
        found.setup = "npm ci" if manager == "npm" and project.has("package-lock.json") else f"{manager} install"
    return found


def _scripts(path: str, files: Version) -> dict[str, str]:
    return {name: text for name, text in files.table(path, "scripts").items() if isinstance(text, str) and text.strip()}


def _run_once(script: str, manager: str) -> str | None:
    """A test script that is one call of a runner, less its watch mode."""
    once = re.sub(r"\bvitest( watch| dev| run)?", "vitest run", re.sub(r" (--watch(All)?|-w)(?!\S)", "", script))
    if once == script or not re.fullmatch(r"[\w-]+( [^;&|\n]*)?", once):
        return None
    return once if once.split()[0] in ("node", "npx", *_EXECUTE) else f"{_EXECUTE[manager]} {once}"
