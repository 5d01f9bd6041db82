// The reviewer's conversation. The feeder writes what it is told, answers its looks at the files, and reads its verdict.

import { randomUUID } from "node:crypto";
import { type AssistantMessage, cleanupSessionResources, type Message, type Tool } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, estimateTokens } from "@earendil-works/pi-coding-agent";
import { modelName, spend, wellFormed } from "./describe.ts";
import type { Body, Reply, ReviewAnswered, ReviewDue, Reviewing, ReviewRequest } from "./protocol.ts";
import { type Model, streamAsPi } from "./requests.ts";
import { showActivity } from "./runner.ts";

const JUDGE = "dogged-review";
const MOST_MESSAGES = 50;
const MOST_CHARACTERS = 10_000;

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
    const sessionId = randomUUID(); // Providers route by it. The worker's own would disturb its cache.
    void this.review(answer, sessionId, this.current.cancel.signal)
      .catch((error) => this.request({ type: "reviewed", answer: { ...answer, error: String(error) } }))
      .finally(() => cleanupSessionResources(sessionId))
      .catch(() => {}); // `ctx` throws once its session is closed.
  }

  private async review(blank: ReviewAnswered, sessionId: string, signal: AbortSignal): Promise<unknown> {
    const { ctx } = this;
    const model = [ctx.model, ...ctx.modelRegistry.getAvailable()].find((each) => modelName(each) === blank.model);
    const reason = blank.model ? `Pi cannot use ${blank.model}` : "Pi has no model. Give it a provider's key";
    if (!model) return this.request({ type: "reviewed", answer: { ...blank, reason } });
    const window = model.contextWindow || 0;
    const messages: Message[] = [];
    let next = (await this.request({ type: "reviewing", id: blank.id, window, ...conversation(ctx) }))?.review;
    while (next && !signal.aborted) {
      messages.push(...additions(next, messages.at(-1)));
      const { reply, failure } = await this.ask(model, next, messages, { sessionId, signal });
      const answer = { ...blank, ...failure, ...spend(reply.usage) };
      if (signal.aborted && !answer.tokens) return;
      messages.push(reply);
      const replied: Reply | undefined = await this.request({
        type: "reviewed",
        answer,
        calls: callsOf(reply).map((call) => ({ name: call.name, arguments: call.arguments })),
        offered: next.tools.map((tool) => tool.name),
        window,
        estimated_tokens: messages.reduce((sum, message) => sum + estimateTokens(message), 0),
      });
      next = replied?.review;
    }
  }

  private async ask(
    model: Model,
    { system, tools }: ReviewRequest,
    messages: Message[],
    options: { sessionId: string; signal: AbortSignal },
  ): Promise<{ reply: AssistantMessage; failure?: Partial<ReviewAnswered> }> {
    let response: Partial<ReviewAnswered> = {};
    const context = { systemPrompt: system, messages: [...messages], tools: tools as Tool[] };
    const stream = await streamAsPi(this.ctx, model, context, {
      ...options,
      maxRetries: 0, // The watchdog decides when to try again.
      onResponse({ status, headers }) {
        response = { http_status: status, headers };
      },
    });
    for await (const _ of stream) if (!options.signal.aborted) showActivity(this.ctx);
    const reply = await stream.result();
    if (reply.stopReason !== "error" && reply.stopReason !== "aborted") return { reply };
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    return { reply, failure: { ...response, error: reply.errorMessage || "Unknown error", zone } };
  }
}

/** For `dogged judge`, which is the feeder itself. It speaks in commands, and we answer in a status. */
export function serveReviews(pi: ExtensionAPI): void {
  const waiting: ((reply: Reply) => void)[] = [];
  let reviewer: Reviewer | undefined;
  pi.registerCommand(JUDGE, {
    description: "Requests from `dogged judge`",
    async handler(text, ctx) {
      const { due, reply }: { due?: ReviewDue | null; reply?: Reply } = JSON.parse(text);
      reviewer ??= new Reviewer(ctx, (body) => {
        ctx.ui.setStatus(JUDGE, JSON.stringify(body, wellFormed));
        return new Promise((resolve) => waiting.push(resolve));
      });
      const hasModels = ctx.modelRegistry.getAvailable().length > 0;
      if (reply) waiting.shift()?.(reply);
      else reviewer.follow(due && { ...due, model: hasModels ? due.model || modelName(ctx.model) : "" });
    },
  });
}

function callsOf(message: Message | undefined) {
  return message?.role === "assistant" ? message.content.filter((part) => part.type === "toolCall") : [];
}

function additions({ results = [], text }: ReviewRequest, last: Message | undefined): Message[] {
  const timestamp = Date.now();
  const answers = callsOf(last).map(({ id, name }, place): Message => {
    const content = [{ type: "text" as const, text: results[place] ?? "" }];
    return { role: "toolResult", toolCallId: id, toolName: name, content, isError: false, timestamp };
  });
  return text ? [...answers, { role: "user", content: text, timestamp }] : answers;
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
