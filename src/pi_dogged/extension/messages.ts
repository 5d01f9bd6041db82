// Messages from `dogged say`. They go straight into the session, just before a request: Pi's queue hands on one message
// a turn, and forgets them all when Pi dies. The session itself tells whether one has been delivered.

import type { ExtensionAPI, ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { SAID_MESSAGE } from "./names.ts";
import type { Body, Said } from "./protocol.ts";

export class Messages {
  private due: Said[] = [];
  private stopListening?: () => void;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly ctx: ExtensionContext,
    private readonly request: (body: Body) => unknown,
  ) {}

  follow(due: Said[] = []): void {
    this.due = due;
    if (due.length === 0) {
      this.stopListening?.();
      this.stopListening = undefined;
      return;
    }
    this.stopListening ??= this.pi.on("context_with_system", (event, ctx) => {
      if (ctx.signal?.aborted) return;
      const added = this.deliver().map((each) => ({ role: "custom" as const, ...each, timestamp: Date.now() }));
      return { messages: [...event.messages, ...added] };
    });
  }

  /** Those that the session does not hold yet, as it is to hold them. */
  missing(said: Said[]) {
    const entries = this.ctx.sessionManager.getBranch().filter((entry) => entry.type === "custom_message");
    const present = new Set(entries.map((entry) => (entry.details as { said?: string } | undefined)?.said));
    return said
      .filter(({ id }) => !present.has(id))
      .map(({ id, text }) => ({ customType: SAID_MESSAGE, content: text, display: true, details: { said: id } }));
  }

  private deliver() {
    const added = this.missing(this.due);
    for (const { customType, content, display, details } of added)
      (this.ctx.sessionManager as SessionManager).appendCustomMessageEntry(customType, content, display, details);
    for (const { id } of this.due) this.request({ type: "message.delivered", id });
    return added;
  }
}
