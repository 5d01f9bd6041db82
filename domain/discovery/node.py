"""Projects with a package.json: npm, pnpm, yarn and bun."""

import re

import msgspec

from pi_dogged.domain.config.shell_commands import pipelines
from pi_dogged.domain.config.test_commands import runs_tests
from pi_dogged.domain.discovery import scripts
from pi_dogged.domain.discovery.project import Project, Toolchain

_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_EXECUTE = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
_BUN_TEST = re.compile(r".*[._](test|spec)\.[jt]sx?")
_WATCHES_OUTSIDE_CI = re.compile(r"\b(vitest(?! run)|(react-scripts|craco) test)\b")


class _Manifest(msgspec.Struct, rename="camel"):
    scripts: dict[str, object] = {}
    package_manager: str = ""
    dependencies: dict[str, object] = {}
    dev_dependencies: dict[str, object] = {}
    workspaces: object = None


def find(project: Project) -> Toolchain:
    found = Toolchain("node")
    if not project.has("package.json"):
        return found
    try:
        manifest = msgspec.json.decode(project.text("package.json"), type=_Manifest)
    except (msgspec.DecodeError, RecursionError) as error:
        return Toolchain("node", notes=[f"package.json cannot be read: {error}."])
    named = (manifest.package_manager.partition("@")[0], *(tool for lock, tool in _LOCKS.items() if project.has(lock)))
    manager = next((name for name in named if name in _EXECUTE), "npm")
    texts = script_texts(project)
    for kind in scripts.NAMES:
        if name := scripts.usable(texts, kind):
            # `bun test` is bun's own runner, not the script.
            command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
            found.commands[kind] = f"CI=true {command}" if _WATCHES_OUTSIDE_CI.search(texts[name]) else command
        elif kind == "tests" and (once := _run_once(texts.get("test", ""), manager)):
            found.commands[kind] = once
        else:
            found.notes += scripts.passed_over(texts, kind, "package.json")
    if manager == "bun" and "test" not in texts and any(map(_BUN_TEST.fullmatch, project.paths)):
        found.commands.setdefault("tests", "bun test")
    packages = manifest.dependencies | manifest.dev_dependencies
    if project.has("tsconfig.json") and "typescript" in packages:
        found.commands.setdefault("types", f"{_EXECUTE[manager]} tsc --noEmit")
    if packages or manifest.workspaces or project.has("pnpm-workspace.yaml"):
        found.setup = "npm ci" if manager == "npm" and project.has("package-lock.json") else f"{manager} install"
    return found


def script_texts(project: Project) -> dict[str, str]:
    try:
        manifest = msgspec.json.decode(project.text("package.json"), type=_Manifest)
    except (msgspec.DecodeError, RecursionError):
        return {}
    return {name: text for name, text in manifest.scripts.items() if isinstance(text, str) and text.strip()}


def _run_once(script: str, manager: str) -> str | None:
    """A test script that is one call of a runner, less its watch mode."""
    once = re.sub(r"\bvitest( watch| dev| run)?", "vitest run", re.sub(r" (--watch(All)?|-w)(?!\S)", "", script))
    steps = pipelines(once)
    if len(steps) != 1 or "=" in steps[0][0][0] or scripts.objection(once) or not runs_tests(once):
        return None
    return once if steps[0][0][0] in ("node", "npx", *_EXECUTE) else f"{_EXECUTE[manager]} {once}"
