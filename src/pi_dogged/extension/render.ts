// Our messages in the TUI: one line each, until expanded.

import { stripVTControlCharacters } from "node:util";
import type { ExtensionAPI, MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { GOAL_MESSAGE, RETRY_MESSAGE, SAID_MESSAGE } from "./names.ts";

export function registerRenderers(pi: ExtensionAPI): void {
  pi.registerMessageRenderer(GOAL_MESSAGE, collapsed());
  pi.registerMessageRenderer(SAID_MESSAGE, collapsed());
  pi.registerMessageRenderer(RETRY_MESSAGE, collapsed("The watchdog continued the session"));
}

function collapsed(heading?: string): MessageRenderer {
  return (message, options, theme) => {
    const raw = typeof message.content === "string" ? message.content : "";
    const text = stripVTControlCharacters(raw).replace(/[^\P{Cc}\n\t]/gu, "");
    const [first = "", ...rest] = heading ? [heading, ...(text === "." ? [] : [text])] : text.split("\n");
    const title = theme.fg("customMessageLabel", `▸ ${first}`);
    if (rest.length === 0) return new Text(title, 1, 0);
    if (options.expanded) return new Text([title, ...rest].join("\n"), 1, 0);
    const key = options.keyText?.("app.tools.expand") || "ctrl+o";
    return new Text(`${title} ${theme.fg("dim", `(${key} to expand)`)}`, 1, 0);
  };
}
