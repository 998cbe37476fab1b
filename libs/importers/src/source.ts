import type { Fields } from "./fields.js";
import type { Value } from "./values.js";

/** Turns one file's lines, in order, into events as a producer would write them. Throws on a bad one. */
export interface LineReader {
  read(line: Fields): Fields[];
}

/** Gives rows as arrays, in the order of the selected columns. */
export type Query = (sql: string, ...parameters: (string | number)[]) => unknown[][];

export interface StoredSession {
  id: string;
  /** In bytes, as `onRead` counts them. */
  size: number;
  /** Changes whenever the session does. */
  version: string;
  /** Its rows, as values that the source recognises. */
  read(onRead: (bytes: number) => void): Iterable<Value[]>;
}

/** Something that already writes what Afterloop learns from: a harness, a forge or a format. */
export interface Source {
  name: string;
  recognises(line: Fields): boolean;
  /** A `Transcript` reads the rest of its file. Any other reader gets only the line that was recognised. */
  open(file: string): LineReader;
  /** Where it keeps the transcripts of every repository: folders, or its database. */
  folders?(home: string, env: Record<string, string | undefined>): string[];
  /** If it keeps its sessions in SQLite. A folder's file is opened only if it has this name. */
  database?: { fileName: RegExp; sessions(query: Query): StoredSession[] };
  harness?: Harness;
}

/** What a harness sends a hook on stdin. Nothing in it has been checked. */
export interface HookInput {
  hook_event_name?: string;
  session_id?: string;
  cwd?: string;
  transcript_path?: string;
  /** Only Codex sends it. */
  turn_id?: string;
  tool_name?: string;
  tool_use_id?: string;
  tool_input?: { command?: unknown };
  tool_response?: unknown;
  error?: string;
  is_interrupt?: boolean;
  duration_ms?: unknown;
}

/** How to install a harness's hooks, and to read what they are told. */
export interface Harness {
  /** For `init --harness`. */
  id: string;
  /** Without `--harness`, hooks are installed only if this is in the repository or the home folder. */
  markerFolder?: string;
  /** Relative to the repository, the most personal first; and relative to the home folder. */
  settingsFiles: { repository: string[]; user: string };
  /** The tools that the gate is asked about. */
  shellTools: string[];
  /** The events after which it has calls to record. No agent waits for those hooks. */
  afterCalls: string[];
  /** What the user has left to do. */
  afterInstall?: string;
  isSenderOf(input: HookInput): boolean;
  /** The tool events that the hook can see. */
  callsOf(input: HookInput, session: string): Promise<Fields[]>;
  /** Whether those include calls that an earlier hook saw. */
  repeatsCalls?: boolean;
}
