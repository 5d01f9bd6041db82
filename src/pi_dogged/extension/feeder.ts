// The feeder process: started beside Pi, replaced if it dies or freezes, and never Pi's problem.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Answer, Body, Line, Message } from "./protocol.ts";

const SILENCE_MS = 20_000; // It writes every second while we wait for it.
const DEATHS_IN_A_ROW = 5;
const HEALTHY_MS = 5_000;

export interface Listener {
  line(line: Line): Promise<void>;
  failed(reason: string): void;
}

export class Feeder {
  private child?: ChildProcessWithoutNullStreams;
  private readonly unanswered = new Map<number, { message: Message; resolve(answer?: Answer): void }>();
  private handled = Promise.resolve();
  private silence?: NodeJS.Timeout;
  private seen = 0;
  private deaths = 0;
  private ending?: () => void;
  seq = 0;
  down = false;

  constructor(
    private readonly stream: string,
    private readonly listener: Listener,
  ) {}

  /** Resolves with the answer, or with nothing once there will be none. It never rejects. */
  tell(body: Body, entries: string[]): Promise<Answer | undefined> {
    if (this.down) return Promise.resolve(undefined);
    const message = { seq: ++this.seq, time: Date.now() / 1000, body, entries };
    return new Promise((resolve) => {
      this.unanswered.set(message.seq, { message, resolve });
      this.write(message);
      if (this.unanswered.size === 1) this.expectLine();
    });
  }

  /** Sends the last message, and waits for the feeder to finish. */
  end(body: Body, entries: string[]): Promise<void> {
    if (this.down) return Promise.resolve();
    return new Promise((resolve) => {
      this.ending = resolve;
      void this.tell(body, entries);
    });
  }

  start(python: string, env: NodeJS.ProcessEnv): void {
    if (this.down) return;
    // Detached, so that Ctrl+C reaches only Pi. The feeder ends when its input does.
    // It names its stream, so that `dogged import` knows of this session before the journal does.
    const child = spawn(python, ["-E", "-P", "-m", "pi_dogged.feeder", this.stream], { env, detached: true });
    const started = Date.now();
    let pending = "";
    let complaint = "";
    this.child = child;
    child.stdin.on("error", () => {}); // "close" follows.
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      complaint = (complaint + text).slice(-2000);
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = (pending + text).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) this.inTurn(() => this.receive(line));
    });
    child.on("error", (error) => this.fail(`${python} cannot be started (${error.message})`));
    child.on("close", (code, signal) =>
      this.inTurn(() => {
        if (this.ending && (code === 0 || this.unanswered.size === 0)) return this.stop();
        this.deaths = Date.now() - started > HEALTHY_MS ? 1 : this.deaths + 1;
        if (this.deaths < DEATHS_IN_A_ROW) return this.start(python, env);
        this.fail(`its feeder keeps dying (${complaint.trim().split("\n").pop() || (signal ?? `exit ${code}`)})`);
      }),
    );
    const unanswered = [...this.unanswered.values()].map(({ message }) => message);
    this.write({ stream: this.stream, seen: this.seen, unanswered });
    this.expectLine();
  }

  fail(reason: string): void {
    if (this.down) return;
    this.listener.failed(reason);
    this.stop();
  }

  stop(): void {
    this.down = true;
    this.child?.stdin.end();
    for (const { resolve } of this.unanswered.values()) resolve();
    this.unanswered.clear();
    this.ending?.();
    this.ending = undefined;
    this.expectLine();
  }

  private inTurn(step: () => Promise<void> | void): void {
    this.handled = this.handled.then(step).catch((error) => this.fail(String(error)));
  }

  private async receive(text: string): Promise<void> {
    if (this.down || !text.startsWith('{"version":')) return; // A site hook may print, too.
    const line: Line = JSON.parse(text);
    if (line.fatal) return this.fail(line.fatal);
    this.seen = line.version;
    await this.listener.line(line);
    for (const [seq, answer] of Object.entries(line.answers ?? {})) {
      this.unanswered.get(Number(seq))?.resolve(answer);
      this.unanswered.delete(Number(seq));
    }
    this.expectLine();
  }

  private write(value: unknown): void {
    // JavaScript can cut an emoji in half, and the feeder's JSON has no place for that.
    const wellFormed = (_: string, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item);
    this.child?.stdin.write(`${JSON.stringify(value, wellFormed)}\n`);
  }

  /** The feeder keeps Pi's process alive only while Pi waits for it, and for no longer than it shows life. */
  private expectLine(): void {
    clearTimeout(this.silence);
    const child = this.child;
    if (!child) return;
    const waiting = this.unanswered.size > 0 || this.ending !== undefined;
    for (const handle of [child, child.stdin, child.stdout, child.stderr] as unknown as Socket[]) {
      if (waiting) handle?.ref();
      else handle?.unref();
    }
    if (waiting) this.silence = setTimeout(() => child.kill("SIGKILL"), SILENCE_MS);
  }
}
