// Pi has no event for a message that it has taken, so that is watched for.

import { setTimeout as sleep } from "node:timers/promises";

// Every extension sees a message first. Any of them may be slow over it, or keep it for itself.
const TIMEOUT_MS = 5_000;

/** False if it did not come true in time. */
export async function waitFor(condition: () => boolean): Promise<boolean> {
  const deadline = performance.now() + TIMEOUT_MS;
  while (!condition() && performance.now() < deadline) await sleep(1);
  return condition();
}
