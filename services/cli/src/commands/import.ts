import { importFiles, type Settings } from "@afterloop/app";
import { counted, percent, table } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { type Globals, isProjectNamed, tryCatchUp, withApp } from "../context.js";
import { print, tell } from "../output.js";
import { Progress } from "../progress.js";
import { reportTally } from "./emit.js";

export function run(options: Globals, paths: string[]): Promise<number> {
  return withApp(options, async (app) => {
    const tally = { accepted: 0, rejected: 0 };
    const progress = new Progress();
    tell(`Importing into ${destinationOf(app.settings)}.`);
    const rows = await importFiles(app, paths, {
      ...{ tally, onRejected: tell, stdin: process.stdin, isProjectNamed: isProjectNamed(options) },
      onProgress: (read, total) =>
        progress.show(
          `Importing: ${counted(tally.accepted, "event")}${total ? `, ${percent(read / total)}` : ""}`,
        ),
    }).catch((error) => {
      tell(
        `Stopped after ${counted(tally.accepted, "event")}. Importing again is safe: each event counts once.`,
      );
      throw error;
    });
    progress.end();
    await tryCatchUp(app);

    const code = reportTally(options, { ...tally, ...(rows[0] && { transcripts: rows }) });
    if (rows[0] && !options.json) {
      const flag = rows[0].project === app.settings.project ? "" : ` --project ${shellWord(rows[0].project)}`;
      print(
        `\n${table([["PROJECT", "TRANSCRIPTS", "SHELL CALLS", "NON-ZERO EXITS"], ...rows.map(Object.values)])}`,
      );
      print(`\nSee what recurs:\n  afterloop rules list${flag}\n  afterloop lessons --stage session${flag}`);
    }
    return code;
  });
}

function destinationOf({ url, data, streaming }: Settings): string {
  if (url) return `the server at ${url}`;
  return streaming
    ? `the namespace ${streaming.namespace} on Kafka at ${streaming.kafka.brokers.join(", ")}`
    : `the folder ${data}`;
}
