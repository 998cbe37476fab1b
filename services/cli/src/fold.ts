import type { Backend } from "@afterloop/client/internal";
import { messageOf } from "@afterloop/events";
import { allProjections, catchUp } from "@afterloop/projector";
import { tell } from "./output.js";
import { withFoldProgress } from "./progress.js";

/** For a command whose own work stands even if the views cannot be brought up to date. */
export async function tryCatchUp(backend: Backend): Promise<void> {
  try {
    await withFoldProgress((onProgress) => catchUp(backend, allProjections(backend.settings), onProgress));
  } catch (error) {
    tell(`The views are behind the log: ${messageOf(error)}`);
  }
}
