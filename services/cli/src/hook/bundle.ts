// The hooks as one file, which main.ts loads through a code cache.
import { scrub } from "@afterloop/events";
import { eventFor, inRepository } from "@afterloop/importers";
import { checkCommand, readRewrites } from "@afterloop/redirects";
import { parseDocument } from "yaml";

export { runHook } from "./run.js";

const SETTINGS = `# A comment
project: "acme/api"
lessons:
  window: 20
  stages: [autofix, 'review']
  enabled: on

redirects:
  rewrite:
    - { match: npm build, to: npm run build } # Another
    - match: git log
      flag: --stats
      to: --stat
`;
const COMMAND = `cd "$(git rev-parse --show-toplevel)" && A=1 npm build 2>&1 | tail -n 5; git log --stats '.' > "$LOG"`;

export function rehearse(): void {
  const { redirects } = parseDocument(SETTINGS, { version: "1.1" }).toJS();
  checkCommand(COMMAND, readRewrites(redirects.rewrite).rules);
  const call = { session: "s", id: "c", tool: "Bash", command: COMMAND, cwd: "/app" };
  const failure = eventFor(call, { exitCode: 0, output: "sh: npm: command not found\nA_TOKEN=1 mysql -p2" });
  if (typeof failure === "object") scrub(String(inRepository(failure, "/").error));
}
