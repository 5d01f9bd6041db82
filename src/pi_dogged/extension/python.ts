// The feeder's Python. `dogged install` names one; after `pi install` we build our own, once.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const BUILD_TIMEOUT_MS = 600_000;
const PYTHONS = ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python"];
const READ_DEPENDENCIES = `import sys, tomllib
print(*tomllib.load(open(sys.argv[1], "rb"))["project"]["dependencies"], sep="\\n")`;

export interface Environment {
  python: string;
  /** Present if it has yet to be built. Resolves with the path of the `dogged` command. */
  build?(signal: AbortSignal): Promise<string>;
}

export function ownEnvironment(agentDir: string): Environment {
  const source = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
  const project = join(source, "../pyproject.toml");
  if (!existsSync(project)) {
    return { python: "", build: () => Promise.reject(new Error("it is bound to no Python. Run `dogged install`")) };
  }
  const home = process.env.DOGGED_HOME?.replace(/^~(?=\/|$)/, homedir()) || join(agentDir, "dogged");
  const key = createHash("sha256").update(source).update(readFileSync(project)).digest("hex").slice(0, 12);
  const folder = resolve(home, "python", key);
  const python = join(folder, "bin/python");
  return existsSync(python) ? { python } : { python, build: (signal) => build(source, project, folder, signal) };
}

/** Only the dependencies are installed. Our own code runs from where Pi keeps it, and so follows `pi update`. */
async function build(source: string, project: string, folder: string, signal: AbortSignal): Promise<string> {
  const run = (file: string, ...args: string[]) => execute(file, args, dirname(folder), signal);
  const works = (file: string, ...args: string[]) =>
    run(file, ...args).then(
      () => true,
      () => false,
    );
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${folder}-`);
  const python = join(draft, "bin/python");
  try {
    if (await works("uv", "--version")) {
      await run("uv", "venv", "--quiet", "--no-project", "--python", ">=3.11", draft);
      await run("uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python, "-r", project);
    } else {
      let base: string | undefined;
      for (const name of PYTHONS) base ??= (await works(name, "-c", "import tomllib")) ? name : undefined;
      if (!base) throw new Error("it needs Python 3.11 or newer, or uv, and neither is on PATH");
      await run(base, "-m", "venv", draft);
      const dependencies = (await run(python, "-c", READ_DEPENDENCIES, project)).split("\n");
      await run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", ...dependencies);
    }
    const packages = await run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))");
    writeFileSync(join(packages, "pi_dogged.pth"), `${source}\n`);
    const quoted = `'${join(folder, "bin/python").replaceAll("'", "'\\''")}'`;
    writeFileSync(join(draft, "bin/dogged"), `#!/bin/sh\nexec ${quoted} -P -m pi_dogged.cli "$@"\n`, { mode: 0o755 });
    // Another Pi may have finished first. One whose Python is gone is of no use to anyone.
    if (!existsSync(join(folder, "bin/python"))) {
      rmSync(folder, { recursive: true, force: true });
      renameSync(draft, folder);
    }
    return join(folder, "bin/dogged");
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function execute(file: string, args: string[], cwd: string, signal: AbortSignal): Promise<string> {
  return new Promise((done, fail) => {
    execFile(file, args, { cwd, signal, timeout: BUILD_TIMEOUT_MS }, (error, stdout, stderr) => {
      if (!error) return done(stdout.trim());
      const said =
        `${stdout}\n${stderr}`
          .trim()
          .split(/\s*\n\s*/)
          .slice(-8)
          .join(" ") || error.message;
      fail(new Error(`its Python environment could not be built: ${said}`));
    });
  });
}
