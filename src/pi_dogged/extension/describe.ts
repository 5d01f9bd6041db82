// Pi's session and events, in the feeder's terms. No conversation text leaves this file.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isContextOverflow } from "@earendil-works/pi-ai";
import {
  type AgentBeforeSettleEvent,
  type CustomEntry,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  type SessionEntry,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { GAUNTLET_ENTRY, STATE_ENTRY } from "./names.ts";
import type { Body, LiveEntry, RetryStarted, Trust } from "./protocol.ts";

interface Usage {
  totalTokens?: number;
  cost?: { total?: number };
}

export function spend(usage: Usage | undefined): { tokens: number; cost: number } {
  return { tokens: Math.round(usage?.totalTokens || 0), cost: usage?.cost?.total || 0 };
}

export function usageOf(entry: SessionEntry): Usage | undefined {
  return ((entry.type === "message" ? entry.message : entry) as { usage?: Usage }).usage;
}

export function modelName(model: { provider: string; id: string } | undefined): string {
  return model ? `${model.provider}/${model.id}` : "";
}

export function isRouter(model: ExtensionContext["model"]): boolean {
  return model?.api === "pi-virtual";
}

/** A router's price is that of the models it picks. */
export function isPriced(model: ExtensionContext["model"]): boolean {
  return !model || isRouter(model) || model.cost?.input > 0 || model.cost?.output > 0;
}

/** Salted, so that a short secret cannot be found by trying. */
export function digest(ctx: ExtensionContext, text: string): string {
  return hash("sha256", ctx.sessionManager.getSessionId() + text).slice(0, 12);
}

export function opened(ctx: ExtensionContext): Body {
  return {
    type: "session.opened",
    cwd: ctx.cwd,
    file: ctx.sessionManager.getSessionFile(),
    parent: ctx.sessionManager.getHeader()?.parentSession, // A file, which the feeder turns into an id.
    mode: ctx.mode,
    can_ask: ctx.hasUI,
    pid: process.pid,
    pi_version: VERSION,
  };
}

export function entering(ctx: ExtensionContext, reason: string, leaf: string | null): Body {
  const branch = ctx.sessionManager
    .getBranch()
    .filter((entry) => holdsState(entry) || usageOf(entry) || stopReason(entry));
  const entries = branch.map(liveEntry);
  return {
    type: "entering",
    reason,
    leaf,
    model: modelName(ctx.model),
    entries,
    trust: trust(ctx),
    priced: isPriced(ctx.model),
  };
}

export function stopping(event: AgentBeforeSettleEvent, ctx: ExtensionContext, queued: boolean): Body {
  if (event.outcome === "completed") return { type: "stopping", queued };
  return {
    type: "stopping",
    queued,
    context: event.context.contextEntries.filter((e) => e.messages.length > 0).map((e) => liveEntry(e.sourceEntry)),
    ...models(ctx),
  };
}

export function models(ctx: ExtensionContext): Pick<RetryStarted, "windows" | "thinking"> {
  const windows = Object.fromEntries(ctx.modelRegistry.getAvailable().map((m) => [modelName(m), m.contextWindow || 1]));
  return { windows, thinking: ctx.thinkingLevel };
}

/** Pi drops a failed reply from the context just before it sleeps for a retry of its own. */
export function retryWasCancelled(event: AgentBeforeSettleEvent, ctx: ExtensionContext): boolean {
  if (event.outcome !== "error" || event.entries.length > 0) return false;
  const reply = ctx.sessionManager.getBranch().findLast(stopReason);
  if (reply?.type !== "message" || reply.message.role !== "assistant") return false;
  if (isContextOverflow(reply.message, ctx.model?.contextWindow)) return false; // It does so before compacting, too.
  return !event.context.contextEntries.some((e) => e.sourceEntry.id === reply.id && e.messages.length > 0);
}

function trust(ctx: ExtensionContext): Trust {
  if (!existsSync(join(ctx.cwd, ".pi/gauntlet.json"))) return {}; // Nothing to trust, so spare the look at Pi's files.
  const end = process.argv.indexOf("--");
  const options = end < 0 ? process.argv : process.argv.slice(0, end);
  return {
    granted: ctx.isProjectTrusted(),
    by_flag: options.includes("--approve") || options.includes("-a"),
    needed_by_pi: hasTrustRequiringProjectResources(ctx.cwd),
    remembered: isRemembered(ctx.cwd),
  };
}

function isRemembered(cwd: string): boolean {
  try {
    return new ProjectTrustStore(getAgentDir()).get(cwd) === true;
  } catch {
    return false;
  }
}

function liveEntry(entry: SessionEntry): LiveEntry {
  const usage = usageOf(entry);
  return {
    id: entry.id,
    kind: entry.type === "message" ? entry.message.role : entry.type,
    time: Date.parse(entry.timestamp) / 1000 || 0,
    custom_type: "customType" in entry ? entry.customType : undefined,
    data: holdsState(entry) ? entry.data : undefined,
    stop_reason: stopReason(entry),
    is_dot: isDot(entry) || undefined,
    ...(usage && spend(usage)),
  };
}

export function holdsState(entry: SessionEntry): entry is CustomEntry {
  return entry.type === "custom" && [STATE_ENTRY, GAUNTLET_ENTRY].includes(entry.customType);
}

function isDot(entry: SessionEntry): boolean {
  const content = entry.type === "message" && entry.message.role === "user" && entry.message.content;
  return Array.isArray(content) && content.length === 1 && content[0]?.type === "text" && content[0].text === ".";
}

function stopReason(entry: SessionEntry): string | undefined {
  return entry.type === "message" && entry.message.role === "assistant" ? entry.message.stopReason : undefined;
}

/** For `JSON.stringify`: Python refuses half a surrogate pair. */
export function wellFormed(_: string, item: unknown): unknown {
  return typeof item === "string" ? item.toWellFormed() : item;
}
