import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Source } from "@afterloop/importers";
import { CodexRollout } from "./rollout.js";
import { readRolloutTail } from "./rollout-tail.js";

export const codex: Source = {
  name: "Codex",
  recognises: (line) => typeof line.payload === "object" && "timestamp" in line,
  open: () => new CodexRollout(),
  folders: (home, env) =>
    ["sessions", "archived_sessions"].map((name) => join(env.CODEX_HOME || join(home, ".codex"), name)),
  harness: {
    id: "codex",
    markerFolder: ".codex",
    settingsFiles: { repository: [".codex/hooks.json"], user: ".codex/hooks.json" },
    shellTools: ["Bash"],
    // A rollout lags behind its hooks, so each one picks up what is new, and `Stop` the rest.
    afterCalls: ["PostToolUse", "Stop"],
    afterInstall: "In Codex, trust them with /hooks.",
    isSenderOf: ({ turn_id }) => turn_id !== undefined,
    callsOf: async ({ transcript_path: path }, session) =>
      path && existsSync(path) ? readRolloutTail(path, session) : [],
    repeatsCalls: true,
  },
};
