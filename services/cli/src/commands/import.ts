import { locate, projectAt, type Settings } from "@afterloop/config";
import { counted, percent } from "@afterloop/events";
import { readEvents } from "@afterloop/importers";
import { shellWord } from "@afterloop/shell";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { tryCatchUp } from "../fold.js";
import { ingest, reportTally } from "../ingest.js";
import { print, table, tell } from "../output.js";
import { Progress } from "../progress.js";

interface Transcripts {
  project: string;
  files: number;
  shell_calls: number;
  nonzero_exits: number;
}

export async function run(options: Globals, paths: string[]): Promise<number> {
  const settings = settingsFor(options);
  const tally = { accepted: 0, rejected: 0 };
  const transcripts = new Map<string, Transcripts>();
  const progress = new Progress();
  const home = locate(process.cwd()).project;
  const chunks = readEvents(paths, {
    project: settings.project,
    stdin: process.stdin,
    projectOf(origin) {
      const project =
        options.project || process.env.AFTERLOOP_PROJECT?.trim() ? undefined : projectAt(origin);
      return project === home ? undefined : project;
    },
    onTranscript({ project = settings.project, shellCalls, nonZeroExits }) {
      const sums = transcripts.get(project) ?? { project, files: 0, shell_calls: 0, nonzero_exits: 0 };
      sums.files++;
      sums.shell_calls += shellCalls;
      sums.nonzero_exits += nonZeroExits;
      transcripts.set(project, sums);
    },
    onProgress: (read, total) =>
      progress.show(
        `Importing: ${counted(tally.accepted, "event")}${total ? `, ${percent(read / total)}` : ""}`,
      ),
  });
  await withBackend(settings, async (backend) => {
    tell(`Importing into ${destinationOf(settings)}.`);
    try {
      await ingest(backend, chunks, tally);
    } catch (error) {
      tell(
        `Stopped after ${counted(tally.accepted, "event")}. Importing again is safe: each event counts once.`,
      );
      throw error;
    }
    progress.end();
    await tryCatchUp(backend);
  });
  const rows = [...transcripts.values()].sort((a, b) => b.files - a.files);
  const code = reportTally(options, { ...tally, ...(rows[0] && { transcripts: rows }) });
  if (rows[0] && !options.json) {
    const flag = rows[0].project === settings.project ? "" : ` --project ${shellWord(rows[0].project)}`;
    print(
      `\n${table([["PROJECT", "TRANSCRIPTS", "SHELL CALLS", "NON-ZERO EXITS"], ...rows.map(Object.values)])}`,
    );
    print(`\nSee what recurs:\n  afterloop rules list${flag}\n  afterloop lessons --stage session${flag}`);
  }
  return code;
}

function destinationOf({ data, streaming }: Settings): string {
  return streaming
    ? `the namespace ${streaming.namespace} on Kafka at ${streaming.kafka.brokers.join(", ")}`
    : `the folder ${data}`;
}
