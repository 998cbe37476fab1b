import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { allProjections, type Backend, Reports } from "@afterloop/client/internal";
import { counted, parseLive } from "@afterloop/events";
import { startGateway } from "@afterloop/gateway";
import { PIPELINE_VIEW, selectLessons } from "@afterloop/lessons";
import { publish } from "@afterloop/projection";
import { catchUp, runProjections } from "@afterloop/projector";
import { shellWord } from "@afterloop/shell";
import { exportSite } from "@afterloop/site";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { tellAnalyses } from "../demo/items.js";
import { tellPipeline } from "../demo/pipeline.js";
import { tellSessions } from "../demo/sessions.js";
import { Story } from "../demo/story.js";
import { tellTurns } from "../demo/turns.js";
import { print, table } from "../output.js";
import { untilInterrupted } from "../signals.js";
import { effectsTable } from "./effects.js";

const PROJECT = "demo/shop";
const NOTICE = `These events are generated: a month of a made-up project, ${PROJECT}.`;

export async function run(options: Globals): Promise<number> {
  const own = settingsFor(options);
  // A folder of its own: the log only grows, and generated events have no place in a real one.
  const data = join(own.data, "afterloop.db-demo");
  rmSync(data, { recursive: true, force: true });
  const now = Date.now();
  const story = new Story(now);
  tellPipeline(story);
  tellSessions(story);
  tellTurns(story);

  await withBackend(
    { ...own, project: PROJECT, data, host: "127.0.0.1", token: undefined, streaming: undefined },
    async (backend) => {
      const fold = async (from: number): Promise<void> => {
        const events = story.events.slice(from).map((event) => parseLive(event, { project: PROJECT, now }));
        await publish((await backend.ports()).log, events);
        await catchUp(backend, allProjections(backend.settings));
      };
      const told = story.events.length;
      await fold(0);
      tellAnalyses(story, (await new Reports(backend).retro()).items);
      await fold(told);
      print(`Afterloop demo. ${NOTICE}\n${counted(story.events.length, "event")} went into the log.`);
      await narrate(new Reports(backend));
      await (process.stdout.isTTY ? serve(backend) : writeSite(backend));
    },
  );
  return 0;
}

async function narrate(reports: Reports): Promise<void> {
  const section = (heading: string, text: string): void =>
    print(`\n${heading}\n\n${text.replace(/^/gm, "  ")}`);
  const { signals } = await reports.lessons(PIPELINE_VIEW);
  section(
    "Mistakes that recur reach the next prompt:",
    selectLessons(signals, reports.settings.lessons, reports).text,
  );
  section(
    "Withholding each from half the work shows whether it helps:",
    effectsTable(await reports.effects()),
  );
  const { findings } = await reports.findings();
  section(
    "Fixed rules say what is wrong, and what no longer is:",
    table(
      findings.map(({ status, severity, title, counts }) => [
        status === "active" ? severity : status,
        `${title}${counts?.reopened ? " (reopened)" : ""}`,
      ]),
    ),
  );
  const { candidates } = await reports.rules();
  section(
    "A command that keeps failing, and its fix, become a rule for you to approve:",
    table(
      candidates.map(({ status, before, after, evidence }) => [
        status,
        `${before} → ${after}`,
        `×${evidence.count}`,
      ]),
    ),
  );
  section(
    "Try next, on the transcripts that your agent has already written:",
    ["import ~/.claude/projects    # or ~/.codex/sessions", "rules list", "--help"]
      .map((args) => `${invocation()} ${args}`)
      .join("\n"),
  );
}

async function serve(backend: Backend): Promise<void> {
  const signal = untilInterrupted();
  const gateway = await startGateway(backend, allProjections(backend.settings), { notice: NOTICE });
  print(`\nThe dashboard, until you press Ctrl-C: ${gateway.url}`);
  await runProjections(backend, allProjections(backend.settings), signal);
  await gateway.close();
}

async function writeSite(backend: Backend): Promise<void> {
  const folder = join(backend.settings.data, "site");
  await exportSite(
    folder,
    { home: PROJECT, projects: [PROJECT], notice: NOTICE },
    () => new Reports(backend),
  );
  print(`\nThe dashboard: ${pathToFileURL(join(folder, "index.html"))}`);
}

/** In a clone, npx would build the package again before each command. */
function invocation(): string {
  const path = process.argv[1] ?? "";
  if (path.endsWith(".cjs")) return `node ${shellWord(relative(".", path))}`;
  return path.includes("node_modules") ? "npx afterloop" : "afterloop";
}
