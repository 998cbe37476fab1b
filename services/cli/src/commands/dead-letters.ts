import type { Backend } from "@afterloop/client/internal";
import { allProjections } from "@afterloop/client/internal";
import { counted } from "@afterloop/events";
import {
  closeDeadLetters,
  type DeadLetter,
  listDeadLetters,
  placeOf,
  retryDeadLetters,
} from "@afterloop/projection";
import { asServed, rebuild } from "@afterloop/projector";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { tryCatchUp } from "../fold.js";
import { report, table, tell } from "../output.js";
import { withFoldProgress } from "../progress.js";
import { UsageError } from "../usage.js";

/** From each partition, in one command. */
const LIMIT = 10_000;

interface Options extends Globals {
  all?: boolean;
}

export function run(options: Options, action = "list", places: string[] = []): Promise<number> {
  if (action === "discard" && places.length === 0 && !options.all) {
    throw new UsageError("name the dead letters to discard, or pass --all");
  }
  return withBackend(settingsFor(options), async (backend) => {
    await tryCatchUp(backend);
    const letters = await choose(backend, places);
    if (action === "list") {
      const listed = letters.map((letter) => ({ id: placeOf(letter), ...letter }));
      report(options, { dead_letters: listed }, letters.length > 0 ? describe(letters) : "No dead letters.");
      return 0;
    }

    const { log } = await backend.ports();
    if (action === "discard") {
      await closeDeadLetters(log, letters);
      await tryCatchUp(backend);
      report(options, { discarded: letters.length }, `Discarded ${counted(letters.length, "dead letter")}`);
      return 0;
    }

    const recovered = new Set(await retryDeadLetters(log, letters));
    const remaining = letters.filter((letter) => !recovered.has(letter));
    await refold(backend, [...recovered]);
    await tryCatchUp(backend);
    const summary = `Recovered ${counted(recovered.size, "record")}; ${remaining.length} left`;
    report(options, { recovered: recovered.size, remaining: remaining.length }, summary);
    if (remaining.length > 0)
      tell("The rest cannot be recovered as they are. `afterloop dead-letters discard` closes them.");
    return 0;
  });
}

/** A record whose schema has appeared was folded as unreadable and would now be read. A whole rebuild agrees on one. */
async function refold(backend: Backend, recovered: DeadLetter[]): Promise<void> {
  const topics = recovered.filter(({ reason }) => reason === "unknown_schema").map(({ topic }) => topic);
  const affected = allProjections(backend.settings).filter(({ topic }) => topics.includes(topic));
  const projections = backend.store.sharesViews ? await asServed(affected, await backend.ports()) : affected;
  await withFoldProgress((onProgress) => rebuild(backend, projections, onProgress));
}

async function choose(backend: Backend, places: string[]): Promise<DeadLetter[]> {
  const letters = await listDeadLetters(allProjections(backend.settings), await backend.ports(), LIMIT);
  if (letters.length >= LIMIT)
    tell(`One command takes the oldest ${counted(LIMIT, "dead letter")} of each partition.`);
  if (places.length === 0) return letters;
  return places.map((place) => {
    const letter = letters.find((candidate) => placeOf(candidate) === place);
    if (!letter) throw new UsageError(`there is no dead letter ${place}`);
    return letter;
  });
}

function describe(letters: DeadLetter[]): string {
  return table([
    ["ID", "PROJECT", "REASON", "DETAIL"],
    ...letters.map((letter) => [placeOf(letter), letter.project ?? "-", letter.reason, letter.detail]),
  ]);
}
