// Pi's lifecycle events, passed on as facts.

import type { ExtensionAPI, SessionBoundaryDraft, SessionManager } from "@earendil-works/pi-coding-agent";
import * as describe from "./describe.ts";
import { GOAL_MESSAGE } from "./names.ts";
import type { Reply } from "./protocol.ts";
import type { SessionFor } from "./session.ts";
import { Turns } from "./turns.ts";
import { waitFor } from "./wait-for.ts";

export function followLifecycle(pi: ExtensionAPI, sessionFor: SessionFor): void {
  const turns = new Turns(pi, sessionFor);
  let compactionTried = false; // Since the last run began.
  let hasStopped = false; // Since then too. A run that starts after a stop is no retry of Pi's own.
  let queueing: Promise<unknown> | undefined; // A message on its way to Pi's queue, which nothing may overtake.

  pi.on("input", (event, ctx) => {
    const session = sessionFor(ctx);
    const byUser = event.source !== "extension";
    const isOver = () => ctx.hasPendingMessages() || ctx.isIdle() || ctx.signal?.aborted === true;
    queueing = waitFor(isOver).catch(() => {}); // `ctx` throws once its session is closed.
    void session.request({ type: "agent.prompted", by_user: byUser });
    if (!(byUser && session.view?.waiting && event.streamingBehavior === "followUp")) return { action: "continue" };
    // Pi would hold a follow-up back until after the very request that it is meant to go before.
    const content = [{ type: "text" as const, text: event.text }, ...(event.images ?? [])];
    pi.sendUserMessage(content, { deliverAs: "steer", expandPromptTemplates: true });
    return { action: "handled" };
  });

  pi.on("agent_start", async (_, ctx) => {
    const session = sessionFor(ctx);
    const signal = ctx.signal;
    compactionTried = false;
    if (turns.failed && !hasStopped)
      await session.requestUntil({ type: "agent.retry_started", ...describe.models(ctx) }, signal);
    hasStopped = false;
    const held = session.requestIfHeld({ type: "agent.started" }, signal);
    onAbort(signal, () => session.abortedByUs || void session.request({ type: "agent.aborted" }));
    await held;
    await queueing;
  });

  // The checks run while this is held: here Esc, commands and typed messages still work.
  pi.on("agent_end", async (_, ctx) => {
    await turns.end(ctx);
    await sessionFor(ctx).requestIfHeld({ type: "agent.ended", queued: ctx.hasPendingMessages() }, ctx.signal);
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    const session = sessionFor(ctx);
    hasStopped = true;
    // Esc in Pi's own retry cancels only that, with no abort.
    if (!compactionTried && describe.retryWasCancelled(event, ctx))
      return void session.request({ type: "agent.aborted" });
    await queueing;
    const queued = event.continue || event.context.pendingMessages.length > 0 || ctx.hasPendingMessages();
    const body = describe.stopping(event, ctx, queued || (await session.outbox.resendIfLost()));
    // An error is always waited for, even while the feeder is still starting.
    const answer = await (event.outcome === "completed" ? session.requestIfHeld(body) : session.request(body));
    if (!answer?.proceed) return undefined;
    const said = session.messages
      .missing(answer.messages ?? [])
      .map((each) => ({ type: "custom_message" as const, ...each }));
    return { entries: [...event.entries, ...drafts(answer), ...said], continue: true };
  });

  pi.on("agent_settled", async (event, ctx) => {
    const session = sessionFor(ctx);
    if (event.aborted || session.abortedByUs) session.outbox.withdraw();
    const mayGoOn = session.abortedByUs && !ctx.hasUI;
    session.abortedByUs = false;
    turns.failed = undefined;
    const replied = session.request({ type: "agent.settled", aborted: event.aborted });
    if (mayGoOn) await replied; // `pi -p` would exit before the brief that follows an interruption.
  });

  pi.on("session_before_compact", async (event, ctx) => {
    const session = sessionFor(ctx);
    compactionTried = true;
    await session.ready;
    // Esc here too cancels only the compaction, and we would go on to continue the run.
    onAbort(event.signal, () => {
      if (session.abortedByUs || !session.view?.continued_compactions.includes(event.reason)) return;
      void session.request({ type: "agent.aborted" });
      session.abort();
    });
    await turns.end(ctx);
  });

  pi.on("session_compact_failed", (event, ctx) => {
    if (compactionTried && !event.aborted) sessionFor(ctx).post({ type: "agent.compaction_failed" });
  });

  pi.on("session_compact", async (event, ctx) => {
    const spent = describe.spend(event.compactionEntry.usage);
    const reply = await sessionFor(ctx).requestIfHeld({ type: "agent.compacted", reason: event.reason, ...spent });
    // Straight into the session: a queued message could miss the next request, or cause one of its own.
    if (reply?.reminder)
      (ctx.sessionManager as SessionManager).appendCustomMessageEntry(GOAL_MESSAGE, reply.reminder, true);
  });

  pi.on("model_select", (event, ctx) => {
    const session = sessionFor(ctx);
    const byUser = !session.switchingModel && event.source !== "restore";
    void session.request({
      type: "agent.model_changed",
      model: describe.modelName(event.model),
      by_user: byUser,
      priced: describe.isPriced(event.model),
    });
  });

  pi.on("session_shutdown", (_, ctx) => void turns.end(ctx)); // Its tools are cut short, but it was paid for.

  pi.on("session_tree", async (event, ctx) => {
    await sessionFor(ctx).enter("tree", event.summaryEntry ? event.summaryEntry.parentId : event.newLeafId);
  });
}

/** An extension that Pi asked before us may have taken so long that the abort has already come. */
function onAbort(signal: AbortSignal | undefined, listener: () => void): void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
}

function drafts({ omit = [], summary, report }: Reply): SessionBoundaryDraft[] {
  const found: SessionBoundaryDraft[] = omit.map((targetId) => ({ type: "context_edit", targetId, replacement: null }));
  if (summary) found.push({ type: "compaction", summary, firstKeptEntryId: null });
  if (report) found.push({ type: "custom_message", customType: GOAL_MESSAGE, content: report, display: true });
  return found;
}
