// Pi's session and events, in the feeder's terms. No conversation text leaves this file.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isContextOverflow } from "@earendil-works/pi-ai";
import {
  type AgentBeforeSettleEvent,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  type SessionEntry,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { type Body, CHECKPOINT_ENTRY, GAUNTLET_ENTRY, GOAL_MESSAGE, RETRY_MESSAGE } from "./protocol.ts";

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
  const branch = ctx.sessionManager.getBranch();
  const marks = [];
  let since = { tokens: 0, cost: 0, seconds: 0 };
  let markTime = "";
  for (const entry of branch) {
    if (entry.type === "custom" && [CHECKPOINT_ENTRY, GAUNTLET_ENTRY].includes(entry.customType)) {
      marks.push({ type: entry.customType, data: entry.data });
      since = { tokens: 0, cost: 0, seconds: 0 };
      markTime = entry.timestamp;
    } else if (markTime && usageOf(entry) && entry.type !== "branch_summary") {
      const { tokens, cost } = spend(usageOf(entry));
      const seconds = Math.max(0, (Date.parse(entry.timestamp) - Date.parse(markTime)) / 1000 || 0);
      since = { tokens: since.tokens + tokens, cost: since.cost + cost, seconds };
    }
  }
  return {
    type: "entering",
    reason,
    leaf,
    model: modelName(ctx.model),
    answered: branch.some((entry) => !["error", "aborted", undefined].includes(stopReason(entry))),
    marks,
    since_last_mark: since,
    trusted: ctx.isProjectTrusted(),
    vouched: existsSync(join(ctx.cwd, ".pi/gauntlet.json")) && trustWasChosen(ctx.cwd),
  };
}

/** Pi calls a project trusted, unasked, if it holds nothing of Pi's own that needs trust. */
function trustWasChosen(cwd: string): boolean {
  const end = process.argv.indexOf("--");
  const options = end < 0 ? process.argv : process.argv.slice(0, end);
  if (options.includes("--approve") || options.includes("-a") || hasTrustRequiringProjectResources(cwd)) return true;
  try {
    return new ProjectTrustStore(getAgentDir()).get(cwd) === true;
  } catch {
    return false;
  }
}

/** Pi drops a failed reply from the context just before it sleeps for a retry of its own. */
export function retryWasCancelled(event: AgentBeforeSettleEvent, ctx: ExtensionContext): boolean {
  if (event.outcome !== "error" || event.entries.length > 0) return false;
  const reply = ctx.sessionManager.getBranch().findLast(stopReason);
  if (reply?.type !== "message" || reply.message.role !== "assistant") return false;
  if (isContextOverflow(reply.message, ctx.model?.contextWindow)) return false; // It does so before compacting, too.
  return !event.context.contextEntries.some((e) => e.sourceEntry.id === reply.id && e.messages.length > 0);
}

export function stopped(event: AgentBeforeSettleEvent, ctx: ExtensionContext, queued: boolean): Body {
  const body = { type: "agent.stopped", queued };
  if (event.outcome === "completed") return body;
  const visible = event.context.contextEntries.filter((e) => e.messages.length > 0).map((e) => e.sourceEntry);
  const ours = (type: string) => visible.filter((e) => e.type === "custom_message" && e.customType === type);
  const dots = [...ours(RETRY_MESSAGE), ...visible.slice(-2).filter(isUsersDot)];
  const rest = visible.filter((entry) => !dots.includes(entry));
  const lastSound = rest.findLastIndex((entry) => !["error", "aborted"].includes(stopReason(entry) ?? ""));
  return {
    ...body,
    dots: dots.map((entry) => entry.id),
    errors: rest.slice(lastSound + 1).map((entry) => entry.id),
    goal_visible: ours(GOAL_MESSAGE).length > 0,
    windows: Object.fromEntries(ctx.modelRegistry.getAvailable().map((m) => [modelName(m), m.contextWindow || 1])),
  };
}

/** A retry goes as the user's when Pi is to compact again. */
function isUsersDot(entry: SessionEntry): boolean {
  const content = entry.type === "message" && entry.message.role === "user" && entry.message.content;
  return Array.isArray(content) && content.length === 1 && content[0]?.type === "text" && content[0].text === ".";
}

function stopReason(entry: SessionEntry): string | undefined {
  return entry.type === "message" && entry.message.role === "assistant" ? entry.message.stopReason : undefined;
}
