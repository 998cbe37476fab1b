import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { compareText, messageOf } from "@afterloop/events";

export type Found = { file: string; size: number } | { file: string; problem: string };

const DATA_FILE = /\.(jsonl|ndjson|json)$/i;
/** These sit beside run records and transcripts, and only index or repeat them. */
const SKIPPED_FOLDER = /^(node_modules|traces|tool-results)$/;
const SKIPPED_FILE = /^(sessions-index|.*\.meta)\.json$/;

/** The path itself, or the data files below it in name order. Links to folders are not followed down. */
export async function findFiles(path: string): Promise<Found[]> {
  try {
    const stats = await stat(path);
    if (!stats.isDirectory()) return [{ file: path, size: stats.size }];
    const found = await walk(path);
    return found.length > 0
      ? found
      : [{ file: path, problem: "the folder holds no .jsonl, .ndjson or .json file" }];
  } catch (error) {
    return [{ file: path, problem: causeOf(error) }];
  }
}

export function causeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code === "ENOENT" ? "no such file or folder" : messageOf(error);
}

async function walk(folder: string): Promise<Found[]> {
  const found: Found[][] = [];
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    const file = join(folder, entry.name);
    if (entry.name.startsWith(".") || SKIPPED_FILE.test(entry.name)) continue;
    try {
      if (entry.isDirectory() && !SKIPPED_FOLDER.test(entry.name)) found.push(await walk(file));
      else if (DATA_FILE.test(entry.name)) found.push([{ file, size: (await stat(file)).size }]);
    } catch (error) {
      found.push([{ file, problem: causeOf(error) }]);
    }
  }
  return found.flat();
}
