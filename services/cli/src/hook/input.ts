/** What Claude Code and Codex send on stdin. Nothing in it has been checked. */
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
}

export interface HookFlags {
  project?: string;
  data?: string;
  config?: string;
  now?: number | string;
}

/** The fields of `hookSpecificOutput`, if there is anything to say. */
export type HookAnswer = Record<string, unknown> | undefined;

const STDIN_TIMEOUT_MS = 2000;
const MAX_INPUT_BYTES = 16 * 1024 * 1024;

/** A harness may leave stdin open, so what has arrived by the deadline is taken as all. */
export async function readInput(): Promise<HookInput> {
  if (process.stdin.isTTY) throw new Error("it expects a hook event on stdin; `afterloop init` installs it");
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    setTimeout(resolve, STDIN_TIMEOUT_MS);
    process.stdin
      .on("end", resolve)
      .on("error", reject)
      .on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_INPUT_BYTES) reject(new Error("its input is larger than 16 MiB"));
        else chunks.push(chunk);
      });
  });
  try {
    return JSON.parse(Buffer.concat(chunks).toString().trim()) ?? {};
  } catch {
    throw new Error("its input is not JSON");
  }
}
