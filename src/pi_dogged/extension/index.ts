// pi-dogged inside Pi. It holds no rules: facts go to the feeder, and effects come back.
// All state lives in this function, since subagents load the module again in the same process.

import { type ExtensionAPI, type ExtensionContext, VERSION } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import { COMMANDS, registerCommands, registerTool } from "./commands.ts";
import { Launcher } from "./launcher.ts";
import { followLifecycle } from "./lifecycle.ts";
import { registerRenderers } from "./render.ts";
import { serveReviews } from "./reviewer.ts";
import { isDrivenByRunner, serveRunner } from "./runner.ts";
import { notify, Session, turnOff } from "./session.ts";

const OLDEST_PI = [1, 0, 3];
const ROLL_CALL = "pi-dogged:roll-call";

export default function dogged(pi: ExtensionAPI, python = process.env.DOGGED_PYTHON): void {
  const stopAnswering = claimSoleCopy(pi);
  if (!stopAnswering) return;
  const obstacle = whyNotHere();
  if (obstacle) {
    pi.on("session_start", (_, ctx) => turnOff(ctx, `pi-dogged is off: ${obstacle}`, "warning"));
    return;
  }

  if (process.env.DOGGED_REVIEW_ONLY) {
    serveReviews(pi);
    return;
  }

  const launcher = new Launcher(python);
  let session: Session | undefined;
  // A host that embeds Pi may never raise `session_start`, so any event can be the first.
  const sessionFor = (ctx: ExtensionContext, reason = "startup") => {
    if (!session) {
      session = new Session(pi, ctx, launcher, reason);
      stopAnswering();
      // Not while loading: there Pi would exit over a clash with pi-gauntlet's tool.
      registerTool(pi, sessionFor);
    }
    return session;
  };

  pi.on("session_start", (event, ctx) => {
    const opened = sessionFor(ctx, event.reason);
    warnOfClashes(pi, ctx);
    if (isDrivenByRunner(ctx)) serveRunner(pi, ctx, opened);
    ctx.ui.onTerminalInput((data) => {
      if (opened.view?.escapable && matchesKey(data, "escape")) void opened.request({ type: "agent.aborted" });
      return undefined;
    });
  });
  followLifecycle(pi, sessionFor);
  pi.on("session_shutdown", async (event, ctx) => {
    await session?.close(event.reason);
    if (!ctx.hasUI) exitWith(session?.exitCode ?? null);
  });
  registerCommands(pi, sessionFor, () => session);
  registerRenderers(pi);
}

/** Installed in two ways, only the first copy loads. Returns how to withdraw the claim, if it is ours. */
function claimSoleCopy(pi: ExtensionAPI): (() => void) | undefined {
  const roll = { present: false };
  pi.events.emit(ROLL_CALL, roll);
  if (roll.present) return undefined;
  return pi.events.on(ROLL_CALL, (asked) => {
    (asked as typeof roll).present = true;
  });
}

function whyNotHere(): string | undefined {
  if (process.platform === "win32") return "it needs Linux or macOS. On Windows, run Pi under WSL.";
  const version = VERSION.split(".").map((part) => Number.parseInt(part, 10));
  const isOlder = (version.map((part, i) => part - (OLDEST_PI[i] ?? 0)).find(Boolean) ?? 0) < 0;
  if (isOlder) return `it needs Pi ${OLDEST_PI.join(".")} or newer, and this is ${VERSION}. Run \`pi update\`.`;
  return undefined;
}

function warnOfClashes(pi: ExtensionAPI, ctx: ExtensionContext): void {
  const names = pi.getCommands().map((command) => command.name);
  const doubled = Object.keys(COMMANDS).filter((name) => names.includes(`${name}:2`));
  if (doubled.length === 0) return;
  const commands = doubled.map((name) => `/${name}`).join(", ");
  const advice = "pi-dogged replaces pi-gauntlet and pi-error-watchdog: remove them. `dogged doctor` shows how.";
  notify(ctx, `Another extension also has ${commands}. ${advice}`, "warning");
}

/** The last session to close decides, and that is the process's own: its subagents' close before it. */
function exitWith(code: number | null): void {
  const doggedExitCode = () => {
    process.exitCode = code ?? undefined;
  };
  for (const listener of process.listeners("exit")) {
    if (listener.name === doggedExitCode.name) process.off("exit", listener);
  }
  if (code !== null) process.on("exit", doggedExitCode);
}
