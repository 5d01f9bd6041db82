// The JSON lines between us and the feeder. `feeder/wire.py` is the other side, and explains them.

export interface Body {
  type: string;
  [field: string]: unknown;
}

export interface Message {
  seq: number;
  time: number;
  body: Body;
  entries: string[];
  environment?: NodeJS.ProcessEnv;
}

export interface View {
  widget: string[] | null;
  status: string | null;
  completions: Record<string, string[]>;
  exit_code: number | null;
  awaited: string[];
  waiting: boolean;
  escapable: boolean;
}

export type Level = "info" | "warning" | "error";

export interface Send {
  do: "send";
  kind: "brief" | "retry";
  text: string;
  as_user: boolean;
}

export type Effect =
  | { do: "notify"; text: string; level: Level }
  | Send
  | { do: "abort" }
  | { do: "set_model"; model: string }
  | { do: "ask"; question: string; command: unknown; timeout_ms: number };

export interface Answer {
  text?: string;
  refused?: boolean;
  proceed?: boolean;
  omit?: string[];
  summary?: string;
  report?: string;
}

export interface Line {
  version: number;
  seq: number;
  view?: View;
  checkpoint?: { at: unknown };
  effects?: Effect[];
  answers?: Record<string, Answer>;
  fatal?: string;
}

// What we leave in Pi's session. These names are stored, and the last two are pi-gauntlet's.
export const CHECKPOINT_ENTRY = "dogged";
export const RETRY_MESSAGE = "watchdog";
export const GOAL_MESSAGE = "gauntlet";
export const GAUNTLET_ENTRY = "gauntlet-state";
