// The feeder process: started beside Pi, replaced if it dies or freezes, and never Pi's problem.

import { wellFormed } from "./describe.ts";
import { type Child, holdOpen, type Launcher } from "./launcher.ts";
import type { Body, Hello, Line, Message, Reply } from "./protocol.ts";
import { forGoal } from "./sandbox.ts";

const SILENT_SECONDS = 20; // It writes every second while we wait for it.
const POST_DELAY_MS = 100;
const CRASHES_IN_A_ROW = 5;
const KILLS_IN_A_ROW = 20;
const HEALTHY_MS = 5_000;

export interface Listener {
  line(line: Line): Promise<void>;
  failed(reason: string): void;
}

export class Feeder {
  private child?: Child;
  private readonly unanswered = new Map<number, { message: Message; resolve?(answer?: Reply): void }>();
  private unsent: Message[] = [];
  private flushing?: NodeJS.Timeout;
  private handled = Promise.resolve();
  private silence?: NodeJS.Timeout;
  private environment = "";
  private seen = 0;
  private lastHeard = 0;
  private deaths = 0;
  private ending?: () => void;
  seq = 0;
  down = false;

  constructor(
    private readonly stream: string,
    private readonly listener: Listener,
  ) {}

  /** Resolves with the answer, or with nothing once there will be none. It never rejects. */
  request(body: Body, entries: string[]): Promise<Reply | undefined> {
    if (this.down) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      this.enqueue(body, entries, resolve).environment = this.changedEnvironment();
      this.flush();
    });
  }

  /** For what Pi does not wait on. It goes with the next `request`, or once Pi has had a moment to itself. */
  post(body: Body, entries: string[]): void {
    if (this.down) return;
    this.enqueue(body, entries);
    this.flushing ??= setTimeout(() => this.flush(), POST_DELAY_MS);
  }

  /** Sends the last message, and waits for the feeder to finish. */
  end(body: Body, entries: string[]): Promise<void> {
    if (this.down) return Promise.resolve();
    return new Promise((resolve) => {
      this.ending = resolve;
      void this.request(body, entries);
    });
  }

  start(launcher: Launcher): void {
    if (this.down) return;
    const child = launcher.launch();
    const started = Date.now();
    let pending = "";
    let complaint = "";
    this.child = child;
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      complaint = (complaint + text).slice(-2000);
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = (pending + text).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) this.inTurn(() => this.receive(line));
    });
    child.on("error", (error) => this.fail(`its Python cannot be started (${error.message})`));
    child.on("close", (code, signal) =>
      this.inTurn(() => {
        if (this.ending && (code === 0 || this.unanswered.size === 0)) return this.stop();
        this.deaths = this.lastHeard - started > HEALTHY_MS ? 1 : this.deaths + 1;
        if (this.deaths < (signal && !child.killed ? KILLS_IN_A_ROW : CRASHES_IN_A_ROW)) return this.start(launcher);
        this.fail(`its feeder keeps dying (${complaint.trim().split("\n").pop() || (signal ?? `exit ${code}`)})`);
      }),
    );
    const unanswered = [...this.unanswered.values()].map(({ message }) => message);
    this.unsent = [];
    const environment = forGoal(process.env);
    child.stdin.write(encode({ stream: this.stream, seen: this.seen, unanswered, environment } satisfies Hello));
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
    for (const { resolve } of this.unanswered.values()) resolve?.();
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
    this.lastHeard = Date.now();
    await this.listener.line(line);
    for (const [seq, answer] of Object.entries(line.replies ?? {})) {
      this.unanswered.get(Number(seq))?.resolve?.(answer);
      this.unanswered.delete(Number(seq));
    }
    this.expectLine();
  }

  private enqueue(body: Body, entries: string[], resolve?: (answer?: Reply) => void): Message {
    const message = { seq: ++this.seq, time: Date.now() / 1000, body, entries };
    this.unanswered.set(message.seq, { message, resolve });
    this.unsent.push(message);
    return message;
  }

  /** Checks run with Pi's environment, which other extensions may change at any time. */
  private changedEnvironment(): Message["environment"] {
    const [before, now] = [this.environment, forGoal(process.env)];
    this.environment = JSON.stringify(now);
    return this.environment === before ? undefined : now;
  }

  flush(): void {
    clearTimeout(this.flushing);
    this.flushing = undefined;
    if (this.down || this.unsent.length === 0) return;
    this.child?.stdin.write(encode(this.unsent));
    this.unsent = [];
    if (!this.silence) this.expectLine();
  }

  /** The feeder keeps Pi's process alive only while Pi waits for it, and for no longer than it shows life. */
  private expectLine(): void {
    clearInterval(this.silence);
    this.silence = undefined;
    const child = this.child;
    if (!child) return;
    const waiting = this.unanswered.size > 0 || this.ending !== undefined;
    holdOpen(child, waiting);
    let seconds = 0; // Counted one by one, so that a suspend of the machine is no silence.
    if (waiting) this.silence = setInterval(() => ++seconds >= SILENT_SECONDS && child.kill("SIGKILL"), 1000);
  }
}

/** JavaScript can cut an emoji in half, and the feeder's JSON has no place for that. */
function encode(value: unknown): string {
  const json = JSON.stringify(value);
  return `${json.includes("\\ud") ? JSON.stringify(value, wellFormed) : json}\n`;
}
