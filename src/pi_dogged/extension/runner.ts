// What changes in a Pi that `dogged run` drives.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "./session.ts";

const ACTIVITY_KEY = "dogged-activity";

/** Subagents inherit the variable, so it names the session that is meant. */
export function isDrivenByRunner(ctx: ExtensionContext): boolean {
  return process.env.DOGGED_RUN?.includes(JSON.stringify(ctx.sessionManager.getSessionId())) ?? false;
}

/** Pi tells the runner nothing of a request of ours, and a slow reply that is still coming is no stall. */
export function showActivity(ctx: ExtensionContext): void {
  if (isDrivenByRunner(ctx) || process.env.DOGGED_REVIEW_ONLY) ctx.ui.setStatus(ACTIVITY_KEY, undefined);
}

export function serveRunner(pi: ExtensionAPI, ctx: ExtensionContext, session: Session): void {
  pi.registerCommand("dogged-run", {
    description: "Commands from `dogged run`",
    async handler(text) {
      await session.request({ ...JSON.parse(text), type: "command.received", by: "runner" });
    },
  });
  // The runner declines dialogs too, but Pi reads no reply until every extension has started.
  const nothing = async () => undefined;
  Object.assign(ctx.ui, { confirm: async () => false, select: nothing, input: nothing, editor: nothing });
}
