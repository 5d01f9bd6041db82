// Turns and tool calls, passed on as facts.
//
// They are read off `message_end` alone. With handlers for `turn_end` and the tool events, Pi would
// copy the whole branch on every turn and build two more contexts for every tool call.

import { type AssistantMessage, isContextOverflow, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { digest, isRouter, modelName, spend } from "./describe.ts";
import { GOAL_MESSAGE, RETRY_MESSAGE } from "./names.ts";
import type { TurnEnded } from "./protocol.ts";
import { showFailureToRouter } from "./router.ts";
import type { SessionFor } from "./session.ts";

const MAX_ERROR_LENGTH = 1_000_000;

export class Turns {
  private response?: { status: number; headers: Record<string, string> };
  private router = "";
  private callDigests = new Map<string, string>();
  /** The turn whose reply has come, while its tools run. */
  private pending?: TurnEnded;
  /** The last reply, if it was an error. */
  failed?: AssistantMessage;

  constructor(
    pi: ExtensionAPI,
    private readonly sessionFor: SessionFor,
  ) {
    pi.on("turn_start", async (_, ctx) => {
      await this.end(ctx);
      this.response = undefined;
      this.router = isRouter(ctx.model) ? modelName(ctx.model) : "";
      sessionFor(ctx).post({ type: "agent.turn_started", model: modelName(ctx.model) });
    });

    pi.on("after_provider_response", (event) => {
      this.response = event;
    });

    pi.on("message_end", async ({ message }, ctx) => {
      if (message.role === "assistant") {
        const replacement = await this.replied(message, ctx);
        return replacement && { message: replacement };
      }
      if (message.role === "toolResult") await this.toolFinished(message, ctx);
      if (message.role !== "custom") return;
      if (message.customType === RETRY_MESSAGE && this.router && this.failed) showFailureToRouter(ctx, this.failed);
      const content = message.customType === GOAL_MESSAGE && sessionFor(ctx).outbox.arrive(message.details);
      return content ? { message: { ...message, content } } : undefined;
    });
  }

  /** Reports the turn that has just ended. For the events that can follow one. */
  async end(ctx: ExtensionContext): Promise<void> {
    const turn = this.pending;
    this.pending = undefined;
    if (turn) await this.sessionFor(ctx).requestIfHeld({ ...turn, aborted: ctx.signal?.aborted ?? false }, ctx.signal);
  }

  /** Resolves with a message for Pi to take in its place, if the feeder says so. */
  private async replied(message: AssistantMessage, ctx: ExtensionContext): Promise<AssistantMessage | undefined> {
    const turn: TurnEnded = {
      type: "agent.turn_ended",
      model: `${message.provider}/${message.model}`,
      router: this.router,
      stop_reason: message.stopReason,
      ...spend(message.usage),
    };
    this.pending = turn;
    this.failed = undefined;
    const isError = message.stopReason === "error" || message.stopReason === "aborted";
    return isError ? this.errored(turn, message, ctx) : this.startTools(turn, message, ctx);
  }

  private async errored(turn: TurnEnded, message: AssistantMessage, ctx: ExtensionContext) {
    turn.error = String(message.errorMessage ?? "").slice(0, MAX_ERROR_LENGTH);
    turn.http_status = this.response?.status;
    turn.headers = this.response?.headers;
    turn.zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    turn.refused = message.rawStopReason === "refusal";
    if (ctx.signal?.aborted) return;
    this.pending = undefined;
    this.failed = message;
    const reply = await this.sessionFor(ctx).requestUntil(turn, ctx.signal);
    if (!reply?.overflow || isContextOverflow(message)) return;
    return { ...message, errorMessage: `context_length_exceeded: ${message.errorMessage}` }; // Pi compacts on this.
  }

  private async startTools(turn: TurnEnded, message: AssistantMessage, ctx: ExtensionContext) {
    const session = this.sessionFor(ctx);
    const calls = message.content.filter((part) => part.type === "toolCall");
    if (calls.length === 0) return;
    const watched = session.view?.wants_digests ? calls : [];
    this.callDigests = new Map(
      watched.map((call) => [call.id, digest(ctx, call.name + JSON.stringify(call.arguments))]),
    );
    const replies = calls.map(({ id, name }) =>
      session.requestIfHeld({ type: "agent.tool_started", tool: name, digest: this.callDigests.get(id) }, ctx.signal),
    );
    turn.tool_calls = calls.length;
    session.flush(); // If a tool kills Pi, the journal should know which.
    const text = (await Promise.all(replies)).find((reply) => reply?.withhold)?.withhold;
    if (!text) return;
    turn.tool_calls = 0;
    const content = [...message.content.filter((part) => part.type === "text"), { type: "text" as const, text }];
    return { ...message, content, stopReason: "stop" as const };
  }

  private toolFinished(message: ToolResultMessage, ctx: ExtensionContext) {
    const call = this.callDigests.get(message.toolCallId);
    return this.sessionFor(ctx).requestIfHeld(
      {
        type: "agent.tool_finished",
        tool: message.toolName,
        duration_ms: Math.round(message.durationMs ?? 0),
        failed: message.isError,
        digest: call && call + digest(ctx, resultText(message)),
        ...spend(message.usage),
      },
      ctx.signal,
    );
  }
}

function resultText(message: ToolResultMessage): string {
  // Pi keeps a long output in a file with a new name each time.
  const file = (message.details as { fullOutputPath?: string } | undefined)?.fullOutputPath;
  return file ? JSON.stringify(message.content).replaceAll(file, "") : JSON.stringify(message.content);
}
