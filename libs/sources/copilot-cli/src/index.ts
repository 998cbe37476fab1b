import { join } from "node:path";
import {
  type Fields,
  fieldsOf,
  integerOf,
  type Outcome,
  SKIPPED,
  type Source,
  stringOf,
  Transcript,
  textOf,
} from "@afterloop/importers";
import { remarks } from "./remarks.js";

const SHELL_TOOLS: Record<string, string> = { bash: "Bash", powershell: "PowerShell" };
const EXIT = /<[^<>\n]{0,80}\bexit code (-?\d+)>\s*$/;

/** A session's events.jsonl. */
class CopilotEvents extends Transcript<{ session: string; cwd: string }> {
  read({ id, type, data: given, timestamp }: Fields): Fields[] {
    const [data, { own }] = [fieldsOf(given), this.memory];
    if (type === "session.start") {
      const { cwd, gitRoot, repository, repositoryHost } = fieldsOf(data.context);
      const remote = stringOf(repository) && `https://${repositoryHost ?? "github.com"}/${repository}`;
      own.session ??= stringOf(data.sessionId);
      own.cwd = stringOf(cwd);
      this.origin ??= { cwd: stringOf(gitRoot ?? cwd), remote };
    }
    if (type === "tool.execution_start" && own.session) {
      const name = String(data.toolName);
      const shell = Object.hasOwn(SHELL_TOOLS, name) ? SHELL_TOOLS[name] : undefined;
      this.begin({
        session: own.session,
        id: String(data.toolCallId),
        harness: "copilot-cli",
        cwd: own.cwd,
        tool: shell ?? name,
        command: shell && stringOf(fieldsOf(data.arguments).command),
        startedAt: timestamp,
        record: id ?? timestamp,
      });
    }
    const call = type === "tool.execution_complete" ? this.take(data.toolCallId) : undefined;
    if (!call) return [];
    return this.end(
      { ...call, model: stringOf(data.model) },
      outcomeOf(data, call.command !== undefined),
      timestamp,
    );
  }
}

function outcomeOf({ success, result, error }: Fields, isShell: boolean): Outcome {
  if (success === false) {
    const { code, message } = fieldsOf(error);
    return code === "denied" || code === "rejected"
      ? { skipped: SKIPPED.stopped }
      : { error: textOf(message) };
  }
  const text = textOf(fieldsOf(result).content);
  return { output: text.replace(EXIT, ""), exitCode: isShell ? integerOf(EXIT.exec(text)?.[1]) : undefined };
}

export const copilotCli: Source = {
  name: "Copilot CLI",
  recognises: ({ type, data }) => type === "session.start" && "sessionId" in fieldsOf(data),
  remarks,
  open: () => new CopilotEvents(),
  folders: (home, env) => [join(env.COPILOT_HOME || join(home, ".copilot"), "session-state")],
};
