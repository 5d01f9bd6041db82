// What changes in a Pi that `dogged run` drives.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "./session.ts";

/** Subagents inherit the variable, so it names the session that is meant. */
export function isDrivenByRunner(ctx: ExtensionContext): boolean {
  return process.env.DOGGED_RUN?.includes(JSON.stringify(ctx.sessionManager.getSessionId())) ?? false;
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
