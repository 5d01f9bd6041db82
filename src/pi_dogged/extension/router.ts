// A router (a virtual model) is told of the failure before a retry of Pi's own, and Pi has no call that does
// the same for ours. So the one routing that follows our retry is given it here, if Pi's internals are as expected.

import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

type Routing = { reason: string; failed?: AssistantMessage; signal?: AbortSignal };
type Runtime = { resolveModel?(model: unknown, messages: unknown, routing: Routing): unknown };

export function showFailureToRouter(ctx: ExtensionContext, failed: AssistantMessage): void {
  const runtime = (ctx.modelRegistry as unknown as { runtime?: Runtime }).runtime;
  const resolve = runtime?.resolveModel;
  const signal = ctx.signal;
  if (!runtime || !resolve) return;
  const once: typeof resolve = (model, messages, routing) => {
    // Subagents and compactions share the runtime, and have signals of their own.
    if (routing.signal !== signal || routing.reason === "direct")
      return resolve.call(runtime, model, messages, routing);
    if (runtime.resolveModel === once) runtime.resolveModel = resolve;
    return resolve.call(runtime, model, messages, { ...routing, reason: "retry", failed });
  };
  runtime.resolveModel = once;
}
