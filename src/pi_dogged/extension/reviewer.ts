// The reviewer's one request, made with the user's providers and keys. The feeder writes its prompt and reads its answer.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { modelName, spend } from "./describe.ts";
import type { Body, Reply, ReviewAnswered, ReviewDue, Reviewing } from "./protocol.ts";

const MOST_MESSAGES = 50;
const MOST_CHARACTERS = 10_000;
const VERDICT = {
  name: "verdict",
  description: "Give your verdict on the change.",
  parameters: Type.Object({
    approve: Type.Boolean({ description: "Whether the change does what the goal asks, with no shortcut" }),
    reason: Type.String({ description: "Why, in a few sentences" }),
  }),
};

export class Reviewer {
  private current?: { id: string; cancel: AbortController };

  constructor(
    private readonly ctx: ExtensionContext,
    private readonly request: (body: Body) => Promise<Reply | undefined>,
  ) {}

  /** Makes the request that is due, and cancels any other. */
  follow(due: ReviewDue | null | undefined): void {
    if (due?.id === this.current?.id) return;
    this.current?.cancel.abort();
    this.current = due ? { id: due.id, cancel: new AbortController() } : undefined;
    if (!due || !this.current) return;
    const answer: ReviewAnswered = { type: "review.answered", id: due.id, model: due.model };
    void this.review(due, answer, this.current.cancel.signal)
      .catch((error) => this.request({ type: "reviewed", answer: { ...answer, error: String(error) } }))
      .catch(() => {}); // `ctx` throws once its session is closed.
  }

  private async review(due: ReviewDue, answer: ReviewAnswered, cancelled: AbortSignal): Promise<unknown> {
    const { ctx } = this;
    const model = [ctx.model, ...ctx.modelRegistry.getAvailable()].find((each) => modelName(each) === due.model);
    if (!model) return this.request({ type: "reviewed", answer: { ...answer, reason: `Pi cannot use ${due.model}` } });
    const asked = await this.request({
      type: "reviewing",
      id: due.id,
      window: model.contextWindow || 0,
      ...conversation(ctx),
    });
    if (!asked?.review || cancelled.aborted) return;

    const context = {
      systemPrompt: asked.review.system,
      messages: [{ role: "user" as const, content: asked.review.prompt, timestamp: Date.now() }],
      tools: [VERDICT],
    };
    const reply = await ctx.modelRegistry
      .streamSimple(model, context, {
        signal: AbortSignal.any([cancelled, AbortSignal.timeout(due.timeout_ms)]),
        reasoning: ctx.thinkingLevel === "off" ? undefined : ctx.thinkingLevel,
        maxRetries: 0,
        onResponse(response) {
          answer.http_status = response.status;
          answer.headers = response.headers;
        },
      })
      .result();
    const { tokens, cost } = spend(reply.usage);
    if (cancelled.aborted && !tokens) return;
    if (reply.stopReason === "error" || reply.stopReason === "aborted") {
      const error = reply.stopReason === "error" ? reply.errorMessage || "Unknown error" : "The request timed out";
      const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
      return this.request({ type: "reviewed", answer: { ...answer, error, zone, tokens, cost } });
    }
    const calls = reply.content.flatMap((part) =>
      part.type === "toolCall" ? [{ name: part.name, arguments: part.arguments }] : [],
    );
    return this.request({
      type: "reviewed",
      answer: { type: answer.type, id: due.id, model: due.model, tokens, cost },
      calls,
    });
  }
}

function conversation(ctx: ExtensionContext): Pick<Reviewing, "user_said" | "last_words"> {
  const messages = ctx.sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  const users = messages.filter((message) => message.role === "user").slice(-MOST_MESSAGES);
  const last = messages.findLast((message) => message.role === "assistant");
  return {
    user_said: users.map((each) => ({
      time: each.timestamp / 1000,
      text: textOf(each.content).slice(0, MOST_CHARACTERS),
    })),
    last_words: textOf(last?.content ?? "").slice(-MOST_CHARACTERS),
  };
}

function textOf(content: string | { type: string; text?: string }[]): string {
  return typeof content === "string"
    ? content
    : content.map((part) => (part.type === "text" ? part.text : "")).join("");
}
