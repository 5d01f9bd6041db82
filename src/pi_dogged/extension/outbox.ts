// Getting our messages to the model, and making sure that one which was queued neither gets lost nor comes late.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { GOAL_MESSAGE, RETRY_MESSAGE } from "./names.ts";
import type { Send } from "./protocol.ts";
import { waitFor } from "./wait-for.ts";

const WITHDRAWN = "A goal was set here, and then withdrawn. Do not act on it.";

export class Outbox {
  private count = 0;
  /** The brief that waits in Pi's queue for the present turn to end. */
  private queued?: { number: number; effect: Send };

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly ctx: ExtensionContext,
  ) {}

  async send(effect: Send): Promise<void> {
    if (effect.as_user && (await this.sendAsUser(effect.text))) return;
    const brief = effect.kind === "brief" ? ++this.count : undefined;
    if (brief) this.queued = { number: brief, effect: { ...effect, as_user: false } };
    const customType = effect.kind === "retry" ? RETRY_MESSAGE : GOAL_MESSAGE;
    this.pi.sendMessage({ customType, content: effect.text, display: true, details: { brief } }, { triggerTurn: true });
  }

  /** Returns other content for a brief whose run was aborted: outside the TUI, an abort leaves Pi's queue alone. */
  arrive(details: unknown): string | undefined {
    const brief = (details as { brief?: number } | undefined)?.brief;
    if (!brief) return undefined;
    if (brief !== this.queued?.number) return WITHDRAWN;
    this.queued = undefined;
    return undefined;
  }

  withdraw(): void {
    this.queued = undefined;
  }

  /** Call when Pi's queue is empty. Editing a queued message in the TUI drops ours with it. */
  async resendIfLost(): Promise<boolean> {
    if (!this.queued) return false;
    await this.send(this.queued.effect);
    return true;
  }

  /** False if Pi did not take it: it turns a user's message down when it has no model or key. */
  private async sendAsUser(text: string): Promise<boolean> {
    const { pi, ctx } = this;
    if (!ctx.model || !ctx.modelRegistry.hasConfiguredAuth(ctx.model)) return false;
    const taken = ctx.isIdle() ? () => !ctx.isIdle() : () => ctx.hasPendingMessages();
    pi.sendUserMessage(text, { deliverAs: "steer" });
    return waitFor(taken);
  }
}
