// Pi's own tools, with their commands and file operations sent to the sandbox: see infra/sandbox/server.py.

import { access } from "node:fs/promises";
import { connect } from "node:net";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type BashOperations,
  createBashToolDefinition,
  createEditToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
  detectSupportedImageMimeTypeFromFile,
  type ExtensionAPI,
  type ExtensionContext,
  getShellConfig,
  SettingsManager,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { wellFormed } from "./describe.ts";

const VARIABLE = "DOGGED_SANDBOX";
const HEAD_BYTES = 5;
const LINGER_MS = 100; // For output still on its way when the shell exits.
const SEARCHES = ["grep", "find"];
const REPLACED = ["bash", "read", "write", "edit"];

interface Request {
  command?: string[];
  cwd?: string;
  environment?: NodeJS.ProcessEnv;
  stdin?: string;
  search?: string;
}

/** With the search paths that `dogged run` has for the goal's commands, in place of Pi's: see infra/pi/rpc.py. */
export function forGoal(environment: NodeJS.ProcessEnv): Record<string, string> {
  const { DOGGED_GOAL_PATH: path, DOGGED_GOAL_PYTHONPATH: imports, ...others } = environment;
  if (path) others.PATH = others.PATH?.replace(process.env.PATH ?? "", () => path);
  if (imports) others.PYTHONPATH = imports;
  return others as Record<string, string>;
}

export class Sandbox {
  private isInstalled = false;
  private fromFeeder?: string;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly ctx: ExtensionContext,
  ) {
    this.follow(undefined);
  }

  /** `dogged run` names its own in the environment. In the user's Pi, the feeder has one while a goal runs. */
  follow(address: string | null | undefined): void {
    this.fromFeeder = address ?? undefined;
    if (this.address && !this.isInstalled) this.install();
  }

  private get address(): string | undefined {
    return process.env[VARIABLE] || this.fromFeeder;
  }

  private install(): void {
    const { pi, ctx } = this;
    this.isInstalled = true;
    pi.on("tool_call", async ({ toolName, input }) => {
      const reason = this.address && (await this.objection(toolName, (input as { path?: string }).path ?? "."));
      return reason ? { block: true, reason } : undefined;
    });
    const settings = SettingsManager.create(ctx.cwd, undefined, { projectTrusted: ctx.isProjectTrusted() });
    const shell = { commandPrefix: settings.getShellCommandPrefix(), shellPath: settings.getShellPath() };
    const images = { autoResizeImages: settings.getImageAutoResize() };
    const files = {
      access,
      detectImageMimeType: detectSupportedImageMimeTypeFromFile,
      readFile: (path: string) => this.output(["cat", path]),
      mkdir: async (path: string) => void (await this.output(["mkdir", "-p", path])),
      writeFile: async (path: string, text: string) =>
        void (await this.output(["sh", "-c", 'cat >"$1"', "sh", path], text)),
    };
    const active = pi.getActiveTools();
    this.replace((ours) =>
      createBashToolDefinition(ctx.cwd, { ...shell, operations: ours && this.shell(shell.shellPath) }),
    );
    this.replace((ours) => createReadToolDefinition(ctx.cwd, { ...images, operations: ours && files }));
    this.replace((ours) => createWriteToolDefinition(ctx.cwd, { operations: ours && files }));
    this.replace((ours) => createEditToolDefinition(ctx.cwd, { operations: ours && files }));
    pi.setActiveTools(active);
  }

  // biome-ignore lint/suspicious/noExplicitAny: each tool has parameters and details of its own.
  private replace(create: (ours?: true) => ToolDefinition<any, any, any>): void {
    const [plain, confined] = [create(), create(true)];
    this.pi.registerTool({ ...plain, execute: (...call) => (this.address ? confined : plain).execute(...call) });
  }

  /** Why a tool that does not go through the sandbox may not run. */
  private async objection(tool: string, path: string): Promise<string | undefined> {
    if (SEARCHES.includes(tool)) {
      // Older Pis drop a leading @ and make odd spaces plain.
      const older = path.replace(/^@/, "").replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ");
      for (const spelling of new Set([path, older])) {
        const named = spelling.replace(/^~(?=\/|$)/, homedir());
        const search = resolve(this.ctx.cwd, named.startsWith("file://") ? fileURLToPath(named) : named);
        const { note } = await this.send({ search }, () => {});
        if (note) return note;
      }
      return undefined;
    }
    const sourceOf = (name: string) => this.pi.getAllTools().find((each) => each.name === name)?.sourceInfo.path;
    const isForeign = tool === "powershell" || (REPLACED.includes(tool) && sourceOf(tool) !== sourceOf("gauntlet"));
    if (!isForeign) return undefined;
    return `This ${tool} tool is from ${sourceOf(tool)}, and would run outside the sandbox. Only the user can allow that, with --no-sandbox.`;
  }

  private shell(shellPath: string | undefined): BashOperations {
    return {
      exec: async (script, cwd, { onData, signal, timeout, env }) => {
        const { shell, args } = getShellConfig(shellPath);
        const late = timeout ? AbortSignal.timeout(Math.min(Math.ceil(timeout * 1000), 2 ** 31 - 1)) : undefined;
        const stop = AbortSignal.any([signal, late].filter((each) => each !== undefined));
        const { code, note } = await this.send(
          { command: [shell, ...args, script], cwd, environment: env },
          onData,
          stop,
        );
        if (signal?.aborted) throw new Error("aborted"); // Pi's tool goes by these two texts.
        if (code === undefined && late?.aborted) throw new Error(`timeout:${timeout}`);
        if (code === undefined) throw new Error("The command was lost, since the sandbox's helper was killed.");
        if (note) onData(Buffer.from(`\n${note}\n`));
        return { exitCode: code < 0 ? 128 - code : code };
      },
    };
  }

  private async output(command: string[], text = ""): Promise<Buffer> {
    const chunks: Buffer[] = [];
    const request = { command, cwd: this.ctx.cwd, stdin: Buffer.from(text).toString("base64") };
    const { code, note } = await this.send(request, (chunk) => chunks.push(chunk));
    if (code !== 0) throw new Error(note ?? (Buffer.concat(chunks).toString() || "The sandbox does not answer."));
    return Buffer.concat(chunks);
  }

  /** Hanging up kills the command. There is then no code. */
  private send(request: Request, onData: (chunk: Buffer) => void, stop?: AbortSignal) {
    const { port, token, withheld, problem } = JSON.parse(this.address ?? "{}");
    const variables = Object.entries(forGoal(request.environment ?? process.env));
    const environment = Object.fromEntries(variables.filter(([name]) => name !== VARIABLE && !withheld.includes(name)));
    return new Promise<{ code?: number; note?: string }>((done, fail) => {
      if (problem) return fail(new Error(problem));
      const end: { code?: number; note?: string } = {};
      const socket = connect({ port, host: "127.0.0.1", signal: stop });
      let pending = Buffer.alloc(0);
      socket.write(`${token}\n${JSON.stringify({ ...request, environment }, wellFormed)}\n`);
      socket.on("data", (data: Buffer) => {
        pending = Buffer.concat([pending, data]);
        while (pending.length >= HEAD_BYTES && pending.length >= HEAD_BYTES + pending.readUInt32BE(1)) {
          const size = HEAD_BYTES + pending.readUInt32BE(1);
          const [kind, content] = [pending.toString("latin1", 0, 1), pending.subarray(HEAD_BYTES, size)];
          pending = pending.subarray(size);
          if (kind === "o") onData(content);
          if (kind === "n") end.note = content.toString();
          if (kind !== "x") continue;
          end.code = Number(content);
          setTimeout(() => socket.destroy(), LINGER_MS).unref();
        }
      });
      socket.on("error", (error) => stop?.aborted || fail(new Error(`The sandbox does not answer: ${error.message}`)));
      socket.on("close", () => done(end));
    });
  }
}
