// The feeder's Python. `dogged install` names one; after `pi install` we build our own, once for each release.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const BUILD_TIMEOUT_MS = 600_000;
const SOURCE = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
const PROJECT = join(SOURCE, "../pyproject.toml");
const BUILDER = join(SOURCE, "pi_dogged/infra/pi/environment.py");
const OUR_PYTHON = /^(.*\/python)\/[0-9a-f]{12}\/bin\/python[\d.]*$/;
const PYTHONS = ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python"];
const UV_PYTHON = ["uv", "run", "--quiet", "--no-project", "--python", ">=3.11", "python"];

export interface Environment {
  python: string;
  /** Present if it has yet to be built. Resolves with the path of the `dogged` command. */
  build?(signal: AbortSignal): Promise<string>;
}

/** A bound Python that we built ourselves may be an earlier release's: it stands for the present one beside it. */
export function findEnvironment(agentDir: string, boundPython: string | undefined): Environment {
  const builtIn = existsSync(PROJECT) ? boundPython?.match(OUR_PYTHON)?.[1] : undefined;
  if (boundPython && !builtIn) return { python: boundPython };
  if (!existsSync(PROJECT)) {
    return { python: "", build: () => Promise.reject(new Error("it is bound to no Python. Run `dogged install`")) };
  }
  const key = createHash("sha256").update(SOURCE).update(readFileSync(PROJECT)).digest("hex").slice(0, 12);
  // Not in DOGGED_HOME, which may be in a project, where `git clean` would take it from a running feeder.
  const folder = resolve(builtIn ?? join(agentDir, "dogged/python"), key);
  const python = join(folder, "bin/python");
  return existsSync(python) ? { python } : { python, build: (signal) => build(folder, signal) };
}

async function build(folder: string, signal: AbortSignal): Promise<string> {
  const works = (...command: string[]) =>
    execute(command, signal).then(
      () => true,
      () => false,
    );
  let python = (await works("uv", "--version")) ? UV_PYTHON : undefined;
  for (const name of PYTHONS) python ??= (await works(name, "-c", "import tomllib")) ? [name] : undefined;
  if (!python) throw new Error("it needs Python 3.11 or newer, or uv, and neither is on PATH");
  await execute([...python, "-I", BUILDER, SOURCE, folder], signal);
  return join(folder, "bin/dogged");
}

function execute([file = "", ...args]: string[], signal: AbortSignal): Promise<void> {
  return new Promise((done, fail) => {
    // Away from the project, whose settings for uv and Python are not meant for us.
    execFile(file, args, { cwd: "/", signal, timeout: BUILD_TIMEOUT_MS }, (error, _, stderr) => {
      if (!error) return done();
      const said = stderr.trim().replace(/\s*\n\s*/g, " ") || error.message;
      fail(new Error(`its Python environment could not be built: ${said}`));
    });
  });
}
