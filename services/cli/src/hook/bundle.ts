// The hooks as one file, which main.ts loads through a code cache.
import { scrub } from "@afterloop/events";
import { eventFor, inRepository } from "@afterloop/importers";
import { adviceFor } from "@afterloop/lessons";
import { checkCommand, readRewrites } from "@afterloop/redirects";

export { runHook } from "./run.js";

const COMMAND = `cd "$(git rev-parse --show-toplevel)" && A=1 npm build 2>&1 | tail -n 5; git log --stats '.' > "$LOG"`;

export function rehearse(): void {
  checkCommand(COMMAND, readRewrites([{ match: "npm build", to: "npm run build" }]).rules);
  const call = { session: "s", id: "c", tool: "Bash", command: COMMAND, cwd: "/app" };
  const failure = eventFor(call, { exitCode: 0, output: "sh: npm: command not found\nA_TOKEN=1 mysql -p2" });
  if (typeof failure === "object") scrub(String(inRepository(failure, "/").error));
  adviceFor({ ...call, error: "a\nb" }, [{ id: "", count: 1, text: "" }], { project: "p", holdout: 0 });
}
