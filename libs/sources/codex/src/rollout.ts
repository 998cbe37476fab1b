import {
  type Fields,
  fieldsOf,
  stringOf,
  type ToolCall,
  Transcript,
  textOf,
  toolEvent,
} from "@afterloop/importers";
import { shellWord } from "@afterloop/shell";

const SHELL_TOOLS = ["exec_command", "shell", "shell_command"];

function objectIn(json: unknown): Fields {
  try {
    return fieldsOf(JSON.parse(String(json)));
  } catch {
    return {};
  }
}

export class CodexRollout extends Transcript {
  #session: string | undefined;

  /** Name the session to read from the middle of a rollout. */
  constructor(session?: string) {
    super();
    this.#session = session;
  }

  read(line: Fields): Fields[] {
    const payload = fieldsOf(line.payload);
    if (line.type === "session_meta") {
      this.#session ??= stringOf(payload.id);
      this.origin ??= { cwd: stringOf(payload.cwd), remote: stringOf(fieldsOf(payload.git).repository_url) };
    }
    if (line.type !== "response_item" || !this.#session) return [];
    if (payload.type === "function_call" || payload.type === "custom_tool_call")
      this.#begin(this.#session, payload);
    const call = String(payload.type).endsWith("_call_output") ? this.take(payload.call_id) : undefined;
    return call ? this.#end(call, textOf(payload.output)) : [];
  }

  #begin(session: string, { call_id, name, arguments: json }: Fields): void {
    const [id, tool, input] = [String(call_id), stringOf(name) ?? "unknown", objectIn(json)];
    if (tool === "write_stdin") {
      const running = this.take(`process ${input.session_id}`);
      if (running) this.remember(id, running);
    } else if (SHELL_TOOLS.includes(tool)) {
      const words = Array.isArray(input.command)
        ? input.command.map((word) => shellWord(String(word))).join(" ")
        : input.command;
      this.shellCalls++;
      this.remember(id, { session, id, tool: "Bash", command: stringOf(input.cmd ?? words) ?? "" });
    } else if (tool !== "exec" && tool !== "wait") {
      // Code mode's `exec` reports success even when the command inside it failed.
      this.remember(id, { session, id, tool });
    }
  }

  #end(call: ToolCall, text: string): Fields[] {
    const split = /^Output:\r?\n?/m.exec(text);
    const header = split ? text.slice(0, split.index) : "";
    const wrapped = split ? {} : objectIn(text);
    const output = stringOf(wrapped.output) ?? (split ? text.slice(split.index + split[0].length) : text);
    const process = /^Process running with session ID (\d+)/m.exec(header)?.[1];
    if (process) {
      this.remember(`process ${process}`, call);
      return [];
    }
    const code =
      /^(?:Process exited with code|Exit code:) (-?\d{1,9})/m.exec(header)?.[1] ??
      fieldsOf(wrapped.metadata).exit_code;
    if (code !== undefined)
      return [toolEvent(call, Number(code) === 0 ? undefined : { exitCode: Number(code), output })];
    if (call.command !== undefined) return [];
    return [
      toolEvent(
        call,
        call.tool === "apply_patch" && /^apply_patch .*failed/.test(text) ? { output } : undefined,
      ),
    ];
  }
}
