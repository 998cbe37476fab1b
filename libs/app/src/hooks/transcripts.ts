// The transcript is the authority: it has the calls of which no hook was told, or not enough.
import { createReadStream, rmSync, statSync } from "node:fs";
import { DAY_MS, type Event, messageOf, parseImported } from "@afterloop/events";
import { FileReader, readValues } from "@afterloop/importers";
import type { Logger } from "@afterloop/projection";
import { LRUCache } from "lru-cache";
import { SOURCES } from "../sources.js";
import { addTo, type Followed, notesOf, readNote } from "./following.js";
import { whileInFlight } from "./in-flight.js";
import { type Owner, spool } from "./spool.js";

/** A session that is resumed after this is read from its start again. */
const FOLLOWED_MS = 7 * DAY_MS;
const NEWLINE = 10;

/** By note: how far this process has read, and the calls that still wait for their results. */
const progress = new LRUCache<string, { reader: FileReader; offset: number }>({ max: 50 });

/** Spools the new calls of each transcript that a hook of this project has named within `sinceMs`. */
export async function spoolTranscripts(
  { settings, logger }: { settings: Owner; logger: Logger },
  sinceMs = Number.POSITIVE_INFINITY,
): Promise<void> {
  for (const note of notesOf(settings)) {
    try {
      const age = Date.now() - statSync(note).mtimeMs;
      if (age > sinceMs) continue;
      const followed = readNote(note);
      const size = statSync(followed.path, { throwIfNoEntry: false })?.size ?? followed.size;
      if (size !== followed.size) {
        const calls = await newCalls(note, followed, size, settings.project);
        await whileInFlight(settings, () => {
          const { spooled } = readNote(note);
          const unseen = calls.filter(({ id }) => !spooled.has(id));
          if (unseen.length > 0) spool(settings, unseen);
          addTo(note, { spooled: unseen.map(({ id }) => id), size });
        });
      } else if (age > FOLLOWED_MS) {
        rmSync(note, { force: true });
      }
    } catch (error) {
      progress.delete(note);
      logger.warn(
        { note, reason: messageOf(error) },
        "a transcript could not be read; `afterloop import` can later",
      );
    }
  }
}

async function newCalls(
  note: string,
  { path, root }: Followed,
  size: number,
  project: string,
): Promise<Event[]> {
  // One JSON document, as Gemini CLI's older chats are, is written anew each time and has no place to resume at.
  const held = path.endsWith(".json") ? undefined : progress.get(note);
  const state =
    held && held.offset <= size
      ? held
      : { reader: new FileReader(path, SOURCES, () => ({ root })), offset: 0 };
  progress.set(note, state);
  // A last line may be half written. It then gives nothing, and is read again from its start.
  async function* bytes(): AsyncIterable<Buffer> {
    let position = state.offset;
    for await (const chunk of createReadStream(path, { start: position }) as AsyncIterable<Buffer>) {
      if (chunk.includes(NEWLINE)) state.offset = position + chunk.lastIndexOf(NEWLINE) + 1;
      position += chunk.length;
      yield chunk;
    }
  }
  const calls: Event[] = [];
  for await (const values of readValues(bytes())) {
    for (const one of values) {
      try {
        const inputs = "value" in one ? state.reader.read(one.value) : [];
        if (state.reader.transcript)
          calls.push(...inputs.map((input) => parseImported(input, { project, now: Date.now() })));
      } catch {
        // One bad line must not cost the rest. `afterloop import` names it.
      }
    }
  }
  return calls;
}
