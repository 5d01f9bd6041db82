// One open session: what goes to its feeder, and the effects that come back.

import { randomBytes } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import * as describe from "./describe.ts";
import { Feeder } from "./feeder.ts";
import type { Launcher } from "./launcher.ts";
import { Messages } from "./messages.ts";
import { STATE_ENTRY } from "./names.ts";
import { Outbox } from "./outbox.ts";
import type { Body, Effect, Line, Notify, Reply, View } from "./protocol.ts";
import { Reviewer } from "./reviewer.ts";
import { Sandbox } from "./sandbox.ts";

const UI_KEY = "dogged";
const OFF_KEY = "dogged-off";

export type Level = Notify["level"];

export type SessionFor = (ctx: ExtensionContext) => Session;

export function notify(ctx: ExtensionContext, text: string, level: Level): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}

export function turnOff(ctx: ExtensionContext, text: string, level: Level, remark = ""): void {
  if (ctx.mode === "rpc") ctx.ui.setStatus(OFF_KEY, text); // `dogged run` goes by this key.
  notify(ctx, text + remark, level);
}

export class Session {
  private readonly feeder: Feeder;
  private readonly reviewer: Reviewer;
  private readonly sandbox: Sandbox;
  private readonly building = new AbortController();
  private readonly orphanCheck: NodeJS.Timeout;
  /** Until the feeder has started. It may have to record a stored goal's files before a tool changes them. */
  private readonly heldAtFirst: string[];
  private leaf: string | null = null;
  private enteredAt = 0;
  private isBuilding = false;
  private isClosing = false;
  readonly outbox: Outbox;
  readonly messages: Messages;
  /** Resolves once there is a view, or never will be. */
  readonly ready: Promise<unknown>;
  view?: View;
  exitCode: number | null = null;
  /** Our own aborts and model switches look just like the user's. */
  abortedByUs = false;
  switchingModel = false;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly ctx: ExtensionContext,
    launcher: Launcher,
    reason: string,
  ) {
    this.reviewer = new Reviewer(ctx, (body) => this.request(body));
    this.messages = new Messages(pi, ctx, (body) => this.request(body));
    this.sandbox = new Sandbox(pi, ctx);
    this.outbox = new Outbox(pi, ctx);
    this.feeder = new Feeder(`${ctx.sessionManager.getSessionId()}/${randomBytes(4).toString("hex")}`, {
      line: (line) => this.receive(line),
      failed: (why) => this.giveUp(why),
    });
    const branch = ctx.sessionManager.getBranch();
    const isNew = !branch.some((entry) => entry.type === "message");
    this.heldAtFirst = branch.some(describe.holdsState) ? ["agent.tool_started"] : [];
    this.feeder.post(describe.opened(ctx), []);
    this.ready = this.enter(reason, isNew ? null : ctx.sessionManager.getLeafId());
    this.launch(launcher).catch((error) => this.feeder.fail(error.message));
    // A host may drop a child session without a word to its extensions.
    this.orphanCheck = setInterval(() => this.isStale() && void this.close("dropped"), 10_000).unref();
  }

  get isDown(): boolean {
    return this.feeder.down;
  }

  /** `known` is the last entry of the branch that is not news. */
  enter(reason: string, known: string | null): Promise<unknown> {
    this.leaf = known;
    const answered = this.request(describe.entering(this.ctx, reason, known));
    this.enteredAt = this.feeder.seq;
    return answered;
  }

  request(body: Body): Promise<Reply | undefined> {
    if (this.isDown || this.isClosing) return Promise.resolve(undefined);
    return this.feeder.request(body, this.newEntries());
  }

  post(body: Body): void {
    if (!this.isDown && !this.isClosing) this.feeder.post(body, this.newEntries());
  }

  flush(): void {
    this.feeder.flush();
  }

  /** Waits only if the feeder has asked to have its say on such a fact, and not beyond an abort. */
  async requestIfHeld(body: Body, signal?: AbortSignal): Promise<Reply | undefined> {
    const fact = body.type === "stopping" ? "agent.stopped" : body.type;
    if (!(this.view?.held_facts ?? this.heldAtFirst).includes(fact)) return void this.post(body);
    return this.requestUntil(body, signal);
  }

  /** Waits for the reply, but not beyond an abort. */
  async requestUntil(body: Body, signal?: AbortSignal): Promise<Reply | undefined> {
    if (signal?.aborted) return void this.post(body);
    const answered = this.request(body);
    return new Promise((resolve) => {
      const release = () => resolve(undefined);
      signal?.addEventListener("abort", release, { once: true });
      void answered.then(resolve).finally(() => signal?.removeEventListener("abort", release));
    });
  }

  async close(reason: string): Promise<void> {
    if (this.isClosing) return;
    clearInterval(this.orphanCheck);
    const stale = this.isStale();
    const entries = stale ? [] : this.newEntries();
    this.isClosing = true;
    this.reviewer.follow(undefined);
    if (!stale) this.abortIfHeld();
    if (this.isBuilding && (stale || this.ctx.hasUI)) {
      this.feeder.stop();
      this.building.abort();
    }
    await this.feeder.end({ type: "session.closed", reason }, entries);
    if (!stale) this.show(undefined);
  }

  private async launch(launcher: Launcher): Promise<void> {
    if (launcher.build) {
      this.isBuilding = true;
      notify(this.ctx, "pi-dogged is setting up its Python environment. This happens once.", "info");
      this.ctx.ui.setStatus(UI_KEY, "pi-dogged: setting up…");
      const command = await launcher.build(this.building.signal);
      this.isBuilding = false;
      this.ctx.ui.setStatus(UI_KEY, undefined);
      notify(this.ctx, `pi-dogged is ready. Its command line is ${command}`, "info");
    }
    this.feeder.start(launcher);
  }

  private newEntries(): string[] {
    const sessions = this.ctx.sessionManager;
    const found = [];
    let entry = sessions.getLeafEntry();
    for (; entry && entry.id !== this.leaf; entry = entry.parentId ? sessions.getEntry(entry.parentId) : undefined) {
      found.push(entry);
    }
    this.leaf = sessions.getLeafId();
    for (const each of found) {
      const usage = (each.type === "usage" || each.type === "branch_summary") && describe.usageOf(each);
      if (usage) this.feeder.post({ type: "agent.usage_noted", ...describe.spend(usage) }, []);
    }
    return found.reverse().map((each) => each.id);
  }

  private async receive(line: Line): Promise<void> {
    if (this.isStale()) return;
    if (line.view) {
      this.show(line.view);
      this.exitCode = line.view.exit_code;
    }
    // One that was decided before the user moved in the tree belongs to another branch.
    if (line.state_entry && line.seq >= this.enteredAt) {
      this.pi.appendEntry(STATE_ENTRY, line.state_entry);
      this.post({ type: "checkpoint.saved", of: line.state_entry.at });
    }
    for (const effect of line.effects ?? []) await this.apply(effect);
  }

  private async apply(effect: Effect): Promise<void> {
    const { pi, ctx } = this;
    switch (effect.do) {
      case "notify":
        return notify(ctx, effect.text, effect.level);
      case "abort":
        return this.abort();
      case "send":
        return this.isClosing ? undefined : this.outbox.send(effect);
      case "set_model": {
        const model = ctx.modelRegistry.getAvailable().find((each) => describe.modelName(each) === effect.model);
        this.switchingModel = true;
        const switched = model && (await pi.setModel(model).catch(() => false));
        this.switchingModel = false;
        if (switched && effect.thinking) pi.setThinkingLevel(effect.thinking as ReturnType<typeof pi.getThinkingLevel>);
        const kept = describe.modelName(ctx.model);
        return switched ? undefined : void this.request({ type: "agent.model_refused", model: effect.model, kept });
      }
      case "ask":
        void ctx.ui
          .confirm("Allow this?", effect.question, { timeout: effect.timeout_ms, signal: ctx.signal })
          .catch(() => false)
          .then((yes) => this.request({ type: "question.answered", command: effect.command, approved: yes === true }));
    }
  }

  abort(): void {
    this.abortedByUs = true;
    if (!this.ctx.isIdle()) this.ctx.abort();
  }

  /** Or the run would go on to its request or its tools, once we let go of it. */
  private abortIfHeld(): void {
    if (this.view?.waiting || this.view?.head_start) this.abort();
  }

  private show(view: View | undefined): void {
    const before = this.view;
    this.view = view;
    this.reviewer.follow(view?.review);
    this.sandbox.follow(view?.sandbox);
    this.messages.follow(view?.messages);
    if (String(view?.widget ?? "") !== String(before?.widget ?? "")) {
      this.ctx.ui.setWidget(UI_KEY, view?.widget ?? undefined);
    }
    if ((view?.status ?? "") !== (before?.status ?? "")) this.ctx.ui.setStatus(UI_KEY, view?.status ?? undefined);
  }

  private giveUp(why: string): void {
    if (this.isStale()) return;
    this.abortIfHeld();
    this.show(undefined);
    if (this.isBuilding) this.ctx.ui.setStatus(UI_KEY, undefined);
    const text = `pi-dogged is off in this session: ${why.replace(/\.$/, "")}.`;
    turnOff(this.ctx, text, "error", " Pi carries on without it.");
  }

  private isStale(): boolean {
    try {
      return !this.ctx.cwd;
    } catch {
      return true;
    }
  }
}
