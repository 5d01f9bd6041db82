// Pi's lifecycle events, passed on as facts.

import type { ExtensionAPI, ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import * as describe from "./describe.ts";
import { type Answer, GOAL_MESSAGE } from "./protocol.ts";
import type { Sitting } from "./sitting.ts";

const MAX_ERROR_LENGTH = 1_000_000;

export function followLifecycle(pi: ExtensionAPI, sittingFor: (ctx: ExtensionContext) => Sitting): void {
  let response: { status: number; headers: Record<string, string> } | undefined;

  pi.on("input", (event, ctx) => {
    const sitting = sittingFor(ctx);
    const byUser = event.source !== "extension";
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
    const aborted = () => sitting.abortedByUs || void sitting.tell({ type: "agent.aborted" });
    const held = sitting.report({ type: "agent.started" }, signal);
    if (signal?.aborted) aborted();
    else signal?.addEventListener("abort", aborted, { once: true });
    await held;
  });

  pi.on("turn_start", (_, ctx) => {
    response = undefined;
    void sittingFor(ctx).tell({ type: "agent.turn_started", model: describe.modelName(ctx.model) });
  });

  pi.on("after_provider_response", (event) => {
    response = event;
  });

  pi.on("tool_execution_start", (event, ctx) => {
    void sittingFor(ctx).tell({ type: "agent.tool_started", tool: event.toolName });
  });

  pi.on("tool_execution_end", (event, ctx) => {
    void sittingFor(ctx).tell({
      type: "agent.tool_finished",
      tool: event.toolName,
      duration_ms: Math.round(event.durationMs ?? 0),
      failed: event.isError,
      ...describe.spend(event.result?.usage),
    });
  });

  pi.on("turn_end", async ({ message }, ctx) => {
    if (message.role !== "assistant") return;
    const failure = message.errorMessage !== undefined && {
      error: String(message.errorMessage).slice(0, MAX_ERROR_LENGTH),
      http_status: response?.status,
      headers: response?.headers,
      zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    };
    const turn = {
      type: "agent.turn_ended",
      model: `${message.provider}/${message.model}`,
      stop_reason: message.stopReason,
      aborted: ctx.signal?.aborted ?? false,
      tool_calls: message.content.filter((part) => part.type === "toolCall").length,
      ...describe.spend(message.usage),
      ...failure,
    };
    await sittingFor(ctx).report(turn, ctx.signal);
  });

  // The checks run while this is held: here Esc, commands and typed messages still work.
  pi.on("agent_end", async (_, ctx) => {
    await sittingFor(ctx).report({ type: "agent.ended", queued: ctx.hasPendingMessages() }, ctx.signal);
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    const sitting = sittingFor(ctx);
    const body = describe.stopped(event, ctx);
    // An error is always waited for, even while the feeder is still starting.
    const answer = await (event.outcome === "completed" ? sitting.report(body) : sitting.tell(body));
    return answer?.proceed ? { entries: [...event.entries, ...drafts(answer)], continue: true } : undefined;
  });

  pi.on("agent_settled", (event, ctx) => {
    const sitting = sittingFor(ctx);
    sitting.abortedByUs = false;
    void sitting.tell({ type: "agent.settled", aborted: event.aborted });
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

  pi.on("session_tree", async (event, ctx) => {
    await sittingFor(ctx).enter("tree", event.summaryEntry ? event.summaryEntry.parentId : event.newLeafId);
  });
}

function drafts({ omit = [], summary, report }: Answer): SessionBoundaryDraft[] {
  const found: SessionBoundaryDraft[] = omit.map((targetId) => ({ type: "context_edit", targetId, replacement: null }));
  if (summary) found.push({ type: "compaction", summary, firstKeptEntryId: null });
  if (report) found.push({ type: "custom_message", customType: GOAL_MESSAGE, content: report, display: true });
  return found;
}
