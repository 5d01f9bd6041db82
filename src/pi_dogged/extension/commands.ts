// The user's commands and the model's tool. Their words go to the feeder unread.

import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { notify, type Session, type SessionFor } from "./session.ts";

export const COMMANDS = {
  watchdog: "Continue after provider errors: on, off, now",
  gauntlet: "Shell checks that must pass: add, rm, run, log, protect, unprotect",
  goal: "Work until the checks pass: TEXT, status, stop, pause, resume, diff, restore",
};
const FAILED_EXIT_CODE = 1;
const ACTIONS = ["add_check", "remove_check", "start", "stop", "ask", "status", "run"];

export function registerCommands(pi: ExtensionAPI, sessionFor: SessionFor, current: () => Session | undefined): void {
  for (const [command, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(command, {
      description,
      getArgumentCompletions(prefix) {
        const lines = current()?.view?.completions[command] ?? [];
        // With a list open, Enter would pick from it rather than send a finished command.
        if (lines.includes(prefix)) return null;
        const matches = lines.filter((line) => line.startsWith(prefix));
        return matches.length > 0 ? matches.map((line) => ({ value: line, label: line })) : null;
      },
      async handler(text, ctx) {
        const session = sessionFor(ctx);
        const answered = session.request({ type: "typed", command, arguments: text }).then((answer) => {
          if (answer || !session.isDown) return;
          if (command === "goal") session.exitCode = FAILED_EXIT_CODE;
          notify(ctx, `/${command} did nothing. See \`dogged doctor\`, then /reload.`, "warning");
        });
        // The TUI takes no further input until a command returns, and checks can take minutes.
        if (ctx.mode === "tui") return void answered.catch(() => {});
        await answered;
        if (ctx.hasUI) return;
        // Or Pi exits under the run that the command began. A host that embeds Pi may not supply the first.
        await ctx.waitForIdle();
        while (!ctx.isIdle()) await sleep(100);
      },
    });
  }
}

export function registerTool(pi: ExtensionAPI, sessionFor: SessionFor): void {
  pi.registerTool({
    name: "gauntlet",
    label: "Gauntlet",
    description:
      "Manage the gauntlet: named shell checks that must all exit 0 before a goal is met. " +
      "add_check (name, command) and remove_check (name) edit it. start (goal) begins a loop that runs the " +
      "checks each time you stop and reports failures to you. stop (reason) gives the goal up. " +
      "ask (question) ends the loop until the user answers. status shows it. " +
      "run runs every check once and returns the results.",
    parameters: Type.Object({
      action: Type.Unsafe<string>({ type: "string", enum: ACTIONS }),
      name: Type.Optional(Type.String({ description: "The check's name" })),
      command: Type.Optional(Type.String({ description: "The check's shell command" })),
      goal: Type.Optional(Type.String({ description: "What is to be achieved" })),
      reason: Type.Optional(Type.String({ description: "Why you stop, for the user" })),
      question: Type.Optional(Type.String({ description: "What only the user can decide, complete in itself" })),
    }),
    executionMode: "sequential",
    async execute(_id, parameters, _signal, _update, ctx) {
      const answer = await sessionFor(ctx).request({ type: "called", parameters });
      if (!answer || answer.refused) throw new Error(answer?.text ?? "pi-dogged is off in this session.");
      return { content: [{ type: "text", text: answer.text ?? "" }], details: undefined };
    },
  });
}
