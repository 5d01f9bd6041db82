// Pi's lifecycle events, passed on as facts.

import type { ExtensionAPI, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import * as describe from "./describe.ts";
import { comesTrue } from "./patience.ts";
import { type Answer, GOAL_MESSAGE } from "./protocol.ts";
import type { SittingFor } from "./sitting.ts";
import { followTurns } from "./turns.ts";

export function followLifecycle(pi: ExtensionAPI, sittingFor: SittingFor): void {
  const endTurn = followTurns(pi, sittingFor);
  let compactionTried = false; // Since the last run began.
  let queueing: Promise<unknown> | undefined; // A message on its way to Pi's queue, which nothing may overtake.

  pi.on("input", (event, ctx) => {
    const sitting = sittingFor(ctx);
    const byUser = event.source !== "extension";
    const isOver = () => ctx.hasPendingMessages() || ctx.isIdle() || ctx.signal?.aborted === true;
    queueing = comesTrue(isOver).catch(() => {}); // `ctx` throws once its session is closed.
    void sitting.tell({ type: "agent.prompted", by_user: byUser });
    if (!(byUser && sitting.view?.waiting && event.streamingBehavior === "followUp")) return { action: "continue" };
    // Pi would hold a follow-up back until after the very request that it is meant to go before.
    const content = [{ type: "text" as const, text: event.text }, ...(event.images ?? [])];
    pi.sendUserMessage(content, { deliverAs: "steer", expandPromptTemplates: true });
    return { action: "handled" };
  });

  pi.on("agent_start", async (_, ctx) => {
    const sitting = sittingFor(ctx);
    const signal = ctx.signal;
    compactionTried = false;
    const held = sitting.report({ type: "agent.started" }, signal);
    onAbort(signal, () => sitting.abortedByUs || void sitting.tell({ type: "agent.aborted" }));
    await held;
    await queueing;
  });

  // The checks run while this is held: here Esc, commands and typed messages still work.
  pi.on("agent_end", async (_, ctx) => {
    await endTurn(ctx);
    await sittingFor(ctx).report({ type: "agent.ended", queued: ctx.hasPendingMessages() }, ctx.signal);
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    const sitting = sittingFor(ctx);
    // Esc in Pi's own retry cancels only that, with no abort.
    if (!compactionTried && describe.retryWasCancelled(event, ctx)) return void sitting.tell({ type: "agent.aborted" });
    await queueing;
    const queued = event.continue || event.context.pendingMessages.length > 0 || ctx.hasPendingMessages();
    const body = describe.stopped(event, ctx, queued || (await sitting.outbox.resendIfLost()));
    // An error is always waited for, even while the feeder is still starting.
    const answer = await (event.outcome === "completed" ? sitting.report(body) : sitting.tell(body));
    return answer?.proceed ? { entries: [...event.entries, ...drafts(answer)], continue: true } : undefined;
  });

  pi.on("agent_settled", (event, ctx) => {
    const sitting = sittingFor(ctx);
    if (event.aborted || sitting.abortedByUs) sitting.outbox.withdraw();
    sitting.abortedByUs = false;
    void sitting.tell({ type: "agent.settled", aborted: event.aborted });
  });

  pi.on("session_before_compact", async (event, ctx) => {
    const sitting = sittingFor(ctx);
    compactionTried = true;
    // Esc here too cancels only the compaction, and we would go on to continue the run.
    onAbort(event.signal, () => {
      const wouldGoOn = event.reason === "overflow" || sitting.view?.awaited.includes("agent.stopped");
      if (event.reason === "manual" || sitting.abortedByUs || !wouldGoOn) return;
      void sitting.tell({ type: "agent.aborted" });
      sitting.abort();
    });
    await endTurn(ctx);
  });

  pi.on("session_compact_failed", (event, ctx) => {
    if (compactionTried && !event.aborted) sittingFor(ctx).mention({ type: "agent.compaction_failed" });
  });

  pi.on("session_compact", (event, ctx) => {
    const spent = describe.spend(event.compactionEntry.usage);
    void sittingFor(ctx).tell({ type: "agent.compacted", reason: event.reason, ...spent });
  });

  pi.on("model_select", (event, ctx) => {
    const sitting = sittingFor(ctx);
    const byUser = !sitting.switchingModel && event.source !== "restore";
    void sitting.tell({ type: "agent.model_changed", model: describe.modelName(event.model), by_user: byUser });
  });

  pi.on("session_shutdown", (_, ctx) => void endTurn(ctx)); // Its tools are cut short, but it was paid for.

  pi.on("session_tree", async (event, ctx) => {
    await sittingFor(ctx).enter("tree", event.summaryEntry ? event.summaryEntry.parentId : event.newLeafId);
  });
}

/** An extension that Pi asked before us may have taken so long that the abort has already come. */
function onAbort(signal: AbortSignal | undefined, listener: () => void): void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
}

function drafts({ omit = [], summary, report }: Answer): SessionBoundaryDraft[] {
  const found: SessionBoundaryDraft[] = omit.map((targetId) => ({ type: "context_edit", targetId, replacement: null }));
  if (summary) found.push({ type: "compaction", summary, firstKeptEntryId: null });
  if (report) found.push({ type: "custom_message", customType: GOAL_MESSAGE, content: report, display: true });
  return found;
}
