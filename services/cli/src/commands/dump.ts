import { open, realpath, rename, rm, stat } from "node:fs/promises";
import type { Backend } from "@afterloop/client/internal";
import { AfterloopError, counted, messageOf, TOPICS } from "@afterloop/events";
import { scan } from "@afterloop/projection";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { report, tell } from "../output.js";
import { Progress } from "../progress.js";
import { unspool } from "../unspool.js";

interface Totals {
  events: number;
  dead_letters: number;
}

type Write = (text: string) => Promise<unknown>;

export function run(options: Globals, file = "-"): Promise<number> {
  return withBackend(settingsFor(options), async (backend) => {
    await unspool(backend).catch((error) =>
      tell(`Events that hooks have spooled are left out: ${messageOf(error)}`),
    );
    const only = options.project && backend.settings.project;
    const totals = await (file === "-"
      ? dump(backend, only, toStdout)
      : toFile(file, (write) => dump(backend, only, write)));
    const summary = `Wrote ${counted(totals.events, "event")}.`;
    if (file === "-") tell(summary);
    else report(options, totals, summary);
    if (totals.dead_letters > 0)
      tell(`Left out ${counted(totals.dead_letters, "dead letter")}; see \`afterloop dead-letters\`.`);
    return 0;
  });
}

async function dump(backend: Backend, only: string | undefined, write: Write): Promise<Totals> {
  const { log } = await backend.ports();
  const progress = new Progress();
  const letters = new Set<string>();
  let count = 0;
  for (const topic of TOPICS) {
    for await (const { partition, ...screened } of scan(log, topic)) {
      const events = screened.events
        .map(({ event }) => event)
        .filter(({ project }) => !only || project === only);
      await write(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
      count += events.length;
      for (const { letter } of screened.letters) letters.add(`${topic}:${partition}:${letter.offset}`);
      for (const offset of screened.closed) letters.delete(`${topic}:${partition}:${offset}`);
      progress.show(`Writing: ${counted(count, "event")}`);
    }
  }
  progress.end();
  return { events: count, dead_letters: letters.size };
}

function toStdout(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) =>
      error
        ? reject(new AfterloopError("CANNOT_WRITE", `cannot write to stdout: ${error.message}`))
        : resolve(),
    );
  });
}

/** An earlier backup at this path is replaced only by a whole one that holds something. A pipe or device is written to. */
async function toFile(path: string, work: (write: Write) => Promise<Totals>): Promise<Totals> {
  const existing = await stat(path).catch(() => undefined);
  const isStream = existing !== undefined && !existing.isFile();
  const target = existing?.isFile() ? await realpath(path) : path;
  const partial = `${target}.${process.pid}.partial`;
  try {
    const file = await open(isStream ? target : partial, "w", 0o600);
    try {
      const totals = await work((text) => file.appendFile(text));
      if (isStream) return totals;
      if (totals.events === 0 && existing?.size)
        throw new Error("the log is empty, and the file is not; check --data and --project");
      await file.sync();
      await rename(partial, target);
      return totals;
    } finally {
      await file.close();
    }
  } catch (error) {
    await rm(partial, { force: true });
    throw error instanceof AfterloopError
      ? error
      : new AfterloopError("CANNOT_WRITE", `cannot write ${path}: ${messageOf(error)}`);
  }
}
