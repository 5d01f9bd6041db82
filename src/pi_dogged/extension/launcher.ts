// Starting feeder processes. The first starts while Pi is still loading, so that Pi seldom waits for it.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Environment, findEnvironment } from "./python.ts";

export type Child = ChildProcessWithoutNullStreams;

const FEEDER = ["-E", "-P", "-Xutf8", "-m", "pi_dogged.feeder"]; // Deaf to PYTHONPATH, the folder and the locale.
// Left to itself, glibc raises this limit, and then keeps the memory of every large list of files.
const RETURN_MEMORY = { MALLOC_MMAP_THRESHOLD_: "131072" };
const SPARE_MS = 60_000; // Pi also loads extensions for commands that open no session.

export class Launcher {
  private spare?: Child;
  private readonly environment: Environment;

  constructor(boundPython: string | undefined) {
    this.environment = findEnvironment(getAgentDir(), boundPython);
    if (!existsSync(this.environment.python)) return;
    this.spare = this.launch();
    setTimeout(() => this.spare?.stdin.end(), SPARE_MS).unref();
  }

  /** Present if there is no Python to launch until it has been built. */
  get build() {
    return this.environment.build;
  }

  launch(): Child {
    const spare = this.spare;
    this.spare = undefined;
    if (spare?.pid && spare.stdin.writable && spare.exitCode === null && spare.signalCode === null) return spare;
    const env = { ...RETURN_MEMORY, ...process.env, PI_CODING_AGENT_DIR: getAgentDir() };
    // Detached, so that Ctrl+C reaches only Pi. The feeder ends when its input does.
    const child = spawn(this.environment.python, FEEDER, { env, detached: true });
    child.on("error", () => {});
    child.stdin.on("error", () => {}); // "close" follows.
    holdOpen(child, false);
    return child;
  }
}

/** Whether the child keeps Pi's process alive. */
export function holdOpen(child: Child, hold: boolean): void {
  for (const handle of [child, child.stdin, child.stdout, child.stderr] as unknown as Socket[]) {
    if (hold) handle.ref();
    else handle.unref();
  }
}
