import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "@afterloop/events";
import { unlessMissing } from "./file.js";

/** A file that cannot take this much counts as full. */
export const TRIAL_BYTES = 1024 * 1024;

/** By the file system's own figures, which know of no quota or limit on a file's size. */
export function hasRoom(path: string): boolean {
  const stats = unlessMissing(() => statfsSync(path));
  if (!stats) return hasRoom(dirname(path));
  return stats.bavail * stats.bsize >= TRIAL_BYTES && (stats.files === 0 || stats.ffree > 0);
}

/** SQLite reports a quota, a size limit and a -shm that cannot grow as an I/O error. */
export function mayBeFull(error: unknown, path: string): boolean {
  const message = messageOf(error);
  if (/disk is full|disk I\/O error|\b(ENOSPC|EDQUOT|EFBIG)\b/.test(message)) return true;
  return /unable to open/i.test(message) && !hasRoom(path);
}
