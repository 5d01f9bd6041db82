// Turns and tool calls, passed on as facts.
//
// They are read off `message_end` alone. With handlers for `turn_end` and the tool events, Pi would
// copy the whole branch on every turn and build two more contexts for every tool call.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { modelName, spend } from "./describe.ts";
import { type Body, GOAL_MESSAGE } from "./protocol.ts";
import type { SittingFor } from "./sitting.ts";

const MAX_ERROR_LENGTH = 1_000_000;

/** Returns a way to report the turn that has just ended, for the events that can follow one. */
export function followTurns(pi: ExtensionAPI, sittingFor: SittingFor): (ctx: ExtensionContext) => Promise<unknown> {
  let response: { status: number; headers: Record<string, string> } | undefined;
  let turn: Body | undefined;

  const endTurn = async (ctx: ExtensionContext) => {
    const ended = turn && { ...turn, aborted: ctx.signal?.aborted ?? false };
    turn = undefined;
    return ended && sittingFor(ctx).report(ended, ctx.signal);
  };

  pi.on("turn_start", async (_, ctx) => {
    await endTurn(ctx);
    response = undefined;
    sittingFor(ctx).mention({ type: "agent.turn_started", model: modelName(ctx.model) });
  });

  pi.on("after_provider_response", (event) => {
    response = event;
  });

  pi.on("message_end", ({ message }, ctx) => {
    if (message.role === "toolResult") {
      sittingFor(ctx).mention({
        type: "agent.tool_finished",
        tool: message.toolName,
        duration_ms: Math.round(message.durationMs ?? 0),
        failed: message.isError,
        ...spend(message.usage),
      });
    } else if (message.role === "custom" && message.customType === GOAL_MESSAGE) {
      const content = sittingFor(ctx).outbox.arrive(message.details);
      if (content) return { message: { ...message, content } };
    } else if (message.role === "assistant") {
      const failed = message.stopReason === "error" || message.stopReason === "aborted";
      const calls = failed ? [] : message.content.filter((part) => part.type === "toolCall");
      for (const call of calls) sittingFor(ctx).mention({ type: "agent.tool_started", tool: call.name });
      if (calls.length > 0) sittingFor(ctx).flush(); // If a tool kills Pi, the journal should know which.
      turn = {
        type: "agent.turn_ended",
        model: `${message.provider}/${message.model}`,
        stop_reason: message.stopReason,
        tool_calls: calls.length,
        ...spend(message.usage),
        ...(failed && {
          error: String(message.errorMessage ?? "").slice(0, MAX_ERROR_LENGTH),
          http_status: response?.status,
          headers: response?.headers,
          zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
        }),
      };
    }
  });

  return endTurn;
}
