// A request of our own, made the way that Pi makes the worker's: with its timeouts, its identity and transport, and
// the hooks of other extensions. `ctx.modelRegistry` has none of those, and some providers refuse a request without.

import {
  type AssistantMessageEventStream,
  type Context,
  normalizeContext,
  type SimpleStreamOptions,
} from "@earendil-works/pi-ai";
import { AgentSession, type ExtensionContext } from "@earendil-works/pi-coding-agent";

export type Model = NonNullable<ExtensionContext["model"]>;

export async function streamAsPi(
  ctx: ExtensionContext,
  model: Model,
  context: Context,
  own: SimpleStreamOptions,
): Promise<AssistantMessageEventStream> {
  const options = { reasoning: ctx.thinkingLevel === "off" ? undefined : ctx.thinkingLevel, ...own };
  const agent = sessionOf(ctx)?.agent;
  if (!agent?.streamFunction) return ctx.modelRegistry.streamSimple(model, context, options);
  const { onPayload, transport, thinkingBudgets } = agent;
  return agent.streamFunction(model, normalizeContext(context), {
    ...options,
    onPayload,
    transport,
    thinkingBudgets,
    async onResponse(...response) {
      await own.onResponse?.(...response);
      await agent.onResponse?.(...response);
    },
  });
}

/** Pi does not hand an extension its session, but `ctx` calls it. Nothing else can run before the method is back. */
function sessionOf(ctx: ExtensionContext): AgentSession | undefined {
  const { getContextUsage } = AgentSession.prototype;
  let found: AgentSession | undefined;
  AgentSession.prototype.getContextUsage = function () {
    found = this;
    return undefined;
  };
  try {
    ctx.getContextUsage();
  } finally {
    AgentSession.prototype.getContextUsage = getContextUsage;
  }
  return found;
}
