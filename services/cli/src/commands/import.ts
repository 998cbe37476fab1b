import { setFlagsFromString } from "node:v8";
import {
  type App,
  describeMistakes,
  getMistakes,
  type ImportSummary,
  importFiles,
  type Settings,
} from "@afterloop/app";
import { counted, percent, table } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { type Globals, isProjectNamed, tryCatchUp, withApp } from "../context.js";
import { print, tell } from "../output.js";
import { Progress } from "../progress.js";
import { reportTally } from "./emit.js";

const MISTAKES_SHOWN = 10;

export function run(options: Globals, paths: string[]): Promise<number> {
  return withApp(options, async (app) => {
    const tally = { accepted: 0, rejected: 0 };
    const progress = new Progress();
    tell(`Importing into ${destinationOf(app.settings)}.`);
    const summary = await importFiles(app, paths, {
      ...{ tally, onRejected: tell, stdin: process.stdin, isProjectNamed: isProjectNamed(options) },
      // Nearly all of a transcript is garbage at once, and V8 would let the heap grow to four times what is live.
      onTranscript: () => setFlagsFromString("--heap-growing-percent=70"),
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
    const { transcripts, skipped } = summary;
    await tryCatchUp(app, { isLean: transcripts.length > 0 });

    const code = reportTally(options, { ...tally, ...(transcripts[0] && { transcripts }), skipped });
    if (options.json) return code;
    printSummary(summary);
    if (transcripts[0]) await printMistakes(app, transcripts);
    return code;
  });
}

function printSummary({ transcripts, skipped }: ImportSummary): void {
  const rows = transcripts.map((one) => [
    ...[one.project, one.files, one.new_calls, one.known_calls],
    ...[one.shell_calls + one.code_mode_calls, one.nonzero_exits, one.hidden_failures],
  ]);
  const heading = [
    "PROJECT",
    "TRANSCRIPTS",
    "NEW CALLS",
    "KNOWN",
    "SHELL CALLS",
    "NON-ZERO EXITS",
    "HIDDEN FAILURES",
  ];
  if (rows[0]) print(`\n${table([heading, ...rows])}`);
  if (skipped[0]) print(`\nSkipped:\n${table(skipped.map(({ count, reason }) => [`  ${count}`, reason]))}`);
}

/** Of this repository's project if it is among them. The import stands even if they cannot be read. */
async function printMistakes(app: App, transcripts: ImportSummary["transcripts"]): Promise<void> {
  const { project = "" } =
    transcripts.find((one) => one.project === app.settings.project) ?? transcripts[0] ?? {};
  const review = await app.call(getMistakes, { project }).catch(() => undefined);
  print(
    review?.mistakes[0]
      ? `\nWhat the agents of ${project} keep getting wrong:\n\n${describeMistakes(review, { project, limit: MISTAKES_SHOWN })}`
      : `\nSee what recurs: afterloop mistakes --project ${shellWord(project)}`,
  );
}

function destinationOf({ url, data, streaming }: Settings): string {
  if (url) return `the server at ${url}`;
  return streaming
    ? `the namespace ${streaming.namespace} on Kafka at ${streaming.kafka.brokers.join(", ")}`
    : `the folder ${data}`;
}
